#include "control/adaptive_growth.h"

namespace livepool::detail {
namespace {

constexpr os::Nanos tick = 200'000'000;
constexpr std::size_t decisionsKept = 64;

}  // namespace

int AdaptiveGrowth::step(const PoolMetrics& metrics, int size, os::Nanos now) {
  nextStepAt_ = now + tick;
  const ResolvedConfig& config = metrics.config.config;
  // While the queue has room, a blocked submitter waits for a `KeyedExecutor`.
  const bool isFull = isQueueFull(metrics);
  const GrowthStep next = controller_.step(
      {.totals = WorkTotals::totalsOf(metrics, now),
       .waiting = readyTasks(metrics.stats) + (isFull ? metrics.blockedSubmitters : 0),
       .size = size,
       .least = std::max(1, config.corePoolSize),
       .most = config.maximumPoolSize,
       .cpus = usableCpus(),
       .isQueueFull = isFull});
  if (next.size != size) {
    const MutexLock lock(mutex_);
    decisions_.insert(decisions_.begin(), {std::chrono::system_clock::now(), size, next.size,
                                           next.tasksPerSecond, std::string(next.reason)});
    if (decisions_.size() > decisionsKept) decisions_.pop_back();
  }
  return next.size;
}

std::vector<GrowthDecision> AdaptiveGrowth::decisions() const {
  const MutexLock lock(mutex_);
  return decisions_;
}

}  // namespace livepool::detail
