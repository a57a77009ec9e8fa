#pragma once

// Snapshots of a pool. Each holds the locks only to copy, and does its sums afterwards.

#include <livepool/pool_stats.h>

#include <vector>

#include "pool/pool_core.h"

namespace livepool::detail {

PoolStats statsOf(PoolCore& pool);
/// All but the config.
PoolMetrics metricsOf(PoolCore& pool);
std::vector<RunningTask> runningTasksOf(PoolCore& pool);
TaskListing tasksOf(PoolCore& pool);

}  // namespace livepool::detail
