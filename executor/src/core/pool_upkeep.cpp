// The housekeeper's chores: timeouts, reverts and adaptive growth.

#include "core/pool_core.h"

namespace livepool::detail {
namespace {

/// Keeps a timeout of nanoseconds from turning the housekeeper into a busy loop.
constexpr std::chrono::microseconds shortestSleep{200};
/// After a chore ran out of memory.
constexpr std::chrono::milliseconds retryDelay{100};

/// The time left until something that began at `start` is older than `timeout`.
Duration timeLeft(os::Nanos start, Duration timeout, os::Nanos now) {
  return timeout == off
             ? off
             : Duration(timeout - std::chrono::nanoseconds(std::max<os::Nanos>(0, now - start)));
}

}  // namespace

void PoolCore::startHousekeeper() {
  housekeeper_.start(os::threadName(name_, "-keeper"),
                     [core = shared_from_this()] { return core->doUpkeep(); });
}

Deadline PoolCore::doUpkeep() noexcept {
  Deadline next = deadlineAfter(retryDelay);
  runner_.errors().guard({}, [&] {
    const Deadline revert = config_.revertIfDue();
    Guard guard = lockBoth();
    if (hasPassed(drainDeadline_)) {
      drainDeadline_ = never;
      guard.unlock();
      stopAndDrop();
      guard.lock();
    }
    dropExpired(guard);
    Duration pause = std::min(stopOverdueTasks(guard), adaptSize(guard));
    const os::Nanos now = runner_.now();
    pause = std::min(pause, timeLeft(oldestReady(now).value_or(now),
                                     std::chrono::nanoseconds(queueTimeout_), now));

    // A pool that has done nothing since the last round needs no watching until it does.
    const std::int64_t activity = producer_.accepted + consumer_.completed;
    const bool quiet = std::exchange(activityAtLastUpkeep_, activity) == activity && isIdle();
    housekeeperDozes_ = quiet && pause != off;
    next = std::min({revert, drainDeadline_,
                     quiet ? never : deadlineAfter(std::max<Duration>(pause, shortestSleep))});
  });
  return next;
}

void PoolCore::dropExpired(Guard& guard) {
  // What has expired by now, so that a stream of submissions cannot keep the caller here.
  const os::Nanos now = runner_.now();
  while (const Place place = claimExpired(now)) drop(guard, place, DropReason::expired);
}

Duration PoolCore::stopOverdueTasks(Guard& guard) {
  const Duration timeout = runTimeout_;
  if (timeout == off) return off;
  const os::Nanos now = runner_.now();
  Duration pause = timeout;
  std::vector<std::shared_ptr<Worker>> overdue;
  for (const std::shared_ptr<Worker>& worker : workers_.roster()) {
    for (Run* run = worker->running; run != nullptr; run = run->outer) {
      if (run->timedOut) continue;
      const Duration left = timeLeft(run->startedAt, timeout, now);
      if (left > Duration{}) {
        pause = std::min(pause, left);
        continue;
      }
      overdue.push_back(worker);
      run->timedOut = true;
      ++runTimeouts_;
    }
  }
  if (overdue.empty()) return pause;
  guard.unlock();
  for (const std::shared_ptr<Worker>& worker : overdue)
    worker->stop.stopTasksStartedBy(now - timeout.count());
  guard.lock();
  return Duration{};  // stop callbacks may have taken any time
}

Duration PoolCore::adaptSize(Guard& guard) {
  if (!adaptiveRange_ || state_ > RunState::shutdown) return off;
  if (const Duration left = growth_.timeToNextStep(runner_.now()); left > Duration{}) return left;
  const int present = limits_.ceiling;
  guard.unlock();
  const int target = growth_.step(metrics(), present, runner_.now());
  guard.lock();
  if (adaptiveRange_ && target != present) {
    limits_.ceiling = std::clamp(target, adaptiveRange_->first, adaptiveRange_->second);
    if (hasSurplusWorker()) pokeWorkers(guard);
    offerRoom(guard);
    startWorkersForBacklog(guard);
  }
  return growth_.timeToNextStep(runner_.now());
}

}  // namespace livepool::detail
