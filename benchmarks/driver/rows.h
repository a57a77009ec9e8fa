#pragma once

#include <string>
#include <vector>

namespace bench {

/// One workload. In every unit, less is better.
struct Row {
  std::string title;
  /// "workload producers workers size", for the contestants.
  std::string request;
  std::string unit = "ns";
  /// Besides livepool.
  std::vector<std::string> peers{};
  /// A row that takes many seconds is measured once.
  bool once = false;
};

struct Target {
  /// The rows' titles. With several, the ratio is their geometric mean.
  std::vector<std::string> rows;
  /// The ratio is the best of these over livepool or, with none, `bound` over livepool.
  std::vector<std::string> peers;
  /// The least ratio that meets the target.
  double ratio = 1;
  double bound = 0;
};

struct Plan {
  std::vector<Row> rows;
  std::vector<Target> targets;
  /// The rows that the chart shows.
  std::vector<std::string> headline;
};

Plan makePlan();

}  // namespace bench
