#pragma once

#include <livepool/hooks.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <type_traits>

#include "base/clock.h"

namespace livepool::detail {

/// For a figure with one writer and any number of readers, which needs no atomic step.
template <class T>
void addAsOnlyWriter(std::atomic<T>& figure, std::type_identity_t<T> amount) noexcept {
  figure.store(figure.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

/// A histogram's buckets and its recent maximum, with one writer.
class TimingCell {
 public:
  void observe(os::Nanos value, os::Nanos now) noexcept {
    // Neighbouring tasks mostly fall in the same bucket.
    if (value <= bucketFloor_ || value > bucketCeiling_) [[unlikely]]
      findBucket(value);
    addAsOnlyWriter(buckets_[bucket_], 1);
    if (value > windowMax_ || windowOf(now) != window_) [[unlikely]]
      raiseMax(value, windowOf(now));
  }

  /// For the writer: adds the observations of another.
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

  void findBucket(os::Nanos value) noexcept;
  void raiseMax(os::Nanos value, std::int64_t window) noexcept;

  // The writer's own notes.
  std::size_t bucket_ = 0;
  os::Nanos bucketFloor_ = -1;
  os::Nanos bucketCeiling_ = histogramBounds.front();
  std::int64_t window_ = -1;
  os::Nanos windowMax_ = 0;

  std::array<std::atomic<std::int64_t>, histogramBounds.size() + 1> buckets_{};
  std::array<WindowMax, windowsKept> maxima_{};
};

/// The first hook of every task. Each worker has its own, and calls it directly.
class Recorder {
 public:
  void observeQueueWait(std::chrono::nanoseconds wait, os::Nanos now) noexcept {
    queueWait_.observe(wait.count(), now);
    addAsOnlyWriter(ownWaitNanos_, static_cast<double>(wait.count()));
  }
  void observeRunTime(std::chrono::nanoseconds time, os::Nanos now) noexcept {
    runTime_.observe(time.count(), now);
    extendLastRun(time);
  }
  /// It adds to the sum only.
  void extendLastRun(std::chrono::nanoseconds time) noexcept {
    addAsOnlyWriter(ownRunNanos_, time.count());
  }

  void absorb(const Recorder& other) noexcept;
  void addTo(PoolMetrics& metrics, os::Nanos now) const noexcept;

 private:
  __extension__ using Wide = __int128;

  Wide totalWaitNanos() const noexcept {
    return absorbedWaitNanos_ + static_cast<Wide>(ownWaitNanos_.load());
  }
  Wide totalRunNanos() const noexcept { return absorbedRunNanos_ + ownRunNanos_.load(); }

  TimingCell queueWait_;
  /// Not an integer: a long queue gathers centuries of waiting within days.
  std::atomic<double> ownWaitNanos_{0};
  TimingCell runTime_;
  /// One thread cannot overflow an integer, which saves a tenth of an empty task's time.
  std::atomic<os::Nanos> ownRunNanos_{0};
  // Exact, so that a sum does not fall by a rounding, which Prometheus would take for a reset.
  Wide absorbedWaitNanos_ = 0;
  Wide absorbedRunNanos_ = 0;
};

}  // namespace livepool::detail
