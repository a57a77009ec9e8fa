#pragma once

#include <livepool/scheduled_executor.h>

#include <optional>

#include "pool/locks.h"
#include "pool/task_runner.h"
#include "queues/timer_queue.h"

namespace livepool::detail {

/// What `SchedulerOptions` decide: whether a periodic task runs again, and which timers outlive a
/// shutdown. It also counts what only a scheduler has.
class TimerPolicy {
 public:
  TimerPolicy(TimerQueue& queue, SchedulerOptions options) noexcept
      : queue_(queue), options_(options) {}

  void countScheduled(const SubmitLock& /*held*/, const Timer& timer) noexcept {
    ++(timer.isPeriodic() ? scheduledRepetitively_ : scheduledOnce_);
  }
  void addTo(const BothLocks& both, PoolMetrics& metrics) const noexcept;
  /// Whether a timer is due, or a one-shot timer will be before `horizon`.
  bool hasWorkBefore(const BothLocks& both, Deadline horizon) const noexcept;

  // A periodic task keeps its place in the capacity while it runs.
  void beginPeriodic(BothLocks& /*held*/) noexcept { ++runningPeriodic_; }
  void endPeriodic(BothLocks& /*held*/) noexcept { --runningPeriodic_; }
  int runningPeriodic(EitherLock /*held*/) const noexcept { return runningPeriodic_; }

  /// With no lock: one run of a periodic task.
  void runPeriodic(const TaskRunner& runner, Worker& worker, Run& run) const;
  /// Queues the next run. If there is to be none, it returns what the task's future should say.
  std::optional<NotRun> repeat(BothLocks& both, RunState state, FutureHost& host,
                               const Run& run) noexcept;

  /// Treats periodic tasks as a shutdown would, while the pool still runs.
  void stopRepeating(BothLocks& /*held*/) noexcept { isDraining_ = true; }
  /// A timer that `shutdown` or `stopRepeating` does not leave in the queue.
  Place claimEndedByShutdown(BothLocks& both, RunState state) noexcept;

 private:
  TimerQueue& queue_;
  const SchedulerOptions options_;
  int runningPeriodic_ = 0;
  bool isDraining_ = false;
  std::optional<Deadline> shutDownAt_;
  std::int64_t scheduledOnce_ = 0;
  std::int64_t scheduledRepetitively_ = 0;
  std::int64_t missedTicks_ = 0;
};

}  // namespace livepool::detail
