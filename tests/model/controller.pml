/* The other threads of the program, which prestart, reconfigure, shut down and cancel. */

/* Any valid config. The queue holds at most one task beyond those that idle workers will take. */
inline chooseConfig() {
  select (ceiling : 1 .. WORKERS);
  select (core : 0 .. ceiling);
  select (capacity : 0 .. 1);
  if
  :: eager = false
  :: eager = true
  fi;
  if
  :: coreTimesOut = false
  :: core > 0 -> coreTimesOut = true
  fi
}

inline adopt() {
  lockBoth();
  chooseConfig();
  reconfigured = true;
#ifndef BUG_ADOPT_POKES_NO_WORKER
  pokeWorkers();
#endif
#ifndef BUG_ADOPT_WAKES_NO_SUBMITTER
  pokeSubmitters()
#endif
}

inline startWorkersForBacklog() {
  do
  :: atomic { backlogNeedsThread && !failed -> reserveWorker() }
    atomic { commitWorker(noTask, failed) }
  :: atomic { !backlogNeedsThread || failed -> lockBoth(); failed = false }
    break
  od
}

inline prestartCoreThread() {
  if
  :: atomic { size + starting < core -> reserveWorker() }
    atomic { commitWorker(noTask, failed); failed = false }
  :: size + starting >= core
  fi
}

/* `whileDropping`, on either side of its unlock. */
inline beginDropping() {
  dropping++;
  offerRoom()
}

inline endDropping() {
  atomic { lockBoth(); dropping--; settle() }
}

inline dropClaimed(task) {
  inQueue = inQueue & ~BIT(task);
  queued--;
  giveOutcome(task)
}

inline cancel() {
  if
  :: atomic { inQueue != 0 -> chooseTask(inQueue); withdrawing = BIT(chosen) }
    atomic {
      /* `withdraw`. Once the handle is gone, only a thread of the pool keeps its state alive. */
      assert(size + starting + retiring > 0);
      lockBoth();
      chooseTask(withdrawing);
      withdrawing = 0;
      dropClaimed(chosen);
      beginDropping()
    }
    endDropping()
  :: skip
  fi
}

inline advanceTo(next) {
  state = next;
  pokeWorkers();
#ifndef BUG_SHUTDOWN_WAKES_NO_SUBMITTER
  pokeSubmitters()
#endif
}

inline shutdown() {
  atomic { lockBoth(); advanceTo(shutDown); settle() }
}

/* It leaves the tasks that are `handedOff`: beyond the capacity, and with an idle worker each. */
inline shutdownNow() {
  atomic {
    lockBoth();
    handedOff = (queued > capacity -> queued - capacity : 0);
    handedOff = (handedOff < idleCount -> handedOff : idleCount);
    do
    :: queued > handedOff && hasClaimable -> chooseTask(claimable); dropClaimed(chosen)
    :: else -> break
    od;
    advanceTo(stop);
    beginDropping()
  }
  endDropping()
}

#ifdef CANCEL
proctype Canceller() { cancel() }
#endif

proctype Controller() {
  bool failed;
#ifdef PRESTART
  prestartCoreThread();
#endif
#ifdef RECONFIGURE
  atomic { adopt() }
  startWorkersForBacklog();
#endif
#ifdef SHUTDOWN
  if
  :: shutdown()
  :: shutdownNow()
  fi;
#endif
  controllerFinished = true
}
