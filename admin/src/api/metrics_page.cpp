#include "api/metrics_page.h"

#include <livepool/log.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <iterator>

#include "http/problem.h"
#include "text/spelling.h"

namespace livepool::admin {
namespace {

using prometheus::MetricFamily;

/// Prometheus drops the whole scrape for one label that is not UTF-8, or a family given twice, and
/// the serializer checks for neither.
void merge(std::vector<MetricFamily>& families, MetricFamily family) {
  family.help = printable(family.help);
  for (auto& metric : family.metric) {
    for (auto& label : metric.label) label.value = printable(label.value);
  }
  const auto same = std::ranges::find(families, family.name, &MetricFamily::name);
  if (same == families.end()) {
    families.push_back(std::move(family));
  } else if (same->type == family.type) {
    std::ranges::move(family.metric, std::back_inserter(same->metric));
  } else {
    throw Problem(500, "two collectables give " + inQuotes(family.name) + " different types");
  }
}

MetricFamily lateCollectables(int count) {
  MetricFamily family{"executor_late_collectables",
                      "The program's collectables whose series here are old or left out.",
                      prometheus::MetricType::Gauge,
                      {}};
  family.metric.emplace_back().gauge.value = count;
  return family;
}

}  // namespace

MetricsPage::MetricsPage(const Registry& registry, const AdminApiOptions& options,
                         CollectionLimits limits)
    : pools_(registry, options.constantLabels) {
  for (const auto& collectable : options.collectables) {
    if (!collectable) throw std::invalid_argument("one of the admin server's collectables is null");
    others_.emplace_back(collectable, limits);
  }
}

HttpResponse MetricsPage::render() const {
  for (const auto& other : others_) other.start();
  auto families = pools_.Collect();
  int late = 0;
  for (const auto& other : others_) {
    auto figures = other.await();
    late += figures.late ? 1 : 0;
    for (auto& family : figures.families) merge(families, std::move(family));
  }
  if (!others_.empty()) merge(families, lateCollectables(late));
  return {.contentType = "text/plain; version=0.0.4; charset=utf-8",
          .body = prometheus::TextSerializer().Serialize(families)};
}

}  // namespace livepool::admin
