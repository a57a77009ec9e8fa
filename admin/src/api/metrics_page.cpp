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

}  // namespace

MetricsPage::MetricsPage(const Registry& registry, const AdminApiOptions& options)
    : pools_(registry, options.constantLabels), others_(options.collectables) {
  if (std::ranges::count(others_, nullptr) > 0) {
    throw std::invalid_argument("one of the admin server's collectables is null");
  }
}

HttpResponse MetricsPage::render() const {
  auto families = pools_.Collect();
  for (const auto& collectable : others_) {
    for (auto& family : collectable->Collect()) merge(families, std::move(family));
  }
  return {.contentType = "text/plain; version=0.0.4; charset=utf-8",
          .body = prometheus::TextSerializer().Serialize(families)};
}

}  // namespace livepool::admin
