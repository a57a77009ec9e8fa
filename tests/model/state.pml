/* The pool's state, and the pure decisions over it. */

/* RunState. The `terminated` hooks are not modelled, so tidying takes no time. */
mtype = { running, shutDown, stop, terminated };
/* Worker::Activity, with `busy` also for a slot that has no thread. */
#define busy 0
#define searching 1
#define spinning 2
#define napping 3
#define parked 4
#define waking 5
/* Where a thread is. `stuck` is in the program's code, for ever. */
mtype = { absent, inTask, toAwaitTask, inBatchWait, toLookAgain, toSleep, asleep, stuck };
mtype = { toAdmit, toDecide, inSpawn, inReservation, finished };

mtype state = running;

/* Limits. */
byte core, ceiling, capacity;
bool eager, coreTimesOut;

/* The queue is a set of tasks, one bit each: their order matters to no property here. */
byte inQueue;
byte withdrawing; /* `cancel` has won the task, and has yet to call `withdraw` */
byte queued, reserved, dropping;
byte enqueueCredit; /* enqueueBelow - accepted */

/* WorkerSet. A thread gives up its slot when it leaves, and is `retiring` until it has gone. */
byte size, starting, retiring;
mtype workerAt[3] = absent;
byte activity[3] = busy;
bool hasDeadline[3]; /* of a parked worker */

/* Blocked submitters. */
mtype submitterAt[2] = toAdmit;
byte blockedSubmitters;
bool roomWanted;

/* What only the checks read. */
byte hasOutcome; /* one bit for each task that has begun, or was rejected or dropped */
bool aThreadFailed, reconfigured, controllerFinished;

#define BIT(task) (1 << (task))
#define COUNT(array, value) ((array[0] == value) + (array[1] == value) + (array[2] == value))
#define atLeastOne(n) ((n) > 0 -> (n) : 1)

#define idleCount (3 - COUNT(activity, busy))
#define hasSpinner (COUNT(activity, spinning) > 0)
#define hasNapper (COUNT(activity, napping) > 0)
#ifdef BUG_CLAIM_IGNORES_CANCEL
#define claimable inQueue
#else
#define claimable (inQueue & ~withdrawing)
#endif
#define hasClaimable (claimable != 0)
#define hasSurplusWorker (size > ceiling)
#define backlog (queued + reserved) /* load().queued */
#define outstanding (size + starting + retiring + reserved + dropping)

#define needsLookout \
  (idleCount > 0 && !hasSpinner && COUNT(activity, waking) == 0 && (!hasNapper || idleCount == size))
#define mayStandAside (state == running && capacity > 0 && idleCount < size)

/* Whether `idleDeadline` is other than `never`. */
#ifdef BUG_LAST_WORKER_IGNORES_RESERVATION
#define stillNeeded false
#else
#define stillNeeded (size == 1 && backlog > 0)
#endif
#define mayTimeOut (!stillNeeded && (size > core || coreTimesOut))

/* decideAdmission */
mtype = { startThread, enqueue, awaitThread, saturated };
#define canGrow(canStart) ((canStart) && size + starting < ceiling)
#define room(canStart) (idleCount - backlog + (eager && canGrow(canStart) -> 0 : capacity))
#define decideAdmission(canStart)                                        \
  (canGrow(canStart) && size + starting < atLeastOne(core) -> startThread : \
  (size == 0 -> (starting > 0 -> awaitThread : saturated) :              \
  (room(canStart) > 0 -> enqueue :                                       \
  (canGrow(canStart) -> startThread : saturated))))

#define sizeForBacklog (eager -> ceiling : atLeastOne(core))
#ifdef BUG_BACKLOG_COUNTS_ON_STARTING_THREADS
#define backlogNeedsThread (backlog > idleCount + starting && size + starting < sizeForBacklog)
#else
#define backlogNeedsThread (backlog > idleCount && size + starting < sizeForBacklog)
#endif

/* Scratch, dead between steps. */
hidden byte chosen, handedOff;
