/* PoolCore: wake-ups, starting a thread, and the termination check. */

inline lockBoth() {
#ifdef BUG_ADMISSION_DECISION_OUTLIVES_A_CHANGE
  skip
#else
  enqueueCredit = 0
#endif
}

inline giveOutcome(task) {
  assert((hasOutcome & BIT(task)) == 0); /* no task runs twice, or runs and is dropped */
  assert(state != terminated);
  hasOutcome = hasOutcome | BIT(task)
}

/* Sets `chosen` to any task of a set that is not empty. */
inline chooseTask(tasks) {
  if
  :: (tasks) & BIT(0) -> chosen = 0
  :: (tasks) & BIT(1) -> chosen = 1
  :: (tasks) & BIT(2) -> chosen = 2
  :: (tasks) & BIT(3) -> chosen = 3
  :: (tasks) & BIT(4) -> chosen = 4
  fi
}

/* `sleep` reads the signal under the lock, so a wake-up reaches a worker from the moment it parks. */
inline signal(w) {
  workerAt[w] = (workerAt[w] == asleep -> toLookAgain : workerAt[w])
}

inline makeLookout(w) {
  activity[w] = waking;
  hasDeadline[w] = false;
  signal(w)
}

/* `chooseLookout` takes the napper, or else the top of the parked stack: here, any parked worker. */
#define isCandidate(w) (activity[w] == (hasNapper -> napping : parked))
inline ensureLookout() {
  if
  :: needsLookout && isCandidate(0) -> makeLookout(0)
  :: needsLookout && isCandidate(1) -> makeLookout(1)
  :: needsLookout && isCandidate(2) -> makeLookout(2)
  :: else
  fi
}

inline poke(w) {
  if
  :: state != running && (activity[w] == parked || activity[w] == napping) -> makeLookout(w)
  :: else -> signal(w)
  fi
}

inline pokeWorkers() {
  poke(0);
  poke(1);
  poke(2)
}

#define isBlocked(s) (submitterAt[s] == asleep || submitterAt[s] == toLookAgain)

inline pokeSubmitters() {
  submitterAt[0] = (isBlocked(0) -> toLookAgain : submitterAt[0]);
  submitterAt[1] = (isBlocked(1) -> toLookAgain : submitterAt[1])
}

/* `signalOne` takes the spinner or else the first sleeper: here any, signalled already or not. */
inline offerRoom() {
  if
  :: roomWanted ->
    assert(blockedSubmitters > 0);
    roomWanted = false;
    if
    :: isBlocked(0) -> submitterAt[0] = toLookAgain
    :: isBlocked(1) -> submitterAt[1] = toLookAgain
    fi
  :: else
  fi
}

inline settle() {
  if
#ifndef BUG_SETTLE_POKES_NOBODY
  :: backlog == 0 && (state != running || (size == 1 && (core == 0 || coreTimesOut))) ->
    pokeWorkers()
#endif
  :: else
  fi;
  if
#ifdef BUG_TERMINATION_IGNORES_STARTING_THREADS
  :: state != running && backlog == 0 && outstanding == starting -> state = terminated
#else
  :: state != running && backlog == 0 && outstanding == 0 -> state = terminated
#endif
  :: else
  fi
}

inline beginRun(w, task) {
  giveOutcome(task);
  if
  :: workerAt[w] = inTask
  :: workerAt[w] = stuck
  fi
}

/* `startWorker` up to its unlock. */
inline reserveWorker() {
  lockBoth();
  starting++
}

#define noTask 255

/* The `commit` of `startWorker`. It sets `failed` if no thread could be made. */
inline commitWorker(firstTask, failed) {
  lockBoth();
  starting--;
#ifndef BUG_NEW_THREAD_WAKES_NO_SUBMITTER
  pokeSubmitters();
#endif
  if
#ifdef FAIL
  :: failed = true;
    aThreadFailed = true;
    settle()
#endif
  :: size++;
    chosen = (workerAt[0] == absent -> 0 : (workerAt[1] == absent -> 1 : 2));
    if
    :: firstTask != noTask -> beginRun(chosen, firstTask)
    :: else ->
#ifdef BUG_NEW_WORKER_IS_THE_LOOKOUT
      activity[chosen] = waking;
#else
      activity[chosen] = searching;
#endif
      if
      :: workerAt[chosen] = toAwaitTask
      :: workerAt[chosen] = stuck /* in `onStart` */
      fi
    fi;
    if
#ifndef BUG_GROWTH_STARTS_NO_KEEP_ALIVE
    :: size == core + 1 || hasSurplusWorker -> pokeWorkers()
#endif
    :: else
    fi
  fi
}
