#pragma once

#include <type_traits>

#include "pool/enqueue.h"

namespace livepool::detail {

/// Takes a claimed task through its run, whether a worker's loop claimed it or a task that waits.
template <PoolQueue Queue>
class Runs {
 public:
  /// What `end` needs.
  using Lock = std::conditional_t<Queue::isTimed, BothLocks, WorkerLock>;

  Runs(PoolCore& pool, Queue& queue, Worker& worker) noexcept
      : pool_(pool), queue_(queue), worker_(worker) {}

  /// For a worker that is busy already.
  void begin(WorkerLock& lock, Run& run, Place place, os::Nanos now) noexcept {
    run.place = place;
    Workers::beginRun(lock, worker_, run, queue_.view(place), queue_.readySince(place, now), now);
    pool_.admission.offerRoom(lock);
  }

  /// For a worker that may have been idle. It may let go of the locks.
  void beginAsBusy(BothLocks& both, Run& run, Place place, os::Nanos now) {
    begin(both, run, place, now);
    becomeBusy(both);
    if constexpr (Queue::isTimed) {
      Timer& timer = Queue::timerAt(place);
      run.isPeriodic = timer.isPeriodic() && timer.record().isLinked();
      if (run.isPeriodic) pool_.context.timers->beginPeriodic(both);
      pool_.upkeep.wakeIfDozing(both);
      // A thread that timed out comes back, if every other is busy and a timer is pending.
      const Load load = pool_.workers.load(both);
      if (queue_.nextDue() != never && load.idle + load.starting == 0 &&
          load.threads < pool_.context.settings(both).limits.ceiling) {
        pool_.threads.startOrReport(both);
      }
    }
  }

  /// The worker may have been the searcher, so it finds another if more is queued.
  void becomeBusy(BothLocks& both) noexcept {
    pool_.workers.setState(both, worker_, Workers::State::busy);
    if (pool_.counts.inQueue(both) > 0) wakeWorkerIfNeeded(pool_, queue_, both);
  }

  /// With no lock.
  void execute(Run& run) const {
    if (Queue::isTimed && run.isPeriodic) {
      pool_.context.timers->runPeriodic(pool_.context.runner, worker_, run);
      run.mayRepeat = true;
    } else {
      pool_.context.runner.runOnce(worker_, run);
    }
  }

  /// For a periodic task it may let go of the locks.
  void end(Lock& lock, Run& run) noexcept {
    bool livesOn = false;
    if constexpr (Queue::isTimed) livesOn = run.isPeriodic && repeat(lock, run);
    Workers::endRun(lock, worker_, run);
    if (!livesOn) queue_.release(run.place);
  }

 private:
  bool repeat(BothLocks& both, Run& run) noexcept {
    pool_.context.timers->endPeriodic(both);
    if (!std::exchange(run.mayRepeat, false)) return false;
    if (const auto why = pool_.context.timers->repeat(both, pool_.lifecycle.state(), pool_, run)) {
      const Unlocked unlocked(both);
      pool_.context.runner.finish(run.callable, run.task, *why);
      return false;
    }
    TaskCounts::accept(both);
    // This worker is about to look for itself, unless it is in a wait or another polls too late.
    if (both->idle.poller() != nullptr || run.outer != nullptr)
      wakeWorkerIfNeeded(pool_, queue_, both);
    return true;
  }

  PoolCore& pool_;
  Queue& queue_;
  Worker& worker_;
};

}  // namespace livepool::detail
