/* admission_loop.h and admission_control.cpp. These use `Submitter`'s variables. */

#define firstStepOf(turn) (turn >= TASKS -> finished : (isKeyed(turn) -> toDispatch : toAdmit))

/* One that has waited passes on the signal that it was woken by. */
inline passOnRoom() {
  if
#ifndef BUG_ROOM_IS_PASSED_ON_BY_A_GUESS
  :: mustPassOnRoom && decideAdmission(true) != saturated -> offerRoom()
#endif
  :: else
  fi;
  mustPassOnRoom = false
}

inline endSubmission() {
  passOnRoom();
  threadFailure = false;
  turn = turnAfter(turn);
  task = turn;
  submitterAt[me] = firstStepOf(turn)
}

inline acceptAndPush() {
  queued++;
  push(task)
}

inline reject() {
  hasOutcome = hasOutcome | BIT(task);
#ifndef BUG_REFUSED_TASK_KEEPS_THE_KEY
  activeEndedUnrun = activeEndedUnrun || activeTask == task;
#endif
  endSubmission()
}

/* `StrandSet::dispatch` up to its unlock. */
inline dispatchKeyed() {
  task = nextKeyed;
  nextKeyed++;
  if
#ifdef BUG_RUNNING_TASK_DOES_NOT_HOLD_THE_KEY
  :: keyWorker != none && behindKey == 0 -> activeTask = task; submitterAt[me] = toAdmit
#endif
  :: activeTask == none && behindKey == 0 -> activeTask = task; submitterAt[me] = toAdmit
  :: else ->
    if
#ifndef BUG_HOLD_IGNORES_SHUTDOWN
    :: state != running -> reject()
#endif
    :: else -> hold(task); endSubmission()
    fi
  fi
}

/* `awaitChange` up to its unlock. Spinning is the same as sleeping: both end at a signal. */
inline awaitChange() {
  blockedSubmitters++;
  isRoomWanted = true;
  mustPassOnRoom = true;
  submitterAt[me] = asleep
}

inline endAwaitChange() {
  lockBoth();
  blockedSubmitters--;
  isRoomWanted = blockedSubmitters > 0;
  submitterAt[me] = toPlan;
#ifdef BUG_ROOM_IS_PASSED_ON_BY_A_GUESS
  if
  :: decideAdmission(true) == startThread || (decideAdmission(true) == enqueue && room(true) > 1) ->
    offerRoom()
  :: else
  fi
#endif
}

mtype = { awaitRoom, refuse };
#ifdef BLOCK
#define whenSaturated (size > 0 -> awaitRoom : refuse)
#else
#define whenSaturated refuse
#endif

/* Sets `action`, and renews the credit. */
inline plan() {
  if
  :: state != running -> action = refuse
  :: else ->
    action = decideAdmission(!threadFailure);
    credit = (threadFailure -> credit : (action == enqueue -> room(true) : 0));
    /* A held task uses no capacity, even once it has been queued. */
    assert(action != saturated || size == 0 || SIZE(ready) + reserved >= idleCount + capacity);
    assert(action != saturated || size == 0 || SIZE(ready) + reserved - exempt >= capacity);
    action = (action == saturated -> whenSaturated : action)
  fi
}

/* If the task does not fit, the submitter lets go of the locks to allocate, and plans again. */
inline tryToEnqueue() {
  if
  :: acceptAndPush(); endSubmission()
#ifdef BUG_PLAN_OUTLIVES_AN_ALLOCATION
  :: submitterAt[me] = inAllocation
#else
  :: skip
#endif
#ifdef RESERVE
  :: !isKeyed(task) ->
    reserved++;
#ifndef BUG_RESERVATION_TAKES_NO_CREDIT
    takeCredit();
#endif
    submitterAt[me] = inReservation
#endif
  fi
}

/* It comes back to the locks that it had, and takes both if the queue has to grow. */
inline endReservation() {
  if
  :: lockBoth()
  :: !mustPassOnRoom && !threadFailure && credit > 0
  fi;
  if
  :: acceptAndPush(); reserved--; assert(size + starting > 0); endSubmission()
#ifdef FAIL
  :: passOnRoom(); submitterAt[me] = toEndReservation /* making the task throws */
#endif
  fi
}

/* ~AdmissionLoop */
inline giveUpReservation() {
  lockBoth();
  reserved--;
  offerRoom();
  outstandingWorkEnded();
  reject()
}

/* One round of `AdmissionLoop::loop`, under both locks. */
inline planUnderBothLocks() {
  plan();
  if
  :: action == enqueue -> tryToEnqueue()
  :: action == startThread -> beginStarting(); submitterAt[me] = inSpawn
  :: action == awaitThread || action == awaitRoom -> awaitChange()
  :: action == refuse -> reject()
  fi
}

/* `admit` and `run`, under the submit lock. Any other plan is made again under both, and the submit
 * lock may be let go of on the way. All that the first plan leaves is the credit, so the submitter
 * stays `toAdmit`, from where it may take both locks at any time. */
inline admit() {
  if
  :: credit > 0 ->
    assert(state == running && decideAdmission(true) == enqueue); /* credit stands for a plan */
    acceptAndPush();
    endSubmission()
  :: plan();
    if
    :: action == enqueue -> tryToEnqueue()
    :: action == refuse -> reject()
#ifdef BUG_SUBMITTER_WAITS_ON_ITS_FIRST_PLAN
    :: action == awaitRoom -> submitterAt[me] = toWait
#endif
    :: else
    fi
  fi
}

proctype Submitter(byte me) {
  byte turn = firstTurnOf(me), task = firstTurnOf(me); /* they differ only for a task of the key */
  bool threadFailure, mustPassOnRoom;
  do
  :: atomic { submitterAt[me] == toAdmit -> admit() }
  :: atomic {
      if
      :: submitterAt[me] == toAdmit || submitterAt[me] == toPlan -> lockBoth()
      :: submitterAt[me] == toLookAgain -> endAwaitChange()
      fi;
      planUnderBothLocks()
    }
  :: atomic {
      submitterAt[me] == inSpawn ->
      endStarting(task, threadFailure);
      if
      :: threadFailure -> submitterAt[me] = toPlan
      :: else -> endSubmission()
      fi
    }
#ifdef RESERVE
  :: atomic { submitterAt[me] == inReservation -> endReservation() }
  :: atomic { submitterAt[me] == toEndReservation -> giveUpReservation() }
#endif
#ifdef HELD
  :: atomic { submitterAt[me] == toDispatch -> dispatchKeyed() }
#endif
#ifdef BUG_SUBMITTER_WAITS_ON_ITS_FIRST_PLAN
  :: atomic { submitterAt[me] == toWait -> lockBoth(); awaitChange() }
#endif
#ifdef BUG_PLAN_OUTLIVES_AN_ALLOCATION
  :: atomic { submitterAt[me] == inAllocation -> lockBoth(); acceptAndPush(); endSubmission() }
#endif
  od
}
