#include "metrics/scrape.h"

#include <gtest/gtest.h>
#include <prometheus/text_serializer.h>

#include <sstream>

namespace livepool::test {

Scrape::Scrape(const PoolCollector& collector)
    : text(prometheus::TextSerializer().Serialize(collector.Collect())) {
  const std::string typeMark = "# TYPE ";
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::string head = line.substr(0, line.rfind(' '));
    const std::string tail = line.substr(head.size() + 1);
    if (line.starts_with(typeMark)) {
      EXPECT_TRUE(types.emplace(head.substr(typeMark.size()), tail).second) << "twice: " << line;
    } else if (!line.starts_with('#')) {
      EXPECT_TRUE(samples.emplace(head, std::stod(tail)).second) << "twice: " << line;
    }
  }
}

double Scrape::of(const std::string& pool, const std::string& series,
                  const std::string& labels) const {
  const std::string key =
      series + "{name=\"" + pool + "\"" + (labels.empty() ? "" : "," + labels) + "}";
  if (!samples.contains(key)) throw std::runtime_error("no series " + key + " in:\n" + text);
  return samples.at(key);
}

}  // namespace livepool::test
