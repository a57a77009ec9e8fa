#pragma once

#include <livepool/scheduled_executor.h>

#include "pool/pool_core.h"
#include "queues/timer_heap.h"

namespace livepool::detail {

/// The state behind a `ScheduledThreadPoolExecutor`. The heap is written under both locks. One idle
/// worker, the napper, sleeps until the first timer is due, and the others are parked. The napper
/// stays past its keep-alive, so that a long task on another thread makes no timer late.
///
/// In the ledger each run of a periodic task is one task: it completes, and the next is accepted.
class TimerPool final : public PoolCore {
 public:
  TimerPool(std::string name, const PoolConfig& config, PoolOptions options,
            SchedulerOptions scheduler)
      : PoolCore(std::move(name), PoolKind::scheduled, config, std::move(options)),
        scheduler_(scheduler) {}

  // timer_admission.cpp
  Admission schedule(Task& task, const Timing& timing);
  Admission dispatch(Task&& task) override { return schedule(task, {}); }

  // timer_workers.cpp
  Deadline awaitedFromInside(FutureCore& future) override;

 private:
  static Timer& timerAt(Place place) noexcept { return *static_cast<Timer*>(place.entry); }

  std::optional<Rejection> makeRoom(Guard& guard, Wait& wait, const TaskInfo& info);
  bool link(Timer& timer) noexcept;

  void watchFirstTimer(Guard& guard) noexcept;
  void startWatcherIfNone(Guard& guard);

  bool survivesShutdown(Timer& timer) const noexcept;

  void work(Worker& worker) override;
  bool helpOnce(Worker& worker) override;
  Place claim(Timer& timer) noexcept;
  bool runIfDue(Guard& guard, Worker& worker, Run& run);
  void runTimer(Guard& guard, Worker& worker, Run& run, Place place, Deadline steadyNow);
  bool runPeriodic(Guard& guard, Worker& worker, Run& run, Timer& timer);

  Place claimNext() noexcept override;
  Place claimExpired(os::Nanos /*now*/) noexcept override { return {}; }
  Place claimEndedByShutdown() noexcept override;
  void unlink(Place place) noexcept override;
  QueuedTask view(Place place) const noexcept override;
  void release(Place place) noexcept override;
  std::optional<os::Nanos> oldestReady(os::Nanos now) const noexcept override;
  bool hasOneShotTimerBefore(Deadline horizon) const noexcept override;
  void countQueued(SiteCounter& sites) const override;
  void addOwnMetrics(PoolMetrics& metrics) const noexcept override;

  const SchedulerOptions scheduler_;
  TimerHeap heap_;
  /// Timers that exist, running ones included: the heap always has room for all of them.
  std::size_t timers_ = 0;
  /// Periodic timers that are running. Each keeps its place in the capacity.
  int repeating_ = 0;
  Deadline napperWakesAt_ = never;

  /// What `shutdown` has still to look through, from the back of the heap, and its time.
  std::size_t shutdownCursor_ = 0;
  std::optional<Deadline> shutDownAt_;

  std::int64_t scheduledOnce_ = 0;
  std::int64_t scheduledRepetitively_ = 0;
  std::int64_t missedTicks_ = 0;
};

}  // namespace livepool::detail
