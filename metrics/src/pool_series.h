#pragma once

#include <livepool/pool_stats.h>
#include <prometheus/metric_type.h>

#include <array>
#include <span>
#include <string_view>

#include "sample_writer.h"

namespace livepool::detail {

/// One metric family, and how to read its samples from a pool's snapshot.
struct PoolSeries {
  std::string_view name;
  prometheus::MetricType type;
  std::string_view help;
  void (*write)(const PoolMetrics&, SampleWriter&);
  bool scheduledOnly = false;
};

std::span<const PoolSeries> poolSeries();

/// The labels that livepool's series use, and the two that Prometheus keeps for itself.
inline constexpr std::array<std::string_view, 10> takenLabelNames{
    "name", "handler", "reason", "reject_handler", "growth", "state",
    "mode", "source",  "le",     "quantile"};

}  // namespace livepool::detail
