#pragma once

#include <livepool/pool_stats.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "base/clock.h"

namespace livepool::detail {

/// The queued tasks that wait only for a thread, and use the queue's capacity.
inline int readyTasks(const PoolStats& stats) { return stats.queueSize - stats.heldCount; }

inline bool isQueueFull(const PoolMetrics& metrics) {
  return readyTasks(metrics.stats) >= metrics.config.config.queueCapacity;
}

/// What a pool did over some time. As totals since it began, two can be subtracted.
struct WorkTotals {
  static WorkTotals totalsOf(const PoolMetrics& metrics, os::Nanos now) {
    const PoolStats& stats = metrics.stats;
    return {.seconds = static_cast<double>(now) / 1e9,
            .arrivals = static_cast<double>(stats.acceptedTaskCount + stats.rejectedTaskCount),
            .completions = static_cast<double>(metrics.runTime.count()),
            .starts = static_cast<double>(metrics.queueWait.count()),
            .rejections = static_cast<double>(stats.rejectedTaskCount),
            .shed = static_cast<double>(
                metrics.droppedByReason[std::to_underlying(DropReason::evicted)] +
                metrics.droppedByReason[std::to_underlying(DropReason::expired)]),
            .runSeconds = metrics.runTime.sumSeconds,
            .waitSeconds = metrics.queueWait.sumSeconds,
            .time = metrics.threadTime,
            .held = static_cast<double>(stats.heldCount)};
  }

  WorkTotals since(const WorkTotals& earlier) const {
    return {seconds - earlier.seconds,
            arrivals - earlier.arrivals,
            completions - earlier.completions,
            starts - earlier.starts,
            rejections - earlier.rejections,
            shed - earlier.shed,
            runSeconds - earlier.runSeconds,
            waitSeconds - earlier.waitSeconds,
            {time.cpuSeconds - earlier.time.cpuSeconds,
             time.runqueueSeconds - earlier.time.runqueueSeconds,
             time.blockedSeconds - earlier.time.blockedSeconds,
             time.unsplitSeconds - earlier.time.unsplitSeconds},
            held - earlier.held};
  }

  static double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

  double perSecond(double count) const { return ratio(count, seconds); }
  double meanRunSeconds() const { return ratio(runSeconds, completions); }
  double secondsInTasks() const {
    return time.cpuSeconds + time.runqueueSeconds + time.blockedSeconds;
  }
  double busyThreads() const { return perSecond(secondsInTasks()); }
  bool turnedWorkAway() const { return rejections + shed > 0; }

  /// How many threads of this kind of work would keep `cpus` busy. More would only wait for one.
  double threadsToFill(int cpus) const {
    if (time.cpuSeconds <= 0) return std::numeric_limits<int>::max();
    return std::min<double>(cpus * (time.cpuSeconds + time.blockedSeconds) / time.cpuSeconds,
                            std::numeric_limits<int>::max());
  }

  /// Whether the kernel told blocking from waiting for a CPU, for most of the time off a CPU.
  bool isSplitKnown() const {
    return 2 * time.unsplitSeconds <= time.runqueueSeconds + time.blockedSeconds;
  }
  /// Whether the time that counts as blocked may well be a wait for a CPU. Threads that only
  /// compute are taken to get at least a quarter of the CPUs that they could use.
  bool mayLackCpus(int cpus) const {
    return !isSplitKnown() &&
           4 * perSecond(time.cpuSeconds) >= std::min<double>(cpus, busyThreads());
  }

  double seconds = 0;
  double arrivals = 0;
  double completions = 0;
  double starts = 0;
  double rejections = 0;
  /// Evicted or expired.
  double shed = 0;
  double runSeconds = 0;
  double waitSeconds = 0;
  ThreadTime time{};
  /// Tasks that began to wait behind a key, less those that ceased to.
  double held = 0;
};

}  // namespace livepool::detail
