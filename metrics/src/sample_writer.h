#pragma once

#include <livepool/pool_stats.h>
#include <prometheus/metric_family.h>

#include <chrono>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace livepool::detail {

using Labels = std::vector<prometheus::ClientMetric::Label>;

/// Appends samples to a family, each with the labels that say whose it is.
class SampleWriter {
 public:
  using OwnLabels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  SampleWriter(prometheus::MetricFamily& family, const Labels& identity)
      : family_(family), identity_(identity) {}

  void add(double value, OwnLabels labels = {}) {
    auto& sample = append(labels);
    const bool isCounter = family_.type == prometheus::MetricType::Counter;
    (isCounter ? sample.counter.value : sample.gauge.value) = value;
  }

  void add(std::integral auto count, OwnLabels labels = {}) {
    add(static_cast<double>(count), labels);
  }

  void add(std::chrono::nanoseconds duration) { add(seconds(duration.count())); }

  void add(const Histogram& histogram) {
    auto& out = append({}).histogram;
    out.sample_sum = histogram.sumSeconds;
    out.bucket.reserve(histogram.buckets.size());
    for (std::size_t i = 0; i < histogram.buckets.size(); ++i) {
      out.sample_count += static_cast<std::uint64_t>(histogram.buckets[i]);
      out.bucket.push_back({out.sample_count, i < histogramBounds.size()
                                                  ? seconds(histogramBounds[i])
                                                  : std::numeric_limits<double>::infinity()});
    }
  }

 private:
  /// Dividing gives the double nearest to the decimal, so that a bound prints as `0.0025`.
  static double seconds(std::int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

  prometheus::ClientMetric& append(OwnLabels labels) {
    auto& sample = family_.metric.emplace_back();
    sample.label.reserve(identity_.size() + labels.size());
    sample.label.assign(identity_.begin(), identity_.end());
    for (const auto& [name, value] : labels) {
      sample.label.push_back({std::string(name), std::string(value)});
    }
    return sample;
  }

  prometheus::MetricFamily& family_;
  const Labels& identity_;
};

}  // namespace livepool::detail
