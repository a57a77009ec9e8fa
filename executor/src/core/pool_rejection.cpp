// What both kinds of pool do with a submission: decorating, waiting for room, and refusing.

#include "core/pool_core.h"
#include "sync/adaptive_spin.h"
#include "task/inside.h"
#include "task/wrapped_task.h"

namespace livepool::detail {
namespace {

constinit thread_local AdaptiveSpin submitterSpin;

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

std::optional<Refusal::Cause> PoolCore::awaitRoom(Guard& guard, std::optional<Deadline>& since,
                                                  Duration timeout) {
  if (Inside::depthIn(*this) > 0) return Refusal::Cause::ownWorker;
  // From the start of the wait, so that a changed timeout reaches those who are waiting already.
  if (!since) since = std::chrono::steady_clock::now();
  const Deadline deadline = later(*since, timeout);
  if (hasPassed(deadline)) return Refusal::Cause::blockTimedOut;
  awaitChange(guard, deadline);
  return std::nullopt;
}

void PoolCore::awaitChange(Guard& guard, Deadline deadline) noexcept {
  if (!guard.holdsBoth()) {
    guard.lock();
    return;  // a task may have left since the decision, and told nobody
  }
  ++blockedSubmitters_;
  consumer_.roomWanted = true;
  const std::uint32_t seen = room_.load(std::memory_order_relaxed);
  const auto changed = [&] { return room_.load(std::memory_order_relaxed) != seen; };
  if (blockedSubmitters_ == 1 && submitterSpin.worthTrying()) {
    const os::Nanos refillDelay = std::min(limits_.capacity * delayPerPlace, longestRefillDelay);
    guard.unlock();
    if (submitterSpin.until(changed)) pauseFor(refillDelay);
    guard.lock();
  }
  if (!changed()) {
    ++sleepingSubmitters_;
    guard.unlock();
    Continuation::resumeDeferred();
    os::futexWait(room_, seen, deadline);
    guard.lock();
    --sleepingSubmitters_;
  }
  consumer_.roomWanted = --blockedSubmitters_ > 0;
}

bool PoolCore::announceRoom() noexcept {
  consumer_.roomWanted = false;
  room_.fetch_add(1, std::memory_order_relaxed);
  return sleepingSubmitters_ > 0;
}

void PoolCore::offerRoom(Guard& guard) noexcept {
  if (consumer_.roomWanted && announceRoom()) guard.wake(room_);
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
