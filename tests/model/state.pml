/* The pool's state, and the pure decisions over it. */

/* RunState. The `terminated` hooks are not modelled, so tidying takes no time. */
mtype = { running, shutDown, stop, terminated };
/* IdleWorkers::State, with `busy` also for a slot that has no thread. */
#define busy 0
#define available 1
#define spinning 2
#define polling 3
#define parked 4
#define notified 5
/* Where a thread is. `stuck` is in the program's code, for ever. */
mtype = { absent, inTask, toAwaitTask, inBatchWait, toLookAgain, toSleep, asleep, stuck };
mtype = { toDispatch, toAdmit, toPlan, toWait, inAllocation, inSpawn, inReservation };
mtype = { toEndReservation, finished };

#define none 255

mtype state = running;
bool closerCannotWait;

/* Limits. */
byte core, ceiling, capacity;
bool eager, coreTimesOut;

/* The queue is a set of tasks, one bit each, because priorities allow any order. */
byte ready;
byte withdrawing; /* `cancel` has won the task, and has yet to call `withdraw` */
byte credit;      /* any value below zero is the same as zero */

/* TaskCounts. `queued` includes the held tasks. */
byte queued, held, reserved, dropsInProgress;

/* Workers. A thread gives up its slot when it leaves, and is `retiring` until it has gone. */
byte size, starting, retiring;
mtype workerAt[3] = absent;
byte idleState[3] = busy;
bool hasDeadline[3]; /* of a parked worker */

/* BlockedSubmitters. */
mtype submitterAt[2];
byte blockedSubmitters;
bool isRoomWanted;

/* The key's Strand. Its tasks are numbered in the order in which they join it. */
#ifdef HELD
#define firstKeyed (TASKS - HELD)
#else
#define firstKeyed TASKS
#endif
#ifdef APART
#define firstTurnOf(submitter) ((submitter) * firstKeyed)
#define turnAfter(turn) ((turn) + 1 == firstKeyed -> TASKS : (turn) + 1)
#else
#define firstTurnOf(submitter) (submitter)
#define turnAfter(turn) ((turn) + 2)
#endif
byte nextKeyed = firstKeyed;
byte activeTask = none;
bool activeWasHeld;
byte behindKey;           /* the set of tasks in `Strand::held` */
byte revoked;             /* `cancel` has won the held task, and has yet to retire it */
byte keyWorker = none;    /* the worker that runs the active task */
bool activeEndedUnrun;    /* it was refused, dropped or returned, and has yet to retire */
byte needsThread;         /* the set of tasks whose `Handover` has yet to start a thread */
byte unattendedDrops;     /* threads in the loop of `dropIfUnattended` */

/* What only the checks read. */
byte hasOutcome; /* one bit for each task that has begun, or was rejected or dropped */
byte heldAtStop, returnedOfKey;
bool aThreadFailed, reconfigured, controllerFinished, hadCoreWorker;

#define BIT(task) (1 << (task))
#define SIZE(set) \
  (((set) & 1) + ((set) >> 1 & 1) + ((set) >> 2 & 1) + ((set) >> 3 & 1) + ((set) >> 4 & 1))
#define COUNT(array, value) ((array[0] == value) + (array[1] == value) + (array[2] == value))
#define atLeastOne(n) ((n) > 0 -> (n) : 1)

#define isKeyed(task) ((task) >= firstKeyed)
#define keyedBefore(task) (BIT(task) - BIT(firstKeyed))
#define oldestHeld (behindKey & 1 -> 0 : (behindKey & 2 -> 1 : (behindKey & 4 -> 2 : \
                   (behindKey & 8 -> 3 : 4))))

#define idleCount (3 - COUNT(idleState, busy))
#define hasSpinner (COUNT(idleState, spinning) > 0)
#define hasPoller (COUNT(idleState, polling) > 0)
#ifdef BUG_CLAIM_IGNORES_CANCEL
#define claimable ready
#else
#define claimable (ready & ~withdrawing)
#endif
#define hasClaimable (claimable != 0)
#define hasSurplus (size > ceiling)
#define inQueue (queued - held)
#define backlog (inQueue + reserved) /* Load::queued */
#define exempt (activeWasHeld && (ready & BIT(activeTask)) != 0 -> 1 : 0)
#define outstanding (size + starting + retiring + reserved + dropsInProgress)
#define isStopped (state == stop || state == terminated)

#define needsSearcher                                               \
  (idleCount > 0 && !hasSpinner && COUNT(idleState, notified) == 0 && \
   (!hasPoller || idleCount == size))
#define mayBackOff (state == running && capacity > 0 && idleCount < size)

/* Whether `keepAliveEnd` is other than `never`. */
#ifdef BUG_LAST_WORKER_IGNORES_RESERVATION
#define isStillNeeded false
#else
#define isStillNeeded (size == 1 && backlog > 0)
#endif
#define mayTimeOut (!isStillNeeded && (size > core || coreTimesOut))

/* admission_rules.h */
mtype = { startThread, enqueue, awaitThread, saturated };
#ifdef BUG_HELD_TASK_USES_CAPACITY
#define placesUsed (backlog + held)
#else
#define placesUsed backlog
#endif
#define canGrow(canStart) ((canStart) && size + starting < ceiling)
#ifdef BUG_HANDED_OVER_TASK_USES_CAPACITY
#define exemptBeyondIdle 0
#else
#define exemptBeyondIdle (exempt > idleCount -> 1 : 0)
#endif
#define room(canStart) \
  (idleCount - placesUsed + (eager && canGrow(canStart) -> 0 : capacity + exemptBeyondIdle))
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
#define handoverNeedsThread \
  (backlogNeedsThread || (backlog - idleCount > capacity && size + starting < ceiling))

/* Scratch, dead between steps. Never write one in a `d_step`: backtracking would not restore it. */
hidden byte chosen, handedOff, action, slot, successor;
