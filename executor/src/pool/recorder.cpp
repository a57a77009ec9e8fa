#include "pool/recorder.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace livepool {

std::int64_t Histogram::count() const {
  return std::accumulate(buckets.begin(), buckets.end(), std::int64_t{0});
}

namespace detail {

void TimingCell::findBucket(os::Nanos value) noexcept {
  const auto* const bound = std::ranges::lower_bound(histogramBounds, value);
  bucket_ = static_cast<std::size_t>(bound - histogramBounds.begin());
  bucketFloor_ = bucket_ == 0 ? -1 : bound[-1];
  bucketCeiling_ = bound == histogramBounds.end() ? std::numeric_limits<os::Nanos>::max() : *bound;
}

void TimingCell::raiseMax(os::Nanos value, std::int64_t window) noexcept {
  WindowMax& slot = maxima_[static_cast<std::size_t>(window % windowsKept)];
  const std::int64_t slotWindow = slot.window.load(std::memory_order_relaxed);
  if (window < slotWindow) return;
  if (window == slotWindow) value = std::max(value, slot.max.load(std::memory_order_relaxed));
  slot.max.store(value, std::memory_order_relaxed);
  slot.window.store(window, std::memory_order_release);
  window_ = window;
  windowMax_ = value;
}

void TimingCell::absorb(const TimingCell& other) noexcept {
  for (std::size_t i = 0; i < buckets_.size(); ++i) addAsOnlyWriter(buckets_[i], other.buckets_[i]);
  for (const WindowMax& slot : other.maxima_) {
    const std::int64_t window = slot.window;  // first, so that no old maximum is revived
    if (window >= 0) raiseMax(slot.max, window);
  }
}

void TimingCell::addTo(Histogram& histogram, os::Nanos now) const noexcept {
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    histogram.buckets[i] += buckets_[i].load(std::memory_order_relaxed);
  }
  for (const WindowMax& slot : maxima_) {
    if (slot.window.load(std::memory_order_acquire) <= windowOf(now) - windowsKept) continue;
    const std::chrono::nanoseconds max(slot.max.load(std::memory_order_relaxed));
    histogram.recentMax = std::max(histogram.recentMax, max);
  }
}

void Recorder::absorb(const Recorder& other) noexcept {
  queueWait_.absorb(other.queueWait_);
  runTime_.absorb(other.runTime_);
  absorbedWaitNanos_ += other.totalWaitNanos();
  absorbedRunNanos_ += other.totalRunNanos();
}

void Recorder::addTo(PoolMetrics& metrics, os::Nanos now) const noexcept {
  queueWait_.addTo(metrics.queueWait, now);
  runTime_.addTo(metrics.runTime, now);
  metrics.queueWait.sumSeconds = static_cast<double>(totalWaitNanos()) / 1e9;
  metrics.runTime.sumSeconds = static_cast<double>(totalRunNanos()) / 1e9;
}

}  // namespace detail
}  // namespace livepool
