/* One key of a `KeyedExecutor`: api/strands.cpp, and what the pool does for a `TaskHolder`.
 *
 * A step holds the strand's lock throughout. What follows it on the same thread is a process of its
 * own here, which allows the real order among others. */

/* PoolCore::hold, under the submit lock. */
inline hold(task) {
  queued++;
  held++;
  behindKey = behindKey | BIT(task);
#ifdef BUG_HOLD_WAKES_A_WORKER
  ensureSearcher()
#endif
}

/* Under the submit lock, or under both if the queue has to grow. */
inline enqueueHeld(task) {
  if
  :: credit > 0 -> lockBoth()
  :: skip
  fi;
  held--;
  activeWasHeld = true;
#if defined(BUG_HANDOVER_WAKES_NO_SEARCHER)
  ready = ready | BIT(task);
  takeCredit();
#elif defined(BUG_HANDOVER_TAKES_NO_CREDIT)
  ready = ready | BIT(task);
  ensureSearcher();
#else
  push(task);
#endif
#ifndef BUG_HANDOVER_STARTS_NO_THREAD
  needsThread = needsThread | (handoverNeedsThread -> BIT(task) : 0)
#endif
}

#if defined(BUG_STOPPED_POOL_QUEUES_HELD_TASK)
#define queuesHeldTasks true
#elif defined(BUG_SHUT_DOWN_POOL_QUEUES_NO_HELD_TASK)
#define queuesHeldTasks (state == running)
#else
#define queuesHeldTasks (!isStopped)
#endif

/* A task that has just been cancelled gets the key too, and passes it on as it retires. */
inline activateNext() {
#ifdef BUG_KEY_GOES_TO_ANY_HELD_TASK
  chooseTask(behindKey);
  successor = chosen;
#else
  successor = oldestHeld;
#endif
  if
  :: revoked == BIT(successor) || queuesHeldTasks ->
    behindKey = behindKey & ~BIT(successor);
    activeTask = successor;
    if
#ifndef BUG_HANDOVER_IGNORES_CANCEL
    :: revoked == BIT(successor)
#endif
    :: else -> enqueueHeld(successor)
    fi
  :: else
  fi
}

/* `StrandSet::retire` of the task that has the key, up to its unlock. */
inline retireActive() {
  activeTask = none;
  activeWasHeld = false;
  if
  :: behindKey != 0 -> activateNext()
  :: else
  fi
}

/* `Dropper::dropHeld` up to its unlock. */
inline beginDropHeld(task) {
  lockBoth();
  held--;
  queued--;
  giveOutcome(task);
  heldAtStop = heldAtStop & ~BIT(task);
  beginDrop()
}

/* The canceller retires the task, unless `takeOldest` has come first. */
inline cancelHeld() {
  atomic { behindKey != 0 -> chooseTask(behindKey); task = chosen; revoked = BIT(task) }
  atomic {
    if
    :: activeTask == task ->
#ifdef BUG_CANCELLED_TASK_KEEPS_THE_KEY
      activeTask = none
#else
      retireActive()
#endif
    :: behindKey & BIT(task) ->
      behindKey = behindKey & ~BIT(task);
#ifdef BUG_CANCELLED_HELD_TASK_PASSES_THE_KEY_ON
      retireActive()
#endif
    :: else -> task = none
    fi
  }
  if
  :: atomic { task != none -> beginDropHeld(task); revoked = 0; task = none }
#ifdef BUG_DROP_OF_HELD_TASK_TELLS_NOBODY
    atomic { lockBoth(); dropsInProgress-- }
#else
    atomic { endDrop() }
#endif
  :: task == none
  fi
}

/* `shutdownNow` gives the key's tasks back in order. */
inline noteReturned(task) {
#ifdef HELD
  assert(!isKeyed(task) || returnedOfKey < BIT(task));
  returnedOfKey = returnedOfKey | (isKeyed(task) -> BIT(task) : 0)
#else
  skip
#endif
}

inline takeOutHeld() {
  do
  :: atomic { behindKey != 0 -> task = oldestHeld; behindKey = behindKey & ~BIT(task) }
    atomic { beginDropHeld(task); noteReturned(task); task = none }
    atomic { endDrop() }
  :: behindKey == 0 -> break
  od
}

#ifdef HELD
/* `StrandSet::complete`, after `task` was queued. It can only find the queue unattended if a thread
 * could not be made. */
proctype Handover(byte task) {
  byte most;
  bool failed;
  do
  :: atomic {
      needsThread & BIT(task) ->
      needsThread = needsThread & ~BIT(task);
      startForBacklog(true)
    }
  :: atomic { most > 0 -> goOnStartingForBacklog(true) }
#if defined(FAIL) && !defined(BUG_FAILED_START_DROPS_NOTHING)
  :: atomic { failed -> failed = false; lockBoth(); dropIfUnattended() }
#endif
  od
}

/* The thread that ends the key's task without running it. */
proctype UnrunEnd() {
  do
  :: atomic { activeEndedUnrun -> activeEndedUnrun = false; retireActive() }
  od
}

#ifdef FAIL
/* The loop does not ask again whether the pool has a thread. */
proctype UnattendedDrop() {
  do
  :: atomic { unattendedDrops > 0 -> unattendedDrops--; endDrop(); dropNextUnattended() }
  od
}
#endif
#endif
