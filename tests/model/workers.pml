/* worker_loop.h and runs.h, and the end of a worker in workers.cpp and worker_threads.cpp. */

/* `claimNext` and `Runs::begin`, but for its `offerRoom`. */
inline claimNextAndBegin(w) {
  chooseTask(claimable);
  claim(chosen);
  beginRun(w, chosen)
}

/* One round of `runWhileTasksRemain`, under the worker lock alone. The worker may always leave that
 * loop, to back off or to let a batch build. */
inline takeNext(w) {
  if
  :: hasClaimable && !hasSurplus ->
    claimNextAndBegin(w);
#ifndef BUG_BUSY_WORKER_OFFERS_NO_ROOM
    offerRoom()
#endif
  :: workerAt[w] = toAwaitTask
  fi
}

inline takeFirst(w) {
  claimNextAndBegin(w);
  offerRoom();
  idleState[w] = busy;
  if
#if defined(BUG_SEARCHER_WAKES_A_SUCCESSOR_FOR_HELD_TASK)
  :: queued > 0 -> ensureSearcher()
#elif !defined(BUG_SEARCHER_WAKES_NO_SUCCESSOR)
  :: inQueue > 0 -> ensureSearcher()
#endif
  :: else
  fi
}

inline becomeIdle(w) {
  idleState[w] = available;
#ifndef BUG_IDLE_WORKER_OFFERS_NO_ROOM
  offerRoom()
#endif
}

/* `Workers::leave`, and the end of `awaitTask`. */
inline leave(w) {
  idleState[w] = busy;
  workerAt[w] = absent;
  size--;
  retiring++;
  offerRoom();
  if
  :: state != running -> wakeAllWorkers()
  :: else
  fi;
  if
  :: inQueue > 0 -> ensureSearcher()
  :: else
  fi
}

/* A spin and a poller's sleep both end by themselves. */
inline spin(w) {
  idleState[w] = spinning;
  workerAt[w] = toLookAgain
}

inline backOff(w) {
  idleState[w] = polling;
#ifdef BUG_BACK_OFF_HAS_NO_END
  workerAt[w] = asleep
#else
  workerAt[w] = toLookAgain
#endif
}

/* Another round of `backOff` changes nothing, unless a task has waited long. */
#define mayGoOnBackingOff(w) (idleState[w] == polling && !hasSurplus && mayBackOff)
inline wakeAnotherAndBackOff(w) {
  idleState[w] = available;
  ensureSearcher();
  backOff(w)
}

inline park(w) {
  if
#if defined(BUG_WORKER_TIMES_OUT_THOUGH_SPOKEN_FOR) || defined(BUG_LAST_WORKER_IGNORES_RESERVATION)
  :: mayTimeOut -> leave(w)
#else
  :: mayTimeOut && backlog < idleCount -> leave(w)
#endif
  :: idleState[w] = parked;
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

#if defined(BUG_WORKER_LEAVES_BEFORE_A_CANCELLER)
#define areFinished (state != running && reserved == 0)
#elif defined(BUG_WORKER_LEAVES_BEFORE_HELD_TASKS)
#define areFinished (state != running && backlog == 0)
#else
#define areFinished (state != running && backlog == 0 && (held == 0 || closerCannotWait))
#endif

/* One round of the loop in `awaitTask`. Only the first round after a task may back off. */
inline awaitTask(w, isFirstRound) {
  hasDeadline[w] = false;
  if
  :: hasSurplus -> leave(w)
  :: else ->
    if
    :: isFirstRound && mayBackOff && !hasPoller -> backOff(w)
    :: isFirstRound && mayBackOff && hasPoller -> park(w)
    :: hasClaimable -> takeFirst(w)
    :: !hasClaimable && areFinished -> leave(w)
    :: !hasClaimable && !areFinished && !hasSpinner -> spin(w)
    :: !hasClaimable && !areFinished -> park(w)
    fi
  fi
}

/* The worker may first `letBatchBuild`, as the spinner, whatever is queued. */
inline beginAwaitTask(w) {
  if
  :: !hasSpinner -> idleState[w] = spinning; workerAt[w] = inBatchWait
  :: awaitTask(w, true)
  fi
}

proctype Worker(byte me) {
  do
#ifdef HELD
  :: atomic { workerAt[me] == inTask && keyWorker == me -> keyWorker = none; retireActive() }
#endif
  :: atomic { workerAt[me] == inTask && keyWorker != me -> takeNext(me) }
  :: atomic { workerAt[me] == toAwaitTask -> lockBoth(); becomeIdle(me); beginAwaitTask(me) }
  :: atomic { workerAt[me] == inBatchWait -> lockBoth(); awaitTask(me, true) }
  :: atomic { workerAt[me] == toLookAgain -> lockBoth(); awaitTask(me, false) }
  :: atomic {
      workerAt[me] == toLookAgain && mayGoOnBackingOff(me) && ready != 0 ->
      lockBoth();
      wakeAnotherAndBackOff(me)
    }
#ifdef BUG_SIGNAL_READ_AFTER_UNLOCKING
  :: atomic { workerAt[me] == toSleep -> workerAt[me] = asleep }
#endif
  od
}

/* `WorkerThreads::retire`, for any thread that has left. */
proctype Retirement() {
  do
  :: atomic { retiring > 0 -> lockBoth(); retiring--; outstandingWorkEnded() }
  od
}
