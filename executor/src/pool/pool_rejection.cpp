// What both kinds of pool do with a submission: decorating, waiting for room, and refusing.

#include "base/adaptive_spin.h"
#include "pool/pool_core.h"
#include "task/inline_run.h"
#include "task/inside.h"
#include "task/wrapped_task.h"

namespace livepool::detail {
namespace {

/// When room appears within a spin the tasks are tiny. Letting about half of them go first turns a
/// wait for each place into a wait for many.
constexpr os::Nanos delayPerPlace = 8;
constexpr os::Nanos longestRefillDelay = 8'000;

bool isSchedulerThread() noexcept {
  return Worker::current != nullptr && Worker::current->pool.kind() == PoolKind::scheduled;
}

}  // namespace

void PoolCore::decorate(Task& task) {
  if (!options_.taskDecorator || TaskAccess::decorated(task)) return;
  if (auto around = options_.taskDecorator())
    TaskAccess::wrap<DecoratedTask>(task, std::move(around));
  TaskAccess::decorated(task) = true;
}

WhenFull PoolCore::takeWhenFull(Task& task) const noexcept {
  const WhenFull asked = TaskAccess::whenFull(task);
  if (asked == WhenFull::hop) {
    const FutureCore* const stage = TaskAccess::callable(task).future();
    return stage->follows(*this) ? WhenFull::followUp : asked;
  }
  // A program's reject handler may give the task to a pool that did not set it off.
  TaskAccess::whenFull(task) = WhenFull::useHandler;
  return asked == WhenFull::wait && Inside::depthIn(*this) > 0 ? WhenFull::child : asked;
}

Rejections::Handler& PoolCore::handlerFor(WhenFull whenFull) noexcept {
  switch (whenFull) {
    case WhenFull::refuse:
      return rejections_[Rejections::Kind::none];
    case WhenFull::wait:
    case WhenFull::child:
      return rejections_[Rejections::Kind::block];
    case WhenFull::overfill:
      return rejections_[Rejections::Kind::discard];
    case WhenFull::hop:
      // Running the stage would hold up the timers as much as waiting would.
      if (handler_->kind == Rejections::Kind::callerRuns && isSchedulerThread())
        return rejections_[Rejections::Kind::block];
      return *handler_;
    default:
      return *handler_;
  }
}

bool PoolCore::goesAboveCapacity(const Wait& wait,
                                 const Rejections::Handler& handler) const noexcept {
  if (isFollowUp(wait.whenFull) || wait.mustNotWait) return true;
  if (wait.whenFull != WhenFull::hop || handler.kind != Rejections::Kind::block) return false;
  if (Inside::anyIsStopped(Inside::innermost())) return true;  // so that its pool can terminate
  // Other submitters keep a blocking pool full, so a hop that cannot wait would nearly always be
  // lost if it had no room of its own.
  const bool cannotWait = Inside::depthIn(*this) > 0 || isSchedulerThread();
  return cannotWait && queued() < 2 * std::int64_t{limits_.capacity} + workers_.size();
}

std::optional<Rejection::Cause> PoolCore::awaitRoom(Guard& guard, Wait& wait) {
  if (Inside::depthIn(*this) > 0) return Rejection::Cause::ownWorker;
  if (wait.whenFull == WhenFull::hop && isSchedulerThread())
    return Rejection::Cause::schedulerThread;
  const FutureCore* const future = wait.future();
  const Deadline wantedUntil = future != nullptr ? future->deadline() : never;
  if (hasPassed(wantedUntil) || (future != nullptr && future->isRevoked()))
    return Rejection::Cause::unwanted;
  // From the start of the wait, so that a changed timeout reaches those who are waiting already.
  if (!wait.since) wait.since = std::chrono::steady_clock::now();
  const Deadline deadline =
      later(*wait.since, wait.whenFull == WhenFull::wait ? off : blockTimeout_);
  if (hasPassed(deadline)) return Rejection::Cause::blockTimedOut;
  awaitChange(guard, wait, std::min(deadline, wantedUntil));
  return std::nullopt;
}

void PoolCore::awaitChange(Guard& guard, Wait& wait, Deadline deadline) noexcept {
  if (!guard.holdsBoth()) {
    guard.lock();
    return;  // a task may have left since the decision, and told nobody
  }
  wait.mayHoldSignal = true;
  if (spinUntilSignalled(guard)) return;
  if (!Continuation::anyAreDeferred()) return sleepUntilSignalled(guard, wait, deadline);
  // They may be what makes room. In the line, they would hold up the submitters behind this one.
  guard.unlock();
  wait.mustNotWait = InlineRun::isAtDepthLimit() || !Continuation::resumeDeferred();
  guard.lock();
}

bool PoolCore::spinUntilSignalled(Guard& guard) noexcept {
  if (!blocked_.maySpin() || !submitterSpin_.worthTrying()) return false;
  const os::Nanos refillDelay = std::min(limits_.capacity * delayPerPlace, longestRefillDelay);
  blocked_.beginSpin();
  consumer_.roomWanted = true;
  guard.unlock();
  if (submitterSpin_.until([&] { return blocked_.spinnerIsSignalled(); })) pauseFor(refillDelay);
  guard.lock();
  blocked_.endSpin();
  consumer_.roomWanted = blocked_.count() > 0;
  return blocked_.spinnerIsSignalled();
}

void PoolCore::sleepUntilSignalled(Guard& guard, Wait& wait, Deadline deadline) noexcept {
  const bool awaitsThread = workers_.size() == 0;
  blocked_.add(wait.sleeper);
  consumer_.roomWanted = true;
  guard.unlock();
  if (awaitsThread) {
    os::futexWait(wait.sleeper.signal, 0, deadline);
  } else {
    Waiter::RoomWait room{*this, wait.sleeper.signal, wait.future(),
                          wait.whenFull == WhenFull::hop};
    Waiter::sleepForRoom(room, deadline);
    wait.mustNotWait = room.isDeadlocked;
  }
  guard.lock();
  blocked_.remove(wait.sleeper);
  consumer_.roomWanted = blocked_.count() > 0;
}

os::Futex* PoolCore::announceRoom() noexcept {
  consumer_.roomWanted = false;
  return blocked_.signalOne();
}

void PoolCore::offerRoom(Guard& guard) noexcept {
  if (!consumer_.roomWanted) return;
  if (os::Futex* const sleeper = announceRoom()) guard.wake(*sleeper);
}

void PoolCore::pokeSubmitters(Guard& guard) noexcept {
  blocked_.signalAll([&](os::Futex& sleeper) { guard.wake(sleeper); });
}

Rejection PoolCore::refusal(Rejection::Cause cause, Rejections::Handler& handler) const noexcept {
  return {.cause = cause,
          .handler = &handler,
          .threads = workers_.size(),
          .maximum = limits_.ceiling,
          .queued = queued(),
          .capacity = limits_.capacity};
}

void PoolCore::noteRejection(const Rejection& refusal, const TaskInfo& info) {
  refusal.handler->count.fetch_add(1, std::memory_order_relaxed);
  runner_.rejected(info);
}

}  // namespace livepool::detail
