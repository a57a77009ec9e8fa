/* The other threads of the program, which prestart, reconfigure, shut down and cancel:
 * shutdown.cpp, pool_core.cpp and control/pool_control.cpp. */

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
#ifndef BUG_ADOPT_WAKES_NO_WORKER
  wakeAllWorkers();
#endif
#ifndef BUG_ADOPT_WAKES_NO_SUBMITTER
  wakeAllSubmitters()
#endif
}

inline prestart() {
  if
  :: atomic { size + starting < core -> lockBoth(); beginStarting() }
    atomic { endStarting(none, failed); failed = false }
  :: size + starting >= core
  fi
}

inline cancelQueued() {
  atomic { ready != 0 -> chooseTask(ready); withdrawing = BIT(chosen) }
  atomic {
    /* `withdraw`. Once the handle is gone, only a thread or a key keeps the pool's state alive. */
    chooseTask(withdrawing);
    assert(size + starting + retiring > 0 || isKeyed(chosen));
    lockBoth();
    withdrawing = 0;
    claimToDrop(chosen);
    beginDrop()
  }
  atomic { endDrop() }
}

inline advanceTo(next) {
  state = next;
  wakeAllWorkers();
#ifndef BUG_SHUTDOWN_WAKES_NO_SUBMITTER
  wakeAllSubmitters()
#endif
}

inline shutdown() {
  atomic {
    lockBoth();
#ifdef CLOSE
    closerCannotWait = true;
#endif
    advanceTo(shutDown);
    outstandingWorkEnded()
  }
}

/* It leaves the tasks that are `handedOff`: beyond the capacity, and with an idle worker each. One
 * that is being cancelled may or may not be among them. */
inline shutdownNow() {
#ifdef BUG_HELD_TASKS_ARE_TAKEN_OUT_FIRST
  takeOutHeld();
#endif
  atomic {
    lockBoth();
    handedOff = (inQueue > capacity -> inQueue - capacity : 0);
    handedOff = (handedOff < idleCount -> handedOff : idleCount);
    do
    :: inQueue > handedOff && hasClaimable ->
      chooseTask(claimable);
      claimToDrop(chosen);
      noteReturned(chosen)
    :: SIZE(claimable) <= handedOff -> break
    od;
    heldAtStop = behindKey;
    advanceTo(stop);
    beginDrop()
  }
#if defined(HELD) && !defined(BUG_STOP_LEAVES_HELD_TASKS)
  takeOutHeld();
#endif
  atomic { endDrop(); returnedOfKey = 0 }
}

#ifdef CANCEL
proctype Canceller() {
  byte task = none;
  if
  :: cancelQueued()
#ifdef HELD
  :: cancelHeld()
#endif
  :: skip
  fi
}
#endif

proctype Controller() {
  byte most, task = none;
  bool failed;
#ifdef PRESTART
  prestart();
#endif
#ifdef RECONFIGURE
  atomic { adopt() }
  atomic { startForBacklog(false) }
  do
  :: atomic { most > 0 -> goOnStartingForBacklog(false); failed = false }
  :: most == 0 -> break
  od;
#endif
#if defined(CLOSE)
  shutdown();
#elif defined(SHUTDOWN)
  if
  :: shutdown()
  :: shutdownNow()
  fi;
#endif
  controllerFinished = true
}
