#pragma once

#include <livepool/diagnosis.h>

#include "diagnosis/work_totals.h"

namespace livepool::detail {

/// How a pool behaved while all was well.
struct Baseline {
  double runSeconds = 0;
  double arrivalsPerSecond = 0;
};

/// Everything that a verdict rests on.
struct Observation {
  PoolKind kind = PoolKind::threadPool;
  int cpus = 1;
  /// The length of a full window, which `window` may not have reached yet.
  double fullWindowSeconds = 0;
  WorkTotals window{};
  /// Whether tasks were queued at every sample of the window.
  bool alwaysQueued = false;
  /// The sum of `voteForKeys` over the samples of the window.
  int leadOfKeys = 0;
  /// The most tasks that were held at a sample of the window.
  int mostHeld = 0;
  Baseline baseline{};
  PoolMetrics now{};
  std::vector<RunningTask> running{};
};

/// What the queued tasks wait for at this moment: 1 for their keys, -1 for threads, 0 for neither.
int voteForKeys(const Observation& seen);

bool hasBacklog(const Observation& seen);

/// A pure function. Whether the pool would take the suggested patch is for the caller to check.
Diagnosis judge(const Observation& seen);

}  // namespace livepool::detail
