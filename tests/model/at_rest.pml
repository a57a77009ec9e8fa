/* What must hold once nothing more can happen without the program or a keep-alive. */

#define someoneIsStuck (COUNT(workerAt, stuck) > 0)
#define isRightlyBlocked(s) \
  (submitterAt[s] == asleep && state == running && someoneIsStuck && \
   decideAdmission(!aThreadFailed) == saturated)
/* One that stayed for the queue's sake is woken by `outstandingWorkEnded` when it is last again. */
#define mayAwaitBeingLast (size > 1 && (core == 0 || coreTimesOut))
#define isRightlyParked(w) \
  (idleState[w] != parked || (!hasSurplus && (hasDeadline[w] || !mayTimeOut || mayAwaitBeingLast)))
/* The task that has the key is running, is queued, or has a submitter that waits for room. */
#define keyIsInUse                                                      \
  (activeTask != none && (keyWorker != none || (ready & BIT(activeTask)) != 0 || \
                          (blockedSubmitters > 0 && (hasOutcome & BIT(activeTask)) == 0)))
/* A handover ignores the capacity. */
#define aboveCapacity (nextKeyed > firstKeyed + 1 -> 1 : 0)

inline checkAtRest() {
  /* The counts are true. */
  assert(inQueue == SIZE(ready) && held == SIZE(behindKey));

  /* No stranded task: it waits only while every worker is stuck, and no thread is owed to it. */
  assert(inQueue == 0 || (size > 0 && COUNT(workerAt, stuck) == size));
  assert(aThreadFailed || !backlogNeedsThread);
  assert(reconfigured || inQueue <= capacity + idleCount + aboveCapacity);
  assert(held == 0 || (keyIsInUse && !isStopped));

  /* No deadlock. */
  assert(controllerFinished);
  assert(submitterAt[0] == finished || isRightlyBlocked(0));
  assert(submitterAt[1] == finished || isRightlyBlocked(1));
  assert(state == running || state == terminated || someoneIsStuck);

  /* No lost task. */
  assert(blockedSubmitters > 0 || (hasOutcome | ready | behindKey) == BIT(TASKS) - 1);

  /* No thread stays that should go. */
  assert(isRightlyParked(0) && isRightlyParked(1) && isRightlyParked(2))
}
