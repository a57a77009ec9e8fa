#pragma once

#include <vector>

#include "base/mutex.h"
#include "control/growth_controller.h"

namespace livepool::detail {

/// Feeds one pool's `GrowthController` on a steady tick, and remembers what it decided.
class AdaptiveGrowth {
 public:
  // For the housekeeper only.
  Duration timeToNextStep(os::Nanos now) const {
    return std::chrono::nanoseconds(nextStepAt_ - now);
  }
  /// Returns the size that the pool should have.
  int step(const PoolMetrics& metrics, int size, os::Nanos now);

  std::vector<GrowthDecision> decisions() const;

 private:
  GrowthController controller_;
  os::Nanos nextStepAt_ = 0;

  mutable Mutex mutex_;
  /// Newest first.
  std::vector<GrowthDecision> decisions_ LIVEPOOL_GUARDED_BY(mutex_);
};

}  // namespace livepool::detail
