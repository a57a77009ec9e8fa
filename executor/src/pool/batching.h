#pragma once

#include <algorithm>
#include <cstdint>

#include "base/clock.h"

namespace livepool::detail {

/// When a worker that has caught up with the submitters should let a batch build, and for how long.
/// Following them task by task would take their cache lines away for each one. Pure decisions: the
/// worker does the waiting.
class Batching {
 public:
  /// The last part of a wait, in which more tasks must come for it to have paid.
  static constexpr os::Nanos probeTime = 1'000;

  /// Ask once for each time that the worker catches up.
  bool shouldWait(os::Nanos lastRunTime) noexcept {
    if (lastRunTime >= shortTask) return false;
    if (skipsOwed_ == 0) return true;
    --skipsOwed_;
    return false;
  }
  os::Nanos waitTime() const noexcept { return waitTime_; }

  /// A wait held nobody up if tasks were still piling up at its end. Otherwise their submitters may
  /// have been waiting for room or for results, so it is tried ever more rarely.
  void waited(std::int64_t batch, bool tasksWereStillComing) noexcept {
    const bool paid = tasksWereStillComing && batch > 1;
    waitTime_ = std::clamp(paid && batch < ampleBatch ? 2 * waitTime_ : waitTime_ / 2, shortestWait,
                           longestWait);
    skipsOwed_ = paid ? 0 : backOff_;
    backOff_ = paid ? 1 : std::min(2 * backOff_, mostSkips);
  }

 private:
  /// Generous, because the cache misses of following closely count as run time.
  static constexpr os::Nanos shortTask = 2'000;
  static constexpr os::Nanos shortestWait = 4'000;
  /// About what a task would wait for a sleeping worker.
  static constexpr os::Nanos longestWait = 16'000;
  /// Enough tasks to outweigh the cache misses that begin a batch. More would only start later.
  static constexpr std::int64_t ampleBatch = 128;
  static constexpr int mostSkips = 512;

  os::Nanos waitTime_ = shortestWait;
  int skipsOwed_ = 4;
  int backOff_ = 1;
};

}  // namespace livepool::detail
