#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "os/clock.h"
#include "os/cpu.h"

namespace livepool::detail {

/// One worker's sense of when to hold back. Tiny tasks cost less than moving a cache line between
/// cores, so they go fastest through one worker that takes them in batches. Pure decisions: the
/// worker does the waiting.
class Pacing {
 public:
  /// Bounds the wait of a task behind a worker that has blocked while the others stand aside.
  static constexpr os::Nanos napTime = 100'000;
  /// The last part of a wait for a batch, in which more tasks must come for it to count as useful.
  static constexpr os::Nanos batchProbe = 1'000;

  /// How many tasks had left the queue at some time.
  struct Progress {
    std::int64_t left;
    os::Nanos at;
  };

  /// `left` counts the tasks that all workers have taken, the next one of this worker's included.
  void tookTask(os::Nanos lastRunTime, std::int64_t left) noexcept {
    const bool rivalTookOne = left != ++leftSeen_;
    leftSeen_ = left;

    if (lastRunTime >= tinyTask) {
      rivalry_ = 0;
    } else if (rivalTookOne) {
      collisionsExcused_ > 0 ? --collisionsExcused_ : ++rivalry_;
    }
  }
  /// Whether this worker keeps colliding with another over tiny tasks.
  bool shouldStepAside() const noexcept { return rivalry_ >= collisionsTolerated; }
  void forgetCollisions() noexcept { rivalry_ = 0; }

  /// Whether the others did better during a nap than all did together. If not, this worker joins in
  /// for some milliseconds, which also measures how they do together.
  bool shouldNapAgain(Progress before, Progress after) noexcept {
    if (const auto since = std::exchange(sharingSince_, std::nullopt))
      sharedPace_ = std::clamp(pace(*since, before), quickestSharedPace, tinyTask);
    if (pace(before, after) <= sharedPace_) return true;
    sharingSince_ = after;
    collisionsExcused_ = collisionsWhileSharing;
    return false;
  }

  /// Asked on catching up with the submitters: whether to let a batch build before looking again.
  /// Following them task by task would take their cache lines away for each one.
  bool shouldLetBatchBuild(os::Nanos lastRunTime) noexcept {
    if (lastRunTime >= shortTask || !os::hasSeveralCpus()) return false;
    if (skipsOwed_ == 0) return true;
    --skipsOwed_;
    return false;
  }
  os::Nanos batchTime() const noexcept { return batchTime_; }
  /// A wait held nobody up if tasks were still piling up at its end, and the next may be longer.
  /// Otherwise submitters may have been waiting for room or results, so it is tried ever more
  /// rarely.
  void waitedForBatch(bool stillPilingUp) noexcept {
    batchTime_ =
        std::clamp(stillPilingUp ? 2 * batchTime_ : batchTime_ / 2, shortestBatch, longestBatch);
    skipsOwed_ = stillPilingUp ? 0 : backOff_;
    backOff_ = stillPilingUp ? 1 : std::min(2 * backOff_, mostSkips);
  }

 private:
  /// A task that takes longer than this, collisions included, is worth sharing among workers.
  static constexpr os::Nanos tinyTask = 500;
  /// Workers that share a queue do not take less than this for each task.
  static constexpr os::Nanos quickestSharedPace = 100;
  static constexpr int collisionsWhileSharing = 16'384;
  static constexpr int collisionsTolerated = 4;
  /// Above `tinyTask`, because the cache misses of following closely count as run time.
  static constexpr os::Nanos shortTask = 2'000;
  static constexpr os::Nanos shortestBatch = 4'000;
  /// No longer than a task would wait for a sleeping worker.
  static constexpr os::Nanos longestBatch = 16'000;
  static constexpr int mostSkips = 512;

  static constexpr os::Nanos pace(Progress from, Progress to) noexcept {
    return (to.at - from.at) / std::max<std::int64_t>(1, to.left - from.left);
  }

  std::int64_t leftSeen_ = 0;
  int rivalry_ = 0;
  int collisionsExcused_ = 0;
  std::optional<Progress> sharingSince_;
  os::Nanos sharedPace_ = quickestSharedPace;

  os::Nanos batchTime_ = shortestBatch;
  int skipsOwed_ = 4;
  int backOff_ = 1;
};

}  // namespace livepool::detail
