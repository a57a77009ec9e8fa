#pragma once

#include <algorithm>
#include <cstdint>

#include "os/clock.h"
#include "os/cpu.h"

namespace livepool::detail {

/// One worker's sense of when to hold back. Tiny tasks cost less than moving a cache line between
/// cores, so they go fastest through one worker that takes them in batches. Pure decisions: the
/// worker does the waiting.
class Pacing {
 public:
  /// A task shorter than this gains nothing from a second worker.
  static constexpr os::Nanos tinyTask = 500;
  /// Bounds the wait of a task behind a worker that has blocked while the others stand aside.
  static constexpr os::Nanos napTime = 100'000;
  static constexpr os::Nanos batchTime = 5'000;

  /// `left` counts the tasks that all workers have taken, the next one of this worker's included.
  void tookNext(os::Nanos lastRunTime, std::int64_t left) noexcept {
    const bool rivalTookOne = left != ++leftSeen_;
    leftSeen_ = left;
    ++batchSize_;
    rivalry_ = lastRunTime >= tinyTask ? 0 : rivalry_ + (rivalTookOne ? 1 : 0);
  }
  /// The same for the first task after a wait.
  void tookFirst(std::int64_t left) noexcept {
    leftSeen_ = left;
    rivalry_ = 0;
    batchSize_ = 1;
  }

  /// Whether this worker keeps colliding with another over tiny tasks.
  bool shouldStepAside() const noexcept { return rivalry_ >= collisionsTolerated; }

  /// Whether the others took tasks so quickly during a nap that they are better left alone.
  static constexpr bool shouldNapAgain(std::int64_t tasksTaken, os::Nanos napped) noexcept {
    return tasksTaken * tinyTask >= napped;
  }

  /// Asked on catching up with the submitters: whether to let a batch build before looking again.
  /// Waiting goes on while it builds batches, and is tried ever more rarely while it does not.
  bool shouldLetBatchBuild(os::Nanos lastRunTime) noexcept {
    if (lastRunTime >= tinyTask || !os::hasSeveralCpus()) return false;
    if (waitedLastTime_) {
      skipsOwed_ = batchSize_ >= worthwhileBatch ? 0 : backOff_;
      backOff_ = skipsOwed_ == 0 ? 1 : std::min(2 * backOff_, mostSkips);
    }
    waitedLastTime_ = skipsOwed_ == 0;
    if (skipsOwed_ > 0) --skipsOwed_;
    return waitedLastTime_;
  }

 private:
  static constexpr int collisionsTolerated = 4;
  static constexpr std::int64_t worthwhileBatch = 32;
  static constexpr int mostSkips = 512;

  std::int64_t leftSeen_ = 0;
  int rivalry_ = 0;

  std::int64_t batchSize_ = 0;
  bool waitedLastTime_ = false;
  int skipsOwed_ = 4;
  int backOff_ = 1;
};

}  // namespace livepool::detail
