#pragma once

#include <livepool/pool_collector.h>

#include <map>
#include <string>
#include <vector>

namespace livepool::test {

/// One scrape as Prometheus would read it. Fails the test if a series or a family comes twice,
/// which `promtool check metrics` does not notice.
struct Scrape {
  explicit Scrape(const PoolCollector& collector);

  /// The value of `series{name="pool",<labels>}`. Throws if there is none.
  double of(const std::string& pool, const std::string& series,
            const std::string& labels = "") const;

  std::string text;
  /// By the text before the value.
  std::map<std::string, double> samples;
  /// By family.
  std::map<std::string, std::string> types;
};

}  // namespace livepool::test
