#include "control/snapshots.h"

#include <algorithm>

#include "pool/timer_policy.h"
#include "task/site_counter.h"

namespace livepool::detail {
namespace {

PoolStats statsOf(PoolCore& pool, const BothLocks& both) noexcept {
  PoolStats stats = pool.counts.stats(both);
  const auto handedOff = static_cast<int>(pool.workers.handedOff(both));
  stats.activeCount += handedOff;
  stats.queueSize -= handedOff;
  stats.state = pool.lifecycle.state();
  stats.poolSize = pool.workers.size();
  stats.largestPoolSize = pool.workers.largest(both);
  stats.rejectedTaskCount = pool.admission.handlers().total();
  return stats;
}

}  // namespace

PoolStats statsOf(PoolCore& pool) {
  pool.requireSameProcess();
  return statsOf(pool, BothLocks(pool.context.locks));
}

PoolMetrics metricsOf(PoolCore& pool) {
  pool.requireSameProcess();
  PoolMetrics metrics{.rejectedByHandler = pool.admission.handlers().counts(),
                      .threadLimit = pool.context.options.threadLimit};
  std::vector<std::pair<std::shared_ptr<Worker>, os::Nanos>> timeInTasks;

  BothLocks both(pool.context.locks);
  const os::Nanos now = pool.context.now();
  metrics.stats = statsOf(pool, both);
  metrics.activeThreads = static_cast<int>(pool.workers.handedOff(both));
  TimerPolicy* const timers = pool.context.timers;
  const std::int64_t used = pool.counts.inQueue(both) - pool.counts.onceHeld(both) +
                            (timers != nullptr ? timers->runningPeriodic(both) : 0);
  metrics.queueRemaining = static_cast<int>(
      std::max<std::int64_t>(0, pool.context.settings(both).limits.capacity - used));
  metrics.blockedSubmitters = pool.admission.blocked(both);
  metrics.threadsStarted = pool.workers.everStarted(both);
  metrics.droppedByReason = pool.counts.droppedByReason(both);
  metrics.runTimeouts = pool.counts.runTimeouts(both);
  metrics.oldestQueuedAge = os::elapsed(pool.context.queue.oldestReady(now).value_or(now), now);
  if (timers != nullptr) timers->addTo(both, metrics);
  Recorder total;
  total.absorb(pool.workers.departed(both));
  timeInTasks.reserve(pool.workers.roster(both).size());
  for (const std::shared_ptr<Worker>& worker : pool.workers.roster(both)) {
    const auto age = os::elapsed(worker->running != nullptr ? worker->run.startedAt : now, now);
    metrics.activeThreads += worker->running != nullptr ? 1 : 0;
    metrics.longestRunningAge = std::max(metrics.longestRunningAge, age);
    timeInTasks.emplace_back(worker, worker->timeInEndedTasks + age.count());
  }
  std::move(both).end();

  for (const auto& [worker, inTasks] : timeInTasks) {
    total.absorb(worker->recorder);
    pool.threads.timeMeter().sample(worker->time, worker->id, inTasks);
  }
  total.addTo(metrics, now);
  pool.holders.forEach([&](TaskHolder& holder) { holder.addTo(metrics, now); });
  metrics.threadTime = pool.threads.timeMeter().total();
  return metrics;
}

std::vector<RunningTask> runningTasksOf(PoolCore& pool) {
  pool.requireSameProcess();
  std::vector<RunningTask> running;
  {
    const WorkerLock lock(pool.context.locks);
    const os::Nanos now = pool.context.now();
    running.reserve(pool.workers.roster(lock).size());
    for (const std::shared_ptr<Worker>& worker : pool.workers.roster(lock)) {
      for (const Run* run = worker->running; run != nullptr; run = run->outer) {
        running.push_back({worker->id.number(), run->task.site, std::string(run->task.name),
                           os::elapsed(run->startedAt, now)});
      }
    }
  }
  std::ranges::sort(running, std::greater(), &RunningTask::age);
  return running;
}

TaskListing tasksOf(PoolCore& pool) {
  TaskListing tasks{.running = runningTasksOf(pool)};
  SiteCounter sites;
  std::optional<BothLocks> both;
  Listing listing([&](Listing::Slice slice) {
    const Unlocked unlocked(*both);
    sites.add(slice);
  });
  both.emplace(pool.context.locks);
  pool.context.queue.list(listing, pool.context.now());
  both.reset();
  pool.holders.forEach([&](TaskHolder& holder) { holder.list(sites); });
  tasks.queued = sites.totals(pool.context.now());
  return tasks;
}

}  // namespace livepool::detail
