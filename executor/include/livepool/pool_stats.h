#pragma once

#include <livepool/config_change.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace livepool {

/// A pool's life. It only ever advances.
enum class RunState {
  running,     ///< Accepts tasks.
  shutdown,    ///< Accepts none, and runs those that are queued.
  stop,        ///< The queue was emptied, and running tasks were asked to stop.
  tidying,     ///< No task is left; the last thread is ending, then the `terminated` hooks run.
  terminated,  ///< Those hooks have returned.
};

inline constexpr std::array<std::string_view, 5> runStateNames{"running", "shutdown", "stop",
                                                               "tidying", "terminated"};

constexpr std::string_view toString(RunState state) {
  return runStateNames.at(static_cast<std::size_t>(state));
}

/// Why a task that was accepted never started.
enum class DropReason { cancelled, evicted, expired, shutdown };

inline constexpr std::array<std::string_view, 4> dropReasonNames{"cancelled", "evicted", "expired",
                                                                 "shutdown"};

constexpr std::string_view toString(DropReason reason) {
  return dropReasonNames.at(static_cast<std::size_t>(reason));
}

/// One consistent snapshot, in which
/// `acceptedTaskCount == queueSize + activeCount + completedTaskCount + droppedTaskCount`.
struct PoolStats {
  RunState state = RunState::running;
  int poolSize = 0;
  /// Tasks, not threads: a worker that runs the task it waits for has two.
  int activeCount = 0;
  int queueSize = 0;
  int largestPoolSize = 0;
  std::int64_t acceptedTaskCount = 0;
  /// Includes failed tasks. It may trail `Future::get` by a moment.
  std::int64_t completedTaskCount = 0;
  std::int64_t failedTaskCount = 0;
  /// Accepted but never started.
  std::int64_t droppedTaskCount = 0;
  /// Not accepted, whatever the handler then did.
  std::int64_t rejectedTaskCount = 0;
  /// The part of `queueSize` that waits behind a key. It needs no thread yet, and uses none of
  /// `queueCapacity`.
  int heldCount = 0;
};

/// Upper bounds, inclusive and in nanoseconds, of the buckets of both timing histograms.
inline constexpr std::array<std::int64_t, 21> histogramBounds{
    1'000,          10'000,         100'000,        250'000,       500'000,       1'000'000,
    2'500'000,      5'000'000,      10'000'000,     25'000'000,    50'000'000,    100'000'000,
    250'000'000,    500'000'000,    1'000'000'000,  2'500'000'000, 5'000'000'000, 10'000'000'000,
    30'000'000'000, 60'000'000'000, 300'000'000'000};

struct Histogram {
  /// Tasks in each bucket alone, not cumulative. The last is above every bound.
  std::array<std::int64_t, histogramBounds.size() + 1> buckets{};
  double sumSeconds = 0;
  /// The longest of the last two to three and a half minutes. Reading does not reset it.
  std::chrono::nanoseconds recentMax{};

  std::int64_t count() const;
};

/// Where workers' time inside tasks went, unfinished tasks and exited threads included.
struct ThreadTime {
  double cpuSeconds = 0;
  /// Ready to run, but waiting for a CPU.
  double runqueueSeconds = 0;
  double blockedSeconds = 0;
  /// The part of `blockedSeconds` that may have been a wait for a CPU, since the kernel did not
  /// say. Under gVisor that is all of it.
  double unsplitSeconds = 0;
};

/// Everything that a pool measures.
struct PoolMetrics {
  PoolStats stats{};
  ConfigStatus config{};
  int activeThreads = 0;
  int blockedSubmitters = 0;
  std::int64_t threadsStarted = 0;
  std::int64_t runTimeouts = 0;
  /// Indexed by `DropReason`.
  std::array<std::int64_t, dropReasonNames.size()> droppedByReason{};
  /// Every handler that the pool can use, and `none` for a failed `tryExecute`.
  std::vector<std::pair<std::string, std::int64_t>> rejectedByHandler{};
  Histogram runTime{};
  Histogram queueWait{};
  /// For a timer, the time since it fell due.
  std::chrono::nanoseconds oldestQueuedAge{};
  std::chrono::nanoseconds longestRunningAge{};
  ThreadTime threadTime{};
  /// Scheduled pools only.
  std::int64_t scheduledOnce = 0;
  std::int64_t scheduledRepetitively = 0;
  std::int64_t missedTicks = 0;
  /// `PoolOptions::threadLimit`.
  int threadLimit = 0;
  /// `queueCapacity` less the queued tasks that use it, and never negative. A task that has waited
  /// behind a key uses none, even once its key is free.
  int queueRemaining = 0;
};

/// "file:line".
std::string toString(const std::source_location& site);

struct RunningTask {
  /// The kernel's id, as `top -H` and `gdb` show it.
  int threadId = 0;
  std::source_location site{};
  /// As the submitter gave it: any bytes.
  std::string name{};
  std::chrono::nanoseconds age{};
};

/// The queued tasks that came from one call site.
struct QueuedTasks {
  std::source_location site{};
  std::int64_t count = 0;
  std::chrono::nanoseconds oldestAge{};
};

struct TaskListing {
  /// Oldest first.
  std::vector<RunningTask> running{};
  /// Most numerous first.
  std::vector<QueuedTasks> queued{};
};

/// One step of `Growth::adaptive`.
struct GrowthDecision {
  std::chrono::system_clock::time_point time{};
  int fromThreads = 0;
  int toThreads = 0;
  double tasksPerSecond = 0;
  std::string reason{};
};

}  // namespace livepool
