// What both kinds of pool do with a submission: decorating, waiting for room, and refusing.

#include "core/pool_core.h"
#include "sync/adaptive_spin.h"
#include "task/inside.h"
#include "task/wrapped_task.h"

namespace livepool::detail {
namespace {

/// When room appears within a spin the tasks are tiny. Letting about half of them go first turns a
/// wait for each place into a wait for many.
constexpr os::Nanos delayPerPlace = 8;
constexpr os::Nanos longestRefillDelay = 8'000;

}  // namespace

void PoolCore::decorate(Task& task) {
  if (!options_.taskDecorator || TaskAccess::decorated(task)) return;
  if (auto around = options_.taskDecorator())
    TaskAccess::wrap<DecoratedTask>(task, std::move(around));
  TaskAccess::decorated(task) = true;
}

std::optional<Refusal::Cause> PoolCore::awaitRoom(Guard& guard, Wait& wait, Duration timeout) {
  if (Inside::depthIn(*this) > 0) return Refusal::Cause::ownWorker;
  // From the start of the wait, so that a changed timeout reaches those who are waiting already.
  if (!wait.since) wait.since = std::chrono::steady_clock::now();
  const Deadline deadline = later(*wait.since, timeout);
  if (hasPassed(deadline)) return Refusal::Cause::blockTimedOut;
  awaitChange(guard, wait, deadline);
  return std::nullopt;
}

void PoolCore::awaitChange(Guard& guard, Wait& wait, Deadline deadline) noexcept {
  if (!guard.holdsBoth()) {
    guard.lock();
    return;  // a task may have left since the decision, and told nobody
  }
  wait.mayHoldSignal = true;
  if (spinUntilSignalled(guard)) return;
  if (Continuation::anyAreDeferred()) {
    // They may be what makes room. In the line, they would hold up the submitters behind this one.
    guard.unlock();
    Continuation::resumeDeferred();
    guard.lock();
  } else {
    sleepUntilSignalled(guard, wait.sleeper, deadline);
  }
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

void PoolCore::sleepUntilSignalled(Guard& guard, BlockedSubmitters::Sleeper& sleeper,
                                   Deadline deadline) noexcept {
  blocked_.add(sleeper);
  consumer_.roomWanted = true;
  guard.unlock();
  os::futexWait(sleeper.signal, 0, deadline);
  guard.lock();
  blocked_.remove(sleeper);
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

Refusal PoolCore::refusal(Refusal::Cause cause, Rejections::Handler& handler) const noexcept {
  return {.cause = cause,
          .handler = &handler,
          .threads = workers_.size(),
          .maximum = limits_.ceiling,
          .queued = queued(),
          .capacity = limits_.capacity};
}

void PoolCore::noteRejection(const Refusal& refusal, const TaskInfo& info) {
  refusal.handler->count.fetch_add(1, std::memory_order_relaxed);
  runner_.rejected(info);
}

}  // namespace livepool::detail
