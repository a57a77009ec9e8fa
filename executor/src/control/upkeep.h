#pragma once

#include <optional>
#include <string_view>

#include "control/adaptive_growth.h"
#include "control/config_store.h"
#include "pool/pool_core.h"

namespace livepool::detail {

/// The chores of a pool's housekeeper: timeouts, reverts, adaptive growth, deadlines of a shutdown,
/// and the end of termination. Both of the pool's locks guard its state.
class Upkeep {
 public:
  Upkeep(PoolCore& pool, ConfigStore& config) noexcept : pool_(pool), config_(config) {}

  /// One round. Returns when the next is due.
  Deadline doChores() noexcept;

  /// Takes over a new config, and returns the ceiling on the number of threads.
  int adopt(BothLocks& both, const ConfigLayers& layers) noexcept;
  std::vector<GrowthDecision> growthDecisions() const { return growth_.decisions(); }

  /// With no lock: has the pool stopped at `deadline`, for a caller that may be held up until then.
  void stopAt(Deadline deadline, std::string_view occasion) noexcept;

  /// The pool's destructor says what holds it up, once it has waited long.
  void setClosing(BothLocks& both, bool isClosing) noexcept;
  /// Says so if it is time, for which it lets go of the locks. Returns when to call it again.
  Deadline logIfCloseIsSlow(BothLocks& both) noexcept;

 private:
  bool doSlowChores(BothLocks& both);
  void revert();
  std::shared_ptr<Worker> takeOverdueWorker(BothLocks& both, os::Nanos now) noexcept;
  // Each returns how long until it has something to do again.
  Duration timeToNextTimeout(const BothLocks& both) const noexcept;
  Duration adaptSize(BothLocks& both);

  PoolCore& pool_;
  ConfigStore& config_;
  AdaptiveGrowth growth_;
  /// The sizes between which adaptive growth may move the ceiling.
  std::optional<std::pair<int, int>> adaptiveRange_;
  /// When a temporary change ends.
  Deadline revertAt_ = never;
  bool isReverting_ = false;
  Deadline stopAt_ = never;
  std::string_view stopOccasion_;
  Deadline slowCloseAt_ = never;
  /// Accepted and completed tasks, as of the last round.
  std::int64_t progressSeen_ = 0;
};

}  // namespace livepool::detail
