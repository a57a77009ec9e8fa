/* What all threads share: workers.cpp, worker_threads.cpp, lifecycle.cpp, enqueue.h, dropper.h. */

/* BothLocks */
inline lockBoth() {
#ifdef BUG_CREDIT_OUTLIVES_A_CHANGE
  skip
#else
  credit = 0
#endif
}

inline takeCredit() {
  credit = (credit > 0 -> credit - 1 : 0)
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
#if TASKS > 2
  :: (tasks) & BIT(2) -> chosen = 2
#endif
#if TASKS > 3
  :: (tasks) & BIT(3) -> chosen = 3
  :: (tasks) & BIT(4) -> chosen = 4
#endif
  fi
}

/* `sleep` reads the signal under the lock, so a wake-up reaches a worker as soon as it parks. */
inline signal(w) {
  workerAt[w] = (workerAt[w] == asleep -> toLookAgain : workerAt[w])
}

inline wakeSearcher(w) {
  idleState[w] = notified;
  hasDeadline[w] = false;
  signal(w)
}

/* `chooseSearcher` takes the poller, or else the last to park: here, any parked worker. */
#define isCandidate(w) (idleState[w] == (hasPoller -> polling : parked))
inline ensureSearcher() {
  assert(ready != 0); /* a held task wakes no worker */
  if
  :: needsSearcher && (hasPoller || COUNT(idleState, parked) > 0) ->
    if
    :: isCandidate(0) -> slot = 0
    :: isCandidate(1) -> slot = 1
    :: isCandidate(2) -> slot = 2
    fi;
    wakeSearcher(slot)
  :: else
  fi
}

inline wakeWorker(w) {
  if
  :: state != running && (idleState[w] == parked || idleState[w] == polling) -> wakeSearcher(w)
  :: else -> signal(w)
  fi
}

/* Workers::wakeAll */
inline wakeAllWorkers() {
  d_step {
    wakeWorker(0);
    wakeWorker(1);
#if WORKERS > 2
    wakeWorker(2);
#endif
    skip
  }
}

#define isBlocked(s) (submitterAt[s] == asleep || submitterAt[s] == toLookAgain)

/* AdmissionControl::wakeAll */
inline wakeAllSubmitters() {
  submitterAt[0] = (isBlocked(0) -> toLookAgain : submitterAt[0]);
  submitterAt[1] = (isBlocked(1) -> toLookAgain : submitterAt[1])
}

/* `signalOne` takes the spinner or else the first sleeper: here any, signalled already or not. */
inline offerRoom() {
  if
  :: isRoomWanted ->
    assert(blockedSubmitters > 0);
    isRoomWanted = false;
    if
    :: isBlocked(0) -> submitterAt[0] = toLookAgain
    :: isBlocked(1) -> submitterAt[1] = toLookAgain
    fi
  :: else
  fi
}

inline tryTerminate() {
  if
#if defined(BUG_TERMINATION_IGNORES_STARTING_THREADS)
  :: state != running && queued == 0 && outstanding == starting -> state = terminated
#elif defined(BUG_TERMINATION_IGNORES_HELD_TASKS)
  :: state != running && inQueue == 0 && outstanding == 0 -> state = terminated
#else
  :: state != running && queued == 0 && outstanding == 0 -> state = terminated
#endif
  :: else
  fi
}

inline outstandingWorkEnded() {
  if
#ifndef BUG_END_OF_OUTSTANDING_WORK_WAKES_NOBODY
  :: backlog == 0 && (state != running || (size == 1 && (core == 0 || coreTimesOut))) ->
    wakeAllWorkers()
#endif
  :: else
  fi;
  tryTerminate()
}

/* `enqueue`, of a task that `queued` counts already. */
inline push(task) {
  assert(state != terminated);
  ready = ready | BIT(task);
  takeCredit();
#ifndef BUG_PUSH_WAKES_NO_SEARCHER
  ensureSearcher()
#endif
}

inline claim(task) {
  ready = ready & ~BIT(task);
  queued--
}

inline beginRun(w, task) {
#ifdef HELD
  if
  :: isKeyed(task) ->
    assert(keyWorker == none);                                  /* they never overlap */
    assert((keyedBefore(task) & ~(hasOutcome | revoked)) == 0); /* they start in order */
    assert((heldAtStop & BIT(task)) == 0);                      /* a stop ends the held ones */
    keyWorker = w
  :: else
  fi;
#endif
  giveOutcome(task);
  if
  :: workerAt[w] = inTask
  :: workerAt[w] = stuck
  fi
}

/* `dropTogether`, on either side of its unlock. */
inline beginDrop() {
  dropsInProgress++;
  offerRoom()
}

inline endDrop() {
  lockBoth();
  dropsInProgress--;
  outstandingWorkEnded()
}

inline claimToDrop(task) {
  claim(task);
  giveOutcome(task);
  activeEndedUnrun = activeEndedUnrun || isKeyed(task)
}

/* One round of the `dropEach` in `dropIfUnattended`. `UnattendedDrop` goes on with it. */
inline dropNextUnattended() {
  if
  :: size + starting == 0 && hasClaimable ->
    chooseTask(claimable);
    claimToDrop(chosen);
    beginDrop();
    unattendedDrops++
  :: else
  fi
}

inline dropIfUnattended() {
  if
  :: size + starting == 0 && hasClaimable ->
    /* Only a handover queues a task with no thread, and a core worker stays for held tasks. */
    assert(claimable == BIT(activeTask) || unattendedDrops > 0);
    assert(!hadCoreWorker || reconfigured || closerCannotWait);
    dropNextUnattended()
  :: else
  fi
}

/* `WorkerThreads::start` up to its unlock. */
inline beginStarting() {
  starting++
}

inline launch(firstTask) {
  size++;
#if defined(HELD) && defined(FAIL)
  hadCoreWorker = core > 0 && !coreTimesOut;
#endif
  if
#ifndef BUG_GROWTH_STARTS_NO_KEEP_ALIVE
  :: size == core + 1 || hasSurplus -> wakeAllWorkers()
#endif
  :: else
  fi;
  chosen = (workerAt[0] == absent -> 0 : (workerAt[1] == absent -> 1 : 2));
  if
  :: firstTask != none -> beginRun(chosen, firstTask)
  :: else ->
#ifdef BUG_NEW_WORKER_IS_THE_SEARCHER
    idleState[chosen] = notified;
#else
    idleState[chosen] = available;
#endif
    if
    :: workerAt[chosen] = toAwaitTask
    :: workerAt[chosen] = stuck /* in `onStart` */
    fi
  fi
}

/* The rest of `WorkerThreads::start`. It sets `failed` if no thread could be made. */
inline endStarting(firstTask, failed) {
  lockBoth();
  starting--;
#ifndef BUG_NEW_THREAD_WAKES_NO_SUBMITTER
  wakeAllSubmitters();
#endif
  if
#ifdef FAIL
  :: failed = true;
    aThreadFailed = true;
#if defined(HELD) && !defined(BUG_FAILED_START_DROPS_NOTHING)
    dropIfUnattended();
#endif
    outstandingWorkEnded()
#endif
  :: launch(firstTask)
  fi
}

/* These use the caller's `most` and `failed`. A thread is being made while `most` is above zero. */
inline startNextForBacklog(isHandover) {
  if
  :: most > 0 && !failed && (isHandover -> handoverNeedsThread : backlogNeedsThread) -> beginStarting()
  :: else -> most = 0
  fi
}

inline startForBacklog(isHandover) {
  lockBoth();
  most = ceiling;
  startNextForBacklog(isHandover)
}

inline goOnStartingForBacklog(isHandover) {
  endStarting(none, failed);
  most--;
  startNextForBacklog(isHandover)
}
