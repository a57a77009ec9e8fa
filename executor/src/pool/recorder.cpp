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
  slot.window.store(window, std::memory_order_release);  // so `addTo` never revives an old maximum
  window_ = window;
  windowMax_ = value;
}

void TimingCell::absorb(const TimingCell& other) noexcept {
  for (std::size_t i = 0; i < buckets_.size(); ++i) addAsOnlyWriter(buckets_[i], other.buckets_[i]);
  for (const WindowMax& slot : other.maxima_) {
    if (slot.window >= 0) raiseMax(slot.max, slot.window);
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
  addAsOnlyWriter(waitNanos_, other.waitNanos_);
  absorbedRunNanos_ += static_cast<double>(other.ownRunNanos_);
}

void Recorder::addTo(PoolMetrics& metrics, os::Nanos now) const noexcept {
  queueWait_.addTo(metrics.queueWait, now);
  runTime_.addTo(metrics.runTime, now);
  metrics.queueWait.sumSeconds += waitNanos_ / 1e9;
  metrics.runTime.sumSeconds += (static_cast<double>(ownRunNanos_) + absorbedRunNanos_) / 1e9;
}

}  // namespace detail
}  // namespace livepool
