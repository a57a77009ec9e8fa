/* queue_admission.cpp, and `awaitChange` in pool_rejection.cpp. These use `Submitter`'s variables. */

inline push() {
  assert(state != terminated);
  inQueue = inQueue | BIT(task);
  queued++;
  enqueueCredit = (enqueueCredit > 0 -> enqueueCredit - 1 : 0);
#ifndef BUG_PUSH_WAKES_NO_LOOKOUT
  ensureLookout()
#endif
}

/* The way out of admission. One that has waited passes on the signal that it was woken by. */
inline endSubmission() {
  if
#ifndef BUG_ROOM_IS_PASSED_ON_BY_A_GUESS
  :: hasWaited ->
    lockBoth();
    if
    :: decideAdmission(true) != saturated -> offerRoom()
    :: else
    fi
#endif
  :: else
  fi;
  hasWaited = false;
  threadFailure = false;
  task = task + 2;
  submitterAt[me] = (task < TASKS -> toAdmit : finished)
}

inline refuse() {
  hasOutcome = hasOutcome | BIT(task);
  endSubmission()
}

/* `awaitChange` up to its unlock. Spinning is the same as sleeping: both end at a signal. */
inline awaitChange() {
  lockBoth();
  blockedSubmitters++;
  roomWanted = true;
  hasWaited = true;
  submitterAt[me] = asleep
}

inline endAwaitChange() {
  lockBoth();
  blockedSubmitters--;
  roomWanted = blockedSubmitters > 0;
  submitterAt[me] = toDecide;
#ifdef BUG_ROOM_IS_PASSED_ON_BY_A_GUESS
  if
  :: decideAdmission(true) == startThread || (decideAdmission(true) == enqueue && room(true) > 1) ->
    offerRoom()
  :: else
  fi
#endif
}

/* One round of the loop in `admitSlowly`. */
inline admitSlowly() {
  if
  :: state != running -> refuse()
  :: else ->
    chosen = decideAdmission(!threadFailure);
    enqueueCredit = (threadFailure -> enqueueCredit : (chosen == enqueue -> room(true) : 0));
    if
    :: chosen == startThread -> reserveWorker(); submitterAt[me] = inSpawn
    :: chosen == enqueue -> push(); endSubmission()
#ifdef RESERVE
    :: chosen == enqueue ->
      reserved++;
      enqueueCredit = 0;
      submitterAt[me] = inReservation
#endif
    :: chosen == awaitThread -> awaitChange()
#ifdef BLOCK
    :: chosen == saturated && size > 0 -> awaitChange()
#endif
    :: else -> refuse()
    fi
  fi
}

inline admit() {
  if
  :: enqueueCredit > 0 -> push(); endSubmission() /* enqueueIfDecided */
  :: admitSlowly()
  fi
}

proctype Submitter(byte me) {
  byte task = me;
  bool threadFailure, hasWaited;
  do
  :: atomic { submitterAt[me] == toAdmit -> admit() }
  :: atomic { submitterAt[me] == toDecide -> admitSlowly() }
  :: atomic { submitterAt[me] == toLookAgain -> endAwaitChange(); admitSlowly() }
  :: atomic { submitterAt[me] == inReservation -> push(); reserved--; endSubmission() }
  :: atomic {
      submitterAt[me] == inSpawn ->
      commitWorker(task, threadFailure);
      if
      :: threadFailure -> submitterAt[me] = toDecide
      :: else -> endSubmission()
      fi
    }
  od
}
