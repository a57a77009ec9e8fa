/* queue_workers.cpp, and the end of a worker in pool_workers.cpp. */

inline claimNextAndBegin(w) {
  chooseTask(claimable);
  inQueue = inQueue & ~BIT(chosen);
  queued--;
  beginRun(w, chosen)
}

/* Under the consumer lock alone. It may always fail, because the worker may decide to stand aside. */
inline takeNext(w) {
  if
  :: hasClaimable && !hasSurplusWorker ->
    claimNextAndBegin(w);
#ifndef BUG_TAKE_NEXT_ANNOUNCES_NO_ROOM
    offerRoom()
#endif
  :: workerAt[w] = toAwaitTask
  fi
}

inline becomeIdle(w) {
  activity[w] = searching;
#ifndef BUG_IDLE_WORKER_OFFERS_NO_ROOM
  offerRoom()
#endif
}

inline leave(w) {
  activity[w] = busy;
  workerAt[w] = absent;
  size--;
  retiring++;
  offerRoom();
  if
  :: queued > 0 -> ensureLookout()
  :: else
  fi;
  if
  :: state != running -> pokeWorkers()
  :: else
  fi
}

/* Both end by themselves. Another round of a nap changes nothing, so it is the same nap. */
inline spin(w) {
  activity[w] = spinning;
  workerAt[w] = toLookAgain
}

inline nap(w) {
  activity[w] = napping;
#ifdef BUG_NAP_HAS_NO_END
  workerAt[w] = asleep
#else
  workerAt[w] = toLookAgain
#endif
}

inline parkOrTimeOut(w) {
  if
#if defined(BUG_WORKER_TIMES_OUT_THOUGH_SPOKEN_FOR) || defined(BUG_LAST_WORKER_IGNORES_RESERVATION)
  :: mayTimeOut -> leave(w)
#else
  :: mayTimeOut && backlog < idleCount -> leave(w)
#endif
  :: activity[w] = parked;
    hasDeadline[w] = mayTimeOut;
    if
#ifdef BUG_SIGNAL_READ_AFTER_UNLOCKING
    :: workerAt[w] = toSleep
#else
    :: workerAt[w] = asleep
#endif
    :: workerAt[w] = toLookAgain /* the deadline comes, or the futex returns for no reason */
    fi
  fi
}

#ifdef BUG_WORKER_LEAVES_BEFORE_A_CANCELLER
#define poolIsOver (state != running && reserved == 0)
#else
#define poolIsOver (state != running && backlog == 0)
#endif

/* One round of the loop in `awaitTask`. Only the first round after a task may stand aside. */
inline awaitTask(w, isFirstRound) {
  hasDeadline[w] = false;
  if
  :: hasSurplusWorker -> leave(w)
  :: else ->
    if
    :: isFirstRound && mayStandAside && !hasNapper -> nap(w)
    :: isFirstRound && mayStandAside && hasNapper -> parkOrTimeOut(w)
    :: hasClaimable ->
      activity[w] = busy;
      claimNextAndBegin(w);
      offerRoom();
      if
#ifndef BUG_LOOKOUT_WAKES_NO_SUCCESSOR
      :: queued > 0 -> ensureLookout()
#endif
      :: else
      fi
    :: !hasClaimable && poolIsOver -> leave(w)
    :: !hasClaimable && !poolIsOver && !hasSpinner -> spin(w)
    :: !hasClaimable && !poolIsOver -> parkOrTimeOut(w)
    fi
  fi
}

/* The worker may first `letBatchBuild`, as the spinner, whatever is queued. */
inline beginAwaitTask(w) {
  if
  :: !hasSpinner -> activity[w] = spinning; workerAt[w] = inBatchWait
  :: awaitTask(w, true)
  fi
}

proctype Worker(byte me) {
  do
  :: atomic { workerAt[me] == inTask -> takeNext(me) }
  :: atomic { workerAt[me] == toAwaitTask -> lockBoth(); becomeIdle(me); beginAwaitTask(me) }
  :: atomic { workerAt[me] == inBatchWait -> lockBoth(); awaitTask(me, true) }
  :: atomic { workerAt[me] == toLookAgain -> lockBoth(); awaitTask(me, false) }
#ifdef BUG_SIGNAL_READ_AFTER_UNLOCKING
  :: atomic { workerAt[me] == toSleep -> workerAt[me] = asleep }
#endif
  od
}

/* `retire`, for any thread that has left. */
proctype Retirement() {
  do
  :: atomic { retiring > 0 -> lockBoth(); retiring--; settle() }
  od
}
