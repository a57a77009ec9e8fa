#pragma once

#include <list>
#include <memory>

#include "pool/admission_control.h"
#include "pool/lifecycle.h"
#include "pool/worker.h"
#include "task/task_info.h"

namespace livepool::detail {

/// Which workers a pool has, what each is doing, and every wake-up of one. `WorkerThreads` makes
/// and ends their threads.
///
/// A ready task always has a worker that will look at the queue: one that is busy, starting,
/// searching, or polling after a bounded time (see `IdleWorkers`).
class Workers {
 public:
  using Roster = std::list<std::shared_ptr<Worker>>;
  using State = IdleWorkers::State;

  Workers(PoolContext& pool, TaskCounts& counts, Lifecycle& lifecycle,
          AdmissionControl& admission) noexcept
      : pool_(pool), counts_(counts), lifecycle_(lifecycle), admission_(admission) {}

  /// Workers that may take a task. It needs no lock, and does not change while either is held.
  int size() const noexcept { return size_.load(std::memory_order_relaxed); }
  int sizeWithStarting(EitherLock /*held*/) const noexcept { return size() + starting_; }
  Load load(const SubmitLock& lock) const noexcept {
    return {size(), starting_, lock->idle.count(), counts_.inQueue(lock) + counts_.reserved(lock),
            counts_.onceHeld(lock)};
  }
  bool hasSurplus(EitherLock lock) const noexcept {
    return size() > pool_.settings(lock).limits.ceiling;
  }
  /// Queued tasks beyond the capacity that idle workers are about to take. They count as running.
  std::int64_t handedOff(const SubmitLock& lock) const noexcept;
  /// Whether a worker other than the caller is free, or about to be.
  bool hasSpare(const SubmitLock& lock) const noexcept;
  /// This thread, if it is one of these workers and has not left.
  Worker* current() const noexcept;
  /// It includes those that have left, and whose threads are not yet done.
  const Roster& roster(EitherLock /*held*/) const noexcept { return roster_; }
  int largest(EitherLock /*held*/) const noexcept { return largest_; }
  std::int64_t everStarted(EitherLock /*held*/) const noexcept { return everStarted_; }
  /// What the workers that have gone recorded.
  const Recorder& departed(EitherLock /*held*/) const noexcept { return departed_; }

  // A worker's life, in order.

  /// Returns the new worker's number.
  std::int64_t beginStarting(BothLocks& both) noexcept;
  void cancelStarting(BothLocks& both) noexcept;
  /// Takes the one worker of `spawned`, which counts as busy.
  Worker& add(BothLocks& both, Roster& spawned) noexcept;
  /// The worker may have been the searcher, so the caller then sees to the queue.
  void leave(BothLocks& both, Worker& worker) noexcept;
  void remove(BothLocks& both, Worker& worker) noexcept;

  // Its runs.

  /// The caller has claimed the task.
  static void beginRun(WorkerLock& lock, Worker& worker, Run& run, const QueuedTask& task,
                       os::Nanos readySince, os::Nanos now) noexcept {
    if (task.heldFor != 0) [[unlikely]]
      TaskCounts::claimOnceHeld(lock);
    TaskCounts::start(lock);
    run.callable = task.callable;
    run.task = infoOf(task.meta);
    run.startedAt = run.timedFrom = run.endedAt = std::max(now, readySince);
    run.task.queueWait = std::chrono::nanoseconds(run.startedAt - readySince + task.heldFor);
    run.timedOut = false;
    run.outer = std::exchange(worker.running, &run);
  }
  static void endRun(WorkerLock& lock, Worker& worker, const Run& run) noexcept {
    assert(worker.running == &run);
    worker.running = run.outer;
    TaskCounts::finish(lock, run.failed, run.task.runTime);
    (run.outer == nullptr ? worker.timeInEndedTasks : run.outer->timedFrom) +=
        run.endedAt - run.startedAt;
  }

  // Its idleness.

  void setState(SubmitLock& lock, Worker& worker, State state) noexcept {
    lock->idle.set(worker.idle, state);
  }
  void becomeIdle(BothLocks& both, Worker& worker) noexcept;
  /// When a worker that has been idle since `since` should leave.
  Deadline keepAliveEnd(const SubmitLock& lock, Deadline since) const noexcept;
  /// Whether the pool is shut down and has nothing left for any worker. They stay for a task that
  /// is being cancelled, because they keep the pool alive for its canceller. They stay for held
  /// tasks too, unless those may be waiting for the thread that is in the pool's destructor.
  bool areFinished(const BothLocks& both) const noexcept {
    return !lifecycle_.isRunning() && load(both).queued == 0 &&
           (counts_.held(both) == 0 || lifecycle_.isOver(both));
  }
  /// Lets go of the locks until the worker is woken, or `until`.
  void sleep(BothLocks& both, Worker& worker, State state, Deadline until) noexcept;
  /// A worker stays past its keep-alive to poll for a timer, so it must hear if that goes.
  void noteOverstay(BothLocks& /*held*/) noexcept { hasOverstayer_ = true; }

  // Wake-ups.

  /// Follows the arrival of a ready task, and a searcher's taking one while more remain.
  void ensureSearcher(SubmitLock& lock) noexcept {
    if (lock->idle.needsSearcher(size())) [[unlikely]]
      wakeSearcher(lock);
  }
  /// Makes sure that an idle worker, if there is any, looks at the queue by `due`.
  void ensurePoller(SubmitLock& lock, Deadline due) noexcept;
  /// Has every sleeping worker look at the pool again.
  void wakeAll(BothLocks& both) noexcept;
  /// Follows the end of a reservation, a drop or a thread. It frees the workers that stayed for
  /// the queue's sake, and tries to terminate, for which it may let go of the locks.
  void outstandingWorkEnded(BothLocks& both);
  /// A worker that has not been told to stop, now marked as told; null if there is none.
  std::shared_ptr<Worker> nextToStop(BothLocks& both) noexcept;

 private:
  /// False if none is asleep.
  static bool wakeSearcher(SubmitLock& lock) noexcept {
    IdleWorkers::Member* const worker = lock->idle.chooseSearcher();
    if (worker != nullptr) lock.wake(worker->signal);
    return worker != nullptr;
  }

  PoolContext& pool_;
  TaskCounts& counts_;
  Lifecycle& lifecycle_;
  AdmissionControl& admission_;

  // Written under both locks.
  std::atomic<int> size_{0};
  int starting_ = 0;
  int largest_ = 0;
  std::int64_t lastNumber_ = 0;
  std::int64_t everStarted_ = 0;
  Roster roster_;
  Recorder departed_;
  Deadline pollerWakesAt_ = never;
  bool hasOverstayer_ = false;
};

}  // namespace livepool::detail
