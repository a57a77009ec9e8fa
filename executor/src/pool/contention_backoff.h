#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/clock.h"

namespace livepool::detail {

/// When a worker should leave the queue to another. Tiny tasks cost less than moving the queue's
/// cache lines between cores, so they go fastest through one worker. Pure decisions: the worker
/// does the sleeping.
class ContentionBackoff {
 public:
  /// Bounds the wait of a task behind a worker that has blocked while the others back off.
  static constexpr os::Nanos interval = 100'000;

  /// How many tasks had left the queue at some time, and the run time of those that had ended.
  struct Progress {
    std::int64_t left;
    os::Nanos at;
    std::uint64_t runTime;
  };

  /// `left` counts the tasks that all workers have taken, this one included.
  void tookTask(os::Nanos lastRunTime, std::int64_t left) noexcept {
    const bool anotherTookOne = left != std::exchange(leftSeen_, left) + 1;
    if (lastRunTime >= tinyTask) {
      collisions_ = 0;
    } else if (anotherTookOne && collisionsExcused_ > 0) {
      --collisionsExcused_;
    } else if (anotherTookOne) {
      ++collisions_;
    }
  }
  /// Whether this worker keeps colliding with another over tiny tasks.
  bool isDue() const noexcept { return collisions_ >= collisionsTolerated; }
  void forgetCollisions() noexcept { collisions_ = 0; }

  /// Whether the others did better during an interval than all did together. If not, this worker
  /// joins in for some milliseconds, which also measures how they do together.
  bool shouldGoOn(Progress before, Progress after) noexcept {
    // Many workers on long tasks have as quick a pace as one on tiny tasks.
    const auto runTime = static_cast<os::Nanos>(after.runTime - before.runTime);
    if (runTime >= tinyTask * (after.left - before.left + 1)) return false;
    if (const auto since = std::exchange(sharingSince_, std::nullopt))
      sharedPace_ = std::clamp(pace(*since, before), quickestSharedPace, tinyTask);
    if (++intervals_ % intervalsBetweenTrials == 0) sharedPace_ = quickestSharedPace;
    if (pace(before, after) <= sharedPace_) return true;
    sharingSince_ = after;
    collisionsExcused_ = collisionsWhileSharing;
    return false;
  }

 private:
  /// A task that takes longer than this, collisions included, is worth sharing among workers.
  static constexpr os::Nanos tinyTask = 500;
  /// A worker that needs less for each task is left alone with no trial of sharing.
  static constexpr os::Nanos quickestSharedPace = 100;
  static constexpr int collisionsTolerated = 4;
  static constexpr int collisionsWhileSharing = 16'384;
  /// A trial is out of date once the load has changed, and wrong if the pool was idle during it.
  static constexpr std::uint32_t intervalsBetweenTrials = 2048;

  /// The time for each task.
  static constexpr os::Nanos pace(Progress from, Progress to) noexcept {
    return (to.at - from.at) / std::max<std::int64_t>(1, to.left - from.left);
  }

  std::int64_t leftSeen_ = 0;
  int collisions_ = 0;
  int collisionsExcused_ = 0;
  std::uint32_t intervals_ = 0;
  std::optional<Progress> sharingSince_;
  os::Nanos sharedPace_ = quickestSharedPace;
};

}  // namespace livepool::detail
