#pragma once

#include <livepool/duration.h>

#include <array>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace livepool {

/// A `queueCapacity` with no limit.
inline constexpr int unbounded = std::numeric_limits<int>::max();

/// What a pool does with a task that finds the threads and the queue full, or the pool shut down.
class RejectHandler {
 public:
  /// Throws `RejectedExecution`.
  static RejectHandler abort() { return named("abort"); }
  /// Runs the task on the submitter's thread or, once such runs nest deeply, queues it above
  /// capacity. After shutdown it drops it and tells `onError`.
  static RejectHandler callerRuns() { return named("callerRuns"); }
  /// Drops the task.
  static RejectHandler discard() { return named("discard"); }
  /// Evicts the oldest queued task of the lowest priority, never one above the newcomer's, nor
  /// follow-up work. With nothing to evict it drops the newcomer.
  static RejectHandler discardOldest() { return named("discardOldest"); }
  /// Waits for room, up to `blockTimeout`, then throws. The pool's own workers throw at once.
  static RejectHandler block() { return named("block"); }
  /// One of `PoolOptions::rejectHandlers`.
  static RejectHandler named(std::string name) { return RejectHandler(std::move(name)); }

  const std::string& name() const noexcept { return name_; }
  bool operator==(const RejectHandler&) const = default;

 private:
  explicit RejectHandler(std::string name) : name_(std::move(name)) {}
  std::string name_;
};

inline constexpr std::array<std::string_view, 5> builtInRejectHandlers{
    "abort", "callerRuns", "discard", "discardOldest", "block"};

/// When a pool adds threads above its core size.
enum class Growth {
  queueFirst,    ///< Once the queue is full, as the JDK does.
  threadsFirst,  ///< Whenever no thread is free; it queues only at the maximum.
  adaptive,      ///< For as long as more threads raise throughput.
};

inline constexpr std::array<std::string_view, 3> growthNames{"queueFirst", "threadsFirst",
                                                             "adaptive"};

constexpr std::string_view toString(Growth growth) {
  return growthNames.at(static_cast<std::size_t>(growth));
}

/// A pool's live settings. An unset field means the default in a constructor, and unchanged in
/// `reconfigure`. `configFields()` describes each.
struct PoolConfig {
  std::optional<int> corePoolSize{};
  std::optional<int> maximumPoolSize{};
  std::optional<Duration> keepAlive{};
  std::optional<int> queueCapacity{};
  std::optional<RejectHandler> rejectHandler{};
  std::optional<bool> allowCoreThreadTimeOut{};
  std::optional<Growth> growth{};
  std::optional<Duration> blockTimeout{};
  std::optional<Duration> queueTimeout{};
  std::optional<Duration> runTimeout{};
  std::optional<Duration> drainTimeout{};
  std::optional<std::string> threadNamePrefix{};

  bool operator==(const PoolConfig&) const = default;
};

/// The settings in force: `PoolConfig` with every field filled in.
struct ResolvedConfig {
  int corePoolSize = 1;
  int maximumPoolSize = 1;
  Duration keepAlive = std::chrono::seconds(60);
  int queueCapacity = 1024;
  RejectHandler rejectHandler = RejectHandler::abort();
  bool allowCoreThreadTimeOut = false;
  Growth growth = Growth::queueFirst;
  Duration blockTimeout = off;
  Duration queueTimeout = off;
  Duration runTimeout = off;
  Duration drainTimeout = off;
  std::string threadNamePrefix{};

  bool operator==(const ResolvedConfig&) const = default;
};

/// The CPUs that this process may really use, whichever thread asks: the smaller of its main
/// thread's affinity and its cgroup quota (version 1 or 2, rounded up), and at least 1.
int usableCpus();

}  // namespace livepool
