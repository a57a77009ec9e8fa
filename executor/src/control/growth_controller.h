#pragma once

#include <optional>
#include <string_view>

#include "diagnosis/work_totals.h"

namespace livepool::detail {

struct GrowthSample {
  /// Totals since the pool began.
  WorkTotals totals{};
  /// Ready tasks in the queue, and submitters that wait for room in it.
  int waiting = 0;
  /// The size in force, and its bounds.
  int size = 1;
  int least = 1;
  int most = 1;
  int cpus = 1;
  bool isQueueFull = false;
};

struct GrowthStep {
  int size = 1;
  /// Empty if the size stays.
  std::string_view reason{};
  double tasksPerSecond = 0;
};

/// Finds the size of an adaptive pool. Its steps are a pure function of the samples it was given.
///
/// Time spent blocked suggests that more threads would help, but waiting for a lock or for a full
/// database looks the same. So under a backlog every change of size is a trial, judged by the
/// throughput that follows. One that fails is undone, and trials then become rarer.
class GrowthController {
 public:
  GrowthStep step(const GrowthSample& sample);

 private:
  struct Trial {
    int fromSize = 0;
    int toSize = 0;
    double baseThroughput = 0;
  };

  bool lacksThreads(const GrowthSample& sample, const WorkTotals& tick) const;
  GrowthStep withoutBacklog(const GrowthSample& sample, const WorkTotals& tick);
  GrowthStep withBacklog(const GrowthSample& sample, const WorkTotals& window);
  GrowthStep judge(const GrowthSample& sample, const WorkTotals& window, Trial trial);
  GrowthStep tryLarger(const GrowthSample& sample, const WorkTotals& window);
  GrowthStep trySmaller(const GrowthSample& sample, const WorkTotals& window,
                        double baseThroughput);
  void backOff(double settledThroughput);

  std::optional<WorkTotals> lastTick_;
  /// Throughput is measured from here, until there are enough completions to trust it.
  WorkTotals windowStart_;
  std::optional<Trial> trial_;
  bool growNext_ = true;
  int windowsToHold_ = 0;
  int lastHold_ = 0;
  double settledThroughput_ = 0;
  int calmTicks_ = 0;
  bool hadWaiting_ = false;
};

}  // namespace livepool::detail
