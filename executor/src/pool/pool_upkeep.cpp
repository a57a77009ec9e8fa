// The housekeeper's chores: timeouts, reverts, adaptive growth and termination.

#include "pool/pool_core.h"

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

void PoolCore::stopAt(Deadline deadline, std::string_view occasion) noexcept {
  Guard guard = lockBoth();
  stopAt_ = deadline;
  stopOccasion_ = occasion;
  guard.unlock();
  runner_.errors().guard({}, [&] { startHousekeeper(); });
  housekeeper_.wake();
}

Deadline PoolCore::doUpkeep() noexcept {
  Deadline next = deadlineAfter(retryDelay);
  runner_.errors().guard({}, [&] {
    Guard guard = lockBoth();
    terminateIfDue(guard);
    if (!doSlowChores(guard)) return;
    Duration pause = adaptSize(guard);
    pause = std::min(pause, timeToNextTimeout());

    // A pool that has done nothing since the last round needs no watching until it does.
    const std::int64_t activity = producer_.accepted + consumer_.completed;
    const bool quiet = std::exchange(activityAtLastUpkeep_, activity) == activity && isIdle();
    housekeeperDozes_ = quiet && pause != off;
    next = std::min({isReverting_ ? never : revertAt_, stopAt_, slowCloseAt_,
                     quiet ? never : deadlineAfter(std::max<Duration>(pause, shortestSleep))});
  });
  return next;
}

/// Does the chores that run the program's code, which may block for any time. Returns false if
/// another thread has taken over meanwhile.
bool PoolCore::doSlowChores(Guard& guard) {
  const auto covered = [&](auto chore) {
    guard.unlock();
    {
      const Housekeeper::Cover cover(housekeeper_);
      chore(cover);
    }
    guard.lock();
    return housekeeper_.isOnDuty();
  };
  if (hasPassed(stopAt_)) {
    stopAt_ = never;
    if (!covered([&, occasion = stopOccasion_](auto&) { stopAndDrop(occasion); })) return false;
  }
  if (hasPassed(slowCloseAt_) && !covered([&](auto&) {
        Guard own = lockBoth();
        logIfCloseIsSlow(own);
      })) {
    return false;
  }
  if (!isReverting_ && hasPassed(revertAt_)) {
    isReverting_ = true;
    if (!covered([&](auto&) { revert(); })) return false;
  }

  const os::Nanos now = runner_.now();
  while (const std::shared_ptr<Worker> worker = takeOverdueWorker(now)) {
    const os::Nanos startedBy = now - runTimeout_.count();
    if (!covered([&](auto&) { worker->stop.stopTasksStartedBy(startedBy); })) return false;
  }

  if (queueTimeout_ == off.count() || now - oldestReady(now).value_or(now) <= queueTimeout_)
    return true;
  return covered([&](const Housekeeper::Cover& cover) {
    // The last thread that there can be is kept for the other chores.
    if (cover.isLastThread()) return;
    Guard own = lockBoth();
    dropExpired(own, [&] { return housekeeper_.isOnDuty(); });
  });
}

// It may wait for another change's `validate`, and it calls the log.
void PoolCore::revert() {
  const ScopeExit always([&] {
    Guard guard = lockBoth();
    isReverting_ = false;
    if (!housekeeper_.isOnDuty()) guard.wake(housekeeper_.signal());
  });
  config_.revertIfDue();
}

void PoolCore::dropExpired(Guard& guard, const std::function<bool()>& goesOn) {
  // What has expired by now, so that a stream of submissions cannot keep the caller here.
  const os::Nanos now = runner_.now();
  while (const Place place = claimExpired(now)) {
    drop(guard, place, DropReason::expired);
    if (goesOn && !goesOn()) return;
  }
}

std::shared_ptr<Worker> PoolCore::takeOverdueWorker(os::Nanos now) noexcept {
  if (runTimeout_ == off) return nullptr;
  for (const std::shared_ptr<Worker>& worker : workers_.roster()) {
    const std::int64_t before = runTimeouts_;
    for (Run* run = worker->running; run != nullptr; run = run->outer) {
      if (run->timedOut || timeLeft(run->startedAt, runTimeout_, now) > Duration{}) continue;
      run->timedOut = true;
      ++runTimeouts_;
    }
    if (runTimeouts_ != before) return worker;
  }
  return nullptr;
}

Duration PoolCore::timeToNextTimeout() const noexcept {
  const os::Nanos now = runner_.now();
  const Duration toExpiry =
      timeLeft(oldestReady(now).value_or(now), std::chrono::nanoseconds(queueTimeout_), now);
  if (runTimeout_ == off) return toExpiry;
  os::Nanos firstStart = now;
  for (const std::shared_ptr<Worker>& worker : workers_.roster()) {
    for (const Run* run = worker->running; run != nullptr; run = run->outer) {
      if (!run->timedOut) firstStart = std::min(firstStart, run->startedAt);
    }
  }
  return std::min(toExpiry, timeLeft(firstStart, runTimeout_, now));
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
