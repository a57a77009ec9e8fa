#include "pool/admission_control.h"

#include "pool/timer_policy.h"
#include "task/inline_run.h"
#include "task/inside.h"

namespace livepool::detail {
namespace {

using Kind = RejectHandlers::Kind;
using Cause = Rejection::Cause;

/// When room appears within a spin the tasks are tiny. Letting about half of them go first turns a
/// wait for each place into a wait for many.
constexpr os::Nanos delayPerPlace = 8;
constexpr os::Nanos longestRefillDelay = 8'000;

bool isSchedulerThread() noexcept {
  return Worker::current != nullptr && Worker::current->pool.isScheduler();
}

}  // namespace

WhenFull AdmissionControl::effectiveWhenFull(Task& task) const noexcept {
  const WhenFull asked = TaskAccess::whenFull(task);
  if (asked == WhenFull::hop && TaskAccess::callable(task).future()->follows(pool_.self))
    return WhenFull::followUp;
  return asked == WhenFull::wait && Inside::depthIn(pool_.self) > 0 ? WhenFull::child : asked;
}

Decision AdmissionControl::decide(EitherLock lock, const Limits& limits, Load load,
                                  bool canStartThread) const noexcept {
  if (pool_.timers == nullptr) return decideAdmission(limits, load, canStartThread);
  load.queued += pool_.timers->runningPeriodic(lock);
  return decideTimerAdmission(limits, load, canStartThread);
}

void AdmissionControl::renewCredit(SubmitLock& lock, const Load& load) noexcept {
  if (lifecycle_.isRunning())
    lock->credit = decide(lock, pool_.settings(lock).limits, load, true).room;
}

AdmissionControl::Plan AdmissionControl::plan(SubmitLock& lock, const AdmissionRequest& request,
                                              const Load& load) noexcept {
  using Step = Decision::Step;
  const WhenFull whenFull = request.whenFull;
  if (!lifecycle_.accepts(whenFull))
    return {Action::reject, &handlerFor(lock, whenFull), Cause::shutDown};

  Limits limits = pool_.settings(lock).limits;
  const bool hasThread = load.threads + load.starting > 0;
  const bool canStartThread = !request.threadFailure && !(request.hasStartedThread && hasThread);
  Decision decision = decide(lock, limits, load, canStartThread);

  // With no thread at all, no room will ever come.
  if (decision.step == Step::saturated && !hasThread)
    return {Action::reject, &handlerFor(lock, whenFull)};
  if (decision.step == Step::saturated) {
    const bool childRunsHere =
        whenFull == WhenFull::child && !pool_.options.strictOrder && pool_.timers == nullptr;
    RejectHandlers::Handler& handler =
        childRunsHere ? handlers_[Kind::callerRuns] : handlerFor(lock, whenFull);
    if (!goesAboveCapacity(request, handler, limits, load)) {
      if (handler.kind == Kind::block) return {Action::awaitRoom, &handler};
      return {handler.kind == Kind::discardOldest ? Action::evict : Action::reject, &handler};
    }
    limits.capacity = unbounded;
    decision = decide(lock, limits, load, canStartThread);
  }
  if (decision.step == Step::startThread) return {Action::startThread};
  return {decision.step == Step::awaitThread ? Action::awaitThread : Action::enqueue,
          &handlerFor(lock, whenFull)};
}

RejectHandlers::Handler& AdmissionControl::handlerFor(EitherLock /*lock*/,
                                                      WhenFull whenFull) noexcept {
  switch (whenFull) {
    case WhenFull::refuse:
      return handlers_[Kind::none];
    case WhenFull::wait:
    case WhenFull::child:
      return handlers_[Kind::block];
    case WhenFull::nextOfKey:
      return handlers_[Kind::discard];
    case WhenFull::hop:
      // Running the stage would hold up the timers as much as waiting would.
      if (handler_->kind == Kind::callerRuns && isSchedulerThread()) return handlers_[Kind::block];
      return *handler_;
    default:
      return *handler_;
  }
}

bool AdmissionControl::goesAboveCapacity(const AdmissionRequest& request,
                                         const RejectHandlers::Handler& handler,
                                         const Limits& limits, const Load& load) const noexcept {
  const bool mayRunHere = handler.kind == Kind::callerRuns || handler.kind == Kind::custom;
  if (mayRunHere && InlineRun::isAtDepthLimit()) return true;
  if (request.whenFull == WhenFull::child && handler.kind == Kind::callerRuns) return false;
  if (isFollowUp(request.whenFull) || request.mustNotWait) return true;
  if (request.whenFull != WhenFull::hop || handler.kind != Kind::block) return false;
  if (Inside::anyIsStopped()) return true;  // so that its pool can terminate
  // Other submitters keep a blocking pool full, so a hop that cannot wait would nearly always be
  // lost if it had no room of its own.
  const bool cannotWait = Inside::depthIn(pool_.self) > 0 || isSchedulerThread();
  return cannotWait && load.queued < 2 * std::int64_t{limits.capacity} + load.threads;
}

void AdmissionControl::noteRejection(RejectHandlers::Handler& handler, const TaskInfo& task) const {
  handler.count.fetch_add(1, std::memory_order_relaxed);
  pool_.runner.rejected(task);
}

std::optional<Cause> AdmissionControl::awaitRoom(BothLocks& both, AdmissionRequest& request,
                                                 const Load& load) {
  if (Inside::depthIn(pool_.self) > 0) return Cause::ownWorker;
  if (request.whenFull == WhenFull::hop && isSchedulerThread()) return Cause::schedulerThread;
  const FutureCore* const future = request.future();
  const Deadline wantedUntil = future != nullptr ? future->deadline() : never;
  if (hasPassed(wantedUntil) || (future != nullptr && future->isRevoked())) return Cause::unwanted;
  // The timeout counts from the start of the wait, so a change reaches those who wait already.
  if (!request.blockedSince) request.blockedSince = std::chrono::steady_clock::now();
  const Deadline deadline =
      later(*request.blockedSince,
            request.whenFull == WhenFull::wait ? off : pool_.settings(both).blockTimeout);
  if (hasPassed(deadline)) return Cause::blockTimedOut;
  awaitChange(both, request, load, std::min(deadline, wantedUntil));
  return std::nullopt;
}

void AdmissionControl::awaitChange(BothLocks& both, AdmissionRequest& request, const Load& load,
                                   Deadline deadline) noexcept {
  request.mustPassOnRoom = true;
  if (spinUntilSignalled(both)) return;
  if (!Continuation::anyAreDeferred())
    return sleepUntilSignalled(both, request, load.threads > 0, deadline);
  // This thread's deferred continuations may be what makes room. It runs them without taking a
  // place among the sleepers, where it would hold up those behind it.
  const Unlocked unlocked(both);
  request.mustNotWait = InlineRun::isAtDepthLimit() || !Continuation::resumeDeferred();
}

/// False if it did not spin, or spun in vain.
bool AdmissionControl::spinUntilSignalled(BothLocks& both) noexcept {
  if (!blocked_.maySpin() || !spin_.worthTrying()) return false;
  const os::Nanos refillDelay =
      std::min(pool_.settings(both).limits.capacity * delayPerPlace, longestRefillDelay);
  blocked_.beginSpin();
  updateRoomWanted(both);
  {
    const Unlocked unlocked(both);
    if (spin_.until([&] { return blocked_.spinnerIsSignalled(); })) pauseFor(refillDelay);
  }
  blocked_.endSpin();
  updateRoomWanted(both);
  return blocked_.spinnerIsSignalled();
}

void AdmissionControl::sleepUntilSignalled(BothLocks& both, AdmissionRequest& request,
                                           bool hasThread, Deadline deadline) noexcept {
  blocked_.add(request.sleeper);
  updateRoomWanted(both);
  if (const Unlocked unlocked(both); hasThread) {
    Waiter::RoomWait room{pool_.self, request.sleeper.signal, request.future(),
                          request.whenFull == WhenFull::hop};
    Waiter::sleepForRoom(room, deadline);
    request.mustNotWait = room.isDeadlocked;
  } else {
    os::futexWait(request.sleeper.signal, 0, deadline);
  }
  blocked_.remove(request.sleeper);
  updateRoomWanted(both);
}

void AdmissionControl::passOnRoom(BothLocks& both, const Load& load) noexcept {
  if (decide(both, pool_.settings(both).limits, load, true).step != Decision::Step::saturated)
    offerRoom(both);
}

void AdmissionControl::wakeAll(BothLocks& both) noexcept {
  blocked_.signalAll([&](os::Futex& sleeper) { both.wake(sleeper); });
}

}  // namespace livepool::detail
