#include <livepool/log.h>
#include <livepool/pool_collector.h>
#include <prometheus/check_names.h>

#include <algorithm>
#include <stdexcept>

#include "pool_series.h"

namespace livepool {
namespace {

using detail::Labels;
using detail::SampleWriter;
using prometheus::MetricFamily;

/// The serializer checks nothing, and Prometheus refuses a whole scrape for one bad label.
void checkLabelName(const std::string& name) {
  const std::string label = "constant label \"" + printable(name) + "\": ";
  if (std::ranges::contains(detail::takenLabelNames, name)) {
    throw std::invalid_argument(label + "the name is taken by the pools' own series");
  }
  // A label name follows the rule for metric names, less the colon. prometheus-cpp's own check for
  // labels has another signature in each of the versions that we support.
  if (!prometheus::CheckMetricName(name) || name.contains(':')) {
    throw std::invalid_argument(label +
                                "use letters, digits and _, and start with neither a digit nor __");
  }
}

Labels identity(const std::string& label, const std::string& value, const Labels& constant) {
  Labels labels{{label, value}};
  labels.insert(labels.end(), constant.begin(), constant.end());
  return labels;
}

std::vector<MetricFamily> collectPools(const Registry& registry, const Labels& constant) {
  const auto pools = registry.pools();
  const auto table = detail::poolSeries();
  std::vector<MetricFamily> families;
  families.reserve(table.size());
  for (const auto& series : table) {
    families.push_back({std::string(series.name), std::string(series.help), series.type, {}});
    families.back().metric.reserve(pools.size());
  }
  for (const auto& pool : pools) {
    const PoolMetrics snapshot = pool->metrics();
    const Labels labels = identity("name", pool->name(), constant);
    for (std::size_t i = 0; i < table.size(); ++i) {
      if (table[i].scheduledOnly && pool->kind() != PoolKind::scheduled) continue;
      SampleWriter writer(families[i], labels);
      table[i].write(snapshot, writer);
    }
  }
  return families;
}

void collectSources(const Registry& registry, const Labels& constant,
                    std::vector<MetricFamily>& families) {
  // Two sources may read two sections of one file. They are one series, which shows the worse.
  struct Health {
    bool ok = true;
    int unmatchedSections = 0;
  };
  std::map<std::string, Health> byLabel;
  for (const auto& source : registry.sources()) {
    Health& health = byLabel[printable(source->source)];
    health.ok = health.ok && source->ok;
    health.unmatchedSections += source->unmatchedSections;
  }

  MetricFamily ok{"executor_config_source_ok",
                  "0 while a config file or etcd key is bad, missing or out of reach.",
                  prometheus::MetricType::Gauge,
                  {}};
  MetricFamily unmatched{"executor_config_unmatched_sections",
                         "Sections of a config source that name no pool.",
                         prometheus::MetricType::Gauge,
                         {}};
  for (const auto& [source, health] : byLabel) {
    const Labels labels = identity("source", source, constant);
    SampleWriter(ok, labels).add(health.ok);
    SampleWriter(unmatched, labels).add(health.unmatchedSections);
  }
  families.push_back(std::move(ok));
  families.push_back(std::move(unmatched));
}

}  // namespace

PoolCollector::PoolCollector(const Registry& registry,
                             const std::map<std::string, std::string>& constantLabels)
    : registry_(registry) {
  for (const auto& [name, value] : constantLabels) {
    checkLabelName(name);
    constantLabels_.push_back({name, printable(value)});
  }
}

std::vector<MetricFamily> PoolCollector::Collect() const {
  auto families = collectPools(registry_, constantLabels_);
  collectSources(registry_, constantLabels_, families);
  std::erase_if(families, [](const MetricFamily& family) { return family.metric.empty(); });
  return families;
}

}  // namespace livepool
