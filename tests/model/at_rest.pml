/* What must hold once nothing more can happen without the program or a keep-alive. */

#define someoneIsStuck (COUNT(workerAt, stuck) > 0)
#define isRightlyBlocked(s) \
  (submitterAt[s] == asleep && state == running && someoneIsStuck && \
   decideAdmission(!aThreadFailed) == saturated)
/* One that stayed for the queue's sake is poked by `settle` once it is the last again. */
#define mayAwaitSettle (size > 1 && (core == 0 || coreTimesOut))
#define isRightlyParked(w) \
  (activity[w] != parked || (!hasSurplusWorker && (hasDeadline[w] || !mayTimeOut || mayAwaitSettle)))

inline checkAtRest() {
  /* No stranded task: it waits only while every worker is stuck, and no thread is owed to it. */
  assert(queued == 0 || (size > 0 && COUNT(workerAt, stuck) == size));
  assert(aThreadFailed || !backlogNeedsThread);
  assert(reconfigured || queued <= capacity + idleCount);

  /* No deadlock. */
  assert(controllerFinished);
  assert(submitterAt[0] == finished || isRightlyBlocked(0));
  assert(submitterAt[1] == finished || isRightlyBlocked(1));
  assert(state == running || state == terminated || someoneIsStuck);

  /* No lost task. */
  assert(blockedSubmitters > 0 || (hasOutcome | inQueue) == BIT(TASKS) - 1);

  /* No thread stays that should go. */
  assert(isRightlyParked(0) && isRightlyParked(1) && isRightlyParked(2))
}
