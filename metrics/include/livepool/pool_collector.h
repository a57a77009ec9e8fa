#pragma once

#include <livepool/registry.h>
#include <prometheus/client_metric.h>
#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <map>
#include <string>
#include <vector>

namespace livepool {

/// The series of a registry's pools and config sources, for a program that has its own exposer.
/// It keeps no figures: each scrape takes one snapshot of each pool that exists at that moment.
class PoolCollector final : public prometheus::Collectable {
 public:
  /// `constantLabels` go on every series. Throws `std::invalid_argument` for a label name that
  /// Prometheus would refuse, or that one of the series has already.
  explicit PoolCollector(const Registry& registry,
                         const std::map<std::string, std::string>& constantLabels = {});

  /// Safe from any thread, whatever the pools are doing. Waits for no task.
  std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  Registry registry_;
  std::vector<prometheus::ClientMetric::Label> constantLabels_;
};

}  // namespace livepool
