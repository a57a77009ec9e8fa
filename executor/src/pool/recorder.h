#pragma once

#include <livepool/hooks.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "base/clock.h"

namespace livepool::detail {

/// A histogram with one writer and any number of readers, so an observation is a few plain stores.
class TimingCell {
 public:
  void observe(os::Nanos value, os::Nanos now) noexcept {
    // Neighbouring tasks mostly fall in the same bucket.
    if (value <= bucketFloor_ || value > bucketCeiling_) [[unlikely]]
      findBucket(value);
    add(buckets_[bucket_], std::int64_t{1});
    addToSum(value);
    if (value > windowMax_ || windowOf(now) != window_) [[unlikely]]
      raiseMax(value, windowOf(now));
  }

  void addToSum(os::Nanos value) noexcept { add(sumNanos_, static_cast<double>(value)); }

  /// For the writer: takes over the observations of a cell that is no longer written.
  void absorb(const TimingCell& other) noexcept;
  void addTo(Histogram& histogram, os::Nanos now) const noexcept;

 private:
  /// The maximum is kept for each of the last few windows of 2^36 ns, or 69 s.
  static constexpr std::int64_t windowsKept = 3;
  static constexpr std::int64_t windowOf(os::Nanos time) noexcept { return time >> 36; }

  struct WindowMax {
    std::atomic<std::int64_t> window{-windowsKept};
    std::atomic<os::Nanos> max{0};
  };

  template <class T>
  static void add(std::atomic<T>& cell, T amount) noexcept {
    cell.store(cell.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
  }
  void findBucket(os::Nanos value) noexcept;
  void raiseMax(os::Nanos value, std::int64_t window) noexcept;

  // The writer's own notes.
  std::size_t bucket_ = 0;
  os::Nanos bucketFloor_ = -1;
  os::Nanos bucketCeiling_ = histogramBounds.front();
  std::int64_t window_ = -1;
  os::Nanos windowMax_ = 0;

  /// Not an integer: a long queue gathers centuries of waiting within days.
  std::atomic<double> sumNanos_{0};
  std::array<std::atomic<std::int64_t>, histogramBounds.size() + 1> buckets_{};
  std::array<WindowMax, windowsKept> maxima_{};
};

/// The first hook of every task. Each worker has its own, and calls it directly.
struct Recorder {
  void beforeExecute(const TaskInfo& task, os::Nanos now) noexcept {
    queueWait.observe(task.queueWait.count(), now);
  }
  void afterExecute(const TaskInfo& task, os::Nanos now) noexcept {
    runTime.observe(task.runTime.count(), now);
  }

  void absorb(const Recorder& other) noexcept {
    queueWait.absorb(other.queueWait);
    runTime.absorb(other.runTime);
  }
  void addTo(PoolMetrics& metrics, os::Nanos now) const noexcept {
    queueWait.addTo(metrics.queueWait, now);
    runTime.addTo(metrics.runTime, now);
  }

  TimingCell queueWait;
  TimingCell runTime;
};

}  // namespace livepool::detail
