// Snapshots of a pool. Each holds the locks only to copy, and does its sums afterwards.

#include <algorithm>

#include "pool/pool_core.h"

namespace livepool::detail {
namespace {

std::chrono::nanoseconds ageAt(os::Nanos now, os::Nanos start) {
  return std::chrono::nanoseconds(std::max<os::Nanos>(0, now - start));
}

}  // namespace

PoolStats PoolCore::statsLocked() const noexcept {
  const std::int64_t handed = handedOff();
  return {.state = state_,
          .poolSize = workers_.size(),
          .activeCount = static_cast<int>(active() + handed),
          .queueSize = static_cast<int>(queued() - handed),
          .largestPoolSize = workers_.largest(),
          .acceptedTaskCount = producer_.accepted,
          .completedTaskCount = consumer_.completed,
          .failedTaskCount = consumer_.failed,
          .droppedTaskCount = consumer_.left - consumer_.completed - active(),
          .rejectedTaskCount = rejections_.total()};
}

PoolStats PoolCore::stats() const {
  requireSameProcess();
  const Guard guard = lockBoth();
  return statsLocked();
}

PoolMetrics PoolCore::metrics() const {
  PoolMetrics metrics{.config = configStatus(),
                      .rejectedByHandler = rejections_.counts(),
                      .threadLimit = options_.threadLimit};
  std::vector<std::pair<std::shared_ptr<Worker>, os::Nanos>> timeInTasks;

  Guard guard = lockBoth();
  const os::Nanos now = runner_.now();
  metrics.stats = statsLocked();
  metrics.activeThreads = static_cast<int>(handedOff());
  metrics.blockedSubmitters = blocked_.count();
  metrics.threadsStarted = workers_.everStarted();
  metrics.runTimeouts = runTimeouts_;
  metrics.droppedByReason = consumer_.dropped;
  metrics.oldestQueuedAge = ageAt(now, oldestReady(now).value_or(now));
  addOwnMetrics(metrics);
  workers_.departed().addTo(metrics, now);
  timeInTasks.reserve(workers_.roster().size());
  for (const std::shared_ptr<Worker>& worker : workers_.roster()) {
    const auto age = ageAt(now, worker->running != nullptr ? worker->run.startedAt : now);
    metrics.activeThreads += worker->running != nullptr ? 1 : 0;
    metrics.longestRunningAge = std::max(metrics.longestRunningAge, age);
    timeInTasks.emplace_back(worker, worker->timeInEndedTasks + age.count());
  }
  guard.unlock();

  for (const auto& [worker, inTasks] : timeInTasks) {
    worker->recorder.addTo(metrics, now);
    threadTime_.sample(worker->time, worker->id, inTasks);
  }
  metrics.threadTime = threadTime_.total();
  return metrics;
}

std::vector<RunningTask> PoolCore::runningTasks() const {
  requireSameProcess();
  std::vector<RunningTask> running;
  {
    const std::lock_guard lock(consumer_.lock);
    const os::Nanos now = runner_.now();
    running.reserve(workers_.roster().size());
    for (const std::shared_ptr<Worker>& worker : workers_.roster()) {
      for (const Run* run = worker->running; run != nullptr; run = run->outer) {
        running.push_back({worker->id.number(), run->task.site, std::string(run->task.name),
                           ageAt(now, run->startedAt)});
      }
    }
  }
  std::ranges::sort(running, std::greater(), &RunningTask::age);
  return running;
}

TaskListing PoolCore::tasks() const {
  TaskListing listing{.running = runningTasks()};
  SiteCounter sites;
  countQueued(sites);
  listing.queued = sites.totals(runner_.now());
  return listing;
}

}  // namespace livepool::detail
