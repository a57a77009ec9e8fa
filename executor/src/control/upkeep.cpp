#include "control/upkeep.h"

#include "control/snapshots.h"
#include "pool/shutdown.h"

namespace livepool::detail {
namespace {

/// Keeps a timeout of nanoseconds from turning the housekeeper into a busy loop.
constexpr std::chrono::microseconds shortestSleep{200};
/// The pause after a chore has run out of memory.
constexpr std::chrono::milliseconds retryDelay{100};
constexpr std::chrono::seconds slowClose{10};

/// The time left until something that began at `start` is older than `timeout`.
Duration timeLeft(os::Nanos start, Duration timeout, os::Nanos now) {
  return timeout == off ? off : Duration(timeout - os::elapsed(start, now));
}

}  // namespace

int Upkeep::adopt(BothLocks& both, const ConfigLayers& layers) noexcept {
  const ResolvedConfig& config = layers.inForce;
  revertAt_ = layers.revertDeadline;
  pool_.upkeep.wake(both);
  if (config.growth != Growth::adaptive) {
    adaptiveRange_.reset();
    return config.maximumPoolSize;
  }
  const int present = adaptiveRange_ ? pool_.context.settings(both).limits.ceiling
                                     : pool_.workers.sizeWithStarting(both);
  adaptiveRange_ = {std::max(1, config.corePoolSize), config.maximumPoolSize};
  return std::clamp(present, adaptiveRange_->first, adaptiveRange_->second);
}

void Upkeep::stopAt(Deadline deadline, std::string_view occasion) noexcept {
  {
    const BothLocks both(pool_.context.locks);
    stopAt_ = deadline;
    stopOccasion_ = occasion;
  }
  pool_.context.errors().guard({}, [&] { pool_.upkeep.start(); });
  pool_.upkeep.housekeeper().wake();
}

void Upkeep::setClosing(BothLocks& /*both*/, bool isClosing) noexcept {
  slowCloseAt_ = isClosing ? deadlineAfter(slowClose) : never;
}

Deadline Upkeep::logIfCloseIsSlow(BothLocks& both) noexcept {
  if (!hasPassed(slowCloseAt_)) return slowCloseAt_;
  slowCloseAt_ = never;
  const Unlocked unlocked(both);
  ErrorSink& errors = pool_.context.errors();
  errors.guard({}, [&] { errors.log(describeSlowClose(slowClose, tasksOf(pool_))); });
  return never;
}

Deadline Upkeep::doChores() noexcept {
  Deadline next = deadlineAfter(retryDelay);
  pool_.context.errors().guard({}, [&] {
    BothLocks both(pool_.context.locks);
    pool_.lifecycle.finishTerminationIfDue(both);
    if (!doSlowChores(both)) return;
    Duration pause = adaptSize(both);
    pause = std::min(pause, timeToNextTimeout(both));

    // A pool that has done nothing since the last round needs no watching until it does.
    const std::int64_t progress = pool_.counts.accepted(both) + pool_.counts.completed(both);
    const bool isQuiet =
        std::exchange(progressSeen_, progress) == progress && pool_.lifecycle.isIdle(both);
    pool_.upkeep.setDozing(both, isQuiet && pause != off);
    next = std::min({isReverting_ ? never : revertAt_, stopAt_, slowCloseAt_,
                     isQuiet ? never : deadlineAfter(std::max<Duration>(pause, shortestSleep))});
  });
  return next;
}

/// Does the chores that run the program's code, which may block for any time. Returns false if
/// another thread has taken over meanwhile.
bool Upkeep::doSlowChores(BothLocks& both) {
  Housekeeper& housekeeper = pool_.upkeep.housekeeper();
  const auto withStandby = [&](auto chore) {
    {
      const Unlocked unlocked(both);
      const Housekeeper::Cover cover(housekeeper);
      chore(cover);
    }
    return housekeeper.isOnDuty();
  };
  if (hasPassed(stopAt_)) {
    stopAt_ = never;
    if (!withStandby([&, occasion = stopOccasion_](auto&) { stopAndDrop(pool_, occasion); }))
      return false;
  }
  if (hasPassed(slowCloseAt_) && !withStandby([&](auto&) {
        BothLocks own(pool_.context.locks);
        logIfCloseIsSlow(own);
      })) {
    return false;
  }
  if (!isReverting_ && hasPassed(revertAt_)) {
    isReverting_ = true;
    if (!withStandby([&](auto&) { revert(); })) return false;
  }

  const os::Nanos now = pool_.context.now();
  while (const std::shared_ptr<Worker> worker = takeOverdueWorker(both, now)) {
    const os::Nanos startedBy = now - pool_.context.settings(both).runTimeout.count();
    if (!withStandby([&](auto&) { worker->stop.stopTasksStartedBy(startedBy); })) return false;
  }

  if (pool_.context.queue.oldestReady(now).value_or(now) >=
      pool_.context.settings(both).expiredBefore(now))
    return true;
  return withStandby([&](const Housekeeper::Cover& cover) {
    // The last thread that there can be is kept for the other chores.
    if (cover.isLastThread()) return;
    BothLocks own(pool_.context.locks);
    pool_.dropper.dropExpired(own, [&] { return housekeeper.isOnDuty(); });
  });
}

// It may wait for another change's `validate`, and it calls the log.
void Upkeep::revert() {
  const ScopeExit always([&] {
    BothLocks both(pool_.context.locks);
    isReverting_ = false;
    if (!pool_.upkeep.housekeeper().isOnDuty()) pool_.upkeep.wake(both);
  });
  config_.revertIfDue();
}

/// A worker with a run that has just passed `runTimeout`, now marked as timed out; or null.
std::shared_ptr<Worker> Upkeep::takeOverdueWorker(BothLocks& both, os::Nanos now) noexcept {
  const Duration timeout = pool_.context.settings(both).runTimeout;
  if (timeout == off) return nullptr;
  for (const std::shared_ptr<Worker>& worker : pool_.workers.roster(both)) {
    bool isOverdue = false;
    for (Run* run = worker->running; run != nullptr; run = run->outer) {
      if (run->timedOut || timeLeft(run->startedAt, timeout, now) > Duration{}) continue;
      run->timedOut = isOverdue = true;
      pool_.counts.countRunTimeout(both);
    }
    if (isOverdue) return worker;
  }
  return nullptr;
}

Duration Upkeep::timeToNextTimeout(const BothLocks& both) const noexcept {
  const Settings& settings = pool_.context.settings(both);
  const os::Nanos now = pool_.context.now();
  const Duration toExpiry =
      timeLeft(pool_.context.queue.oldestReady(now).value_or(now), settings.queueTimeout, now);
  if (settings.runTimeout == off) return toExpiry;
  os::Nanos firstStart = now;
  for (const std::shared_ptr<Worker>& worker : pool_.workers.roster(both)) {
    for (const Run* run = worker->running; run != nullptr; run = run->outer) {
      if (!run->timedOut) firstStart = std::min(firstStart, run->startedAt);
    }
  }
  return std::min(toExpiry, timeLeft(firstStart, settings.runTimeout, now));
}

Duration Upkeep::adaptSize(BothLocks& both) {
  if (!adaptiveRange_ || pool_.lifecycle.state() > RunState::shutdown) return off;
  if (const Duration left = growth_.timeToNextStep(pool_.context.now()); left > Duration{})
    return left;
  const int present = pool_.context.settings(both).limits.ceiling;
  int target = present;
  {
    const Unlocked unlocked(both);
    PoolMetrics metrics = metricsOf(pool_);
    metrics.config = config_.status();
    target = growth_.step(metrics, present, pool_.context.now());
  }
  if (adaptiveRange_ && target != present) {
    pool_.context.settings.edit(both).limits.ceiling =
        std::clamp(target, adaptiveRange_->first, adaptiveRange_->second);
    if (pool_.workers.hasSurplus(both)) pool_.workers.wakeAll(both);
    pool_.admission.offerRoom(both);
    pool_.threads.startForBacklog(both);
  }
  return growth_.timeToNextStep(pool_.context.now());
}

}  // namespace livepool::detail
