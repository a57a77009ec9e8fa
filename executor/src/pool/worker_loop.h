#pragma once

#include <optional>

#include "base/adaptive_spin.h"
#include "pool/batching.h"
#include "pool/contention_backoff.h"
#include "pool/runs.h"

namespace livepool::detail {

/// Whether a worker can tell, with no lock, that a task has come. Only then does it spin.
template <class Queue>
concept WatchableQueue = requires(Queue queue, Place place) {
  queue.tails() != queue.tails();
  queue.hasCaughtUp(place);
};

/// What a worker does from its set-up until it leaves. It lives on that worker's stack.
template <PoolQueue Queue>
class WorkerLoop {
  using enum IdleWorkers::State;

 public:
  WorkerLoop(PoolCore& pool, Queue& queue, Worker& worker) noexcept
      : pool_(pool), queue_(queue), worker_(worker), runs_(pool, queue, worker) {}

  void run() {
    const ScopeExit ifMadeToExit([&] {
      if (worker_.running == nullptr) return;
      BothLocks both(pool_.context.locks);
      runs_.end(both, worker_.run);
    });
    while (awaitTask()) runWhileTasksRemain(pool_, queue_, worker_);
  }

 private:
  /// A worker whose keep-alive is over stays while a queued task relies on its being idle.
  static constexpr std::chrono::milliseconds neededRecheck{1};

  /// The hot path. The arguments are this object's members, which stay in registers this way.
  [[gnu::flatten, gnu::noinline]] void runWhileTasksRemain(PoolCore& pool, Queue& queue,
                                                           Worker& worker) {
    Runs<Queue> runs(pool, queue, worker);
    Run& run = worker.run;
    runs.execute(run);
    // It goes from task to task under the worker lock alone. When it returns it has not ended the
    // last run, so that the completion is counted in the step that makes the worker available.
    if constexpr (!Queue::isTimed) {
      for (; !backoff_.isDue(); runs.execute(run)) {
        bool hadToWait = false;
        WorkerLock lock(pool.context.locks, hadToWait);
        const os::Nanos now = hadToWait ? pool.context.now() : run.endedAt;
        const os::Nanos lastRunTime = run.task.runTime.count();
        if constexpr (WatchableQueue<Queue>) {
          if (queue.hasCaughtUp(run.place) && os::hasSeveralCpus() &&
              batching_.shouldWait(lastRunTime)) {
            letsBatchBuild_ = true;
            return;
          }
        }
        const Settings& settings = pool.context.settings(lock);
        if (pool.workers.size() > settings.limits.ceiling) [[unlikely]]
          return;
        const Place next = queue.claimNext(settings.expiredBefore(now));
        if (!next) [[unlikely]]
          return;
        runs.end(lock, run);
        runs.begin(lock, run, next, now);
        backoff_.tookTask(lastRunTime, TaskCounts::left(lock));
      }
    }
  }

  /// Returns with a task begun, or false once the worker has left.
  [[gnu::flatten]] bool awaitTask() {
    BothLocks both(pool_.context.locks);
    if (worker_.running != nullptr && worker_.run.place) {
      runs_.end(both, worker_.run);
    } else if (worker_.running != nullptr) {
      Workers::endRun(both, worker_, worker_.run);
    }
    pool_.workers.becomeIdle(both, worker_);
    if (std::exchange(letsBatchBuild_, false)) letBatchBuild(both);

    bool wantsToBackOff = backoff_.isDue();
    if (wantsToBackOff) backoff_.forgetCollisions();
    bool maySpin = !wantsToBackOff;
    std::optional<Deadline> idleSince;
    while (!pool_.workers.hasSurplus(both)) {
      if (std::exchange(wantsToBackOff, false) && mayBackOff(both)) {
        // One poller is enough, so any other worker that backs off parks.
        if (both->idle.poller() == nullptr) {
          backOff(both);
          continue;
        }
      } else if (takeFirst(both)) {
        return true;
      } else if (pool_.workers.areFinished(both)) {
        break;
      } else if (dropExpired(both) || (std::exchange(maySpin, false) && spin(both))) {
        continue;
      }
      if (!idleSince) idleSince = std::chrono::steady_clock::now();
      if (!park(both, *idleSince)) break;
    }
    pool_.workers.leave(both, worker_);
    if (pool_.counts.inQueue(both) > 0) wakeWorkerIfNeeded(pool_, queue_, both);
    return false;
  }

  /// Goes from idle to busy, if there is a task.
  bool takeFirst(BothLocks& both) {
    const os::Nanos now = pool_.context.now();
    const Place place = queue_.claimNext(pool_.context.settings(both).expiredBefore(now));
    if (!place) return false;
    const os::Nanos lastRunTime = worker_.run.task.runTime.count();
    runs_.beginAsBusy(both, worker_.run, place, now);
    if constexpr (!Queue::isTimed) backoff_.tookTask(lastRunTime, TaskCounts::left(both));
    return true;
  }

  /// A task that is ready and could not be taken has expired. Dropping it runs the program's code,
  /// which may take any time, so the worker is busy meanwhile.
  bool dropExpired(BothLocks& both) {
    if (pool_.context.settings(both).queueTimeout == off ||
        !queue_.oldestReady(pool_.context.now()))
      return false;
    runs_.becomeBusy(both);
    pool_.dropper.dropExpired(both);
    pool_.workers.becomeIdle(both, worker_);
    return true;
  }

  /// Sleeps until there may be something to do. Returns false if the worker's keep-alive is over.
  bool park(BothLocks& both, Deadline idleSince) noexcept {
    const Deadline until = pool_.workers.keepAliveEnd(both, idleSince);
    const bool hasTimedOut = hasPassed(until);
    if constexpr (Queue::isTimed) {
      // The poller stays past its keep-alive, so that a long task on another thread makes no timer
      // late.
      const IdleWorkers::Member* const poller = both->idle.poller();
      if (queue_.nextDue() != never && (poller == nullptr || poller == &worker_.idle)) {
        if (hasTimedOut) pool_.workers.noteOverstay(both);
        pool_.workers.sleep(both, worker_, polling,
                            std::min(hasTimedOut ? never : until, queue_.nextDue()));
        return true;
      }
    }
    const Load load = pool_.workers.load(both);
    if (hasTimedOut && (Queue::isTimed || load.queued < load.idle)) return false;
    pool_.workers.sleep(both, worker_, parked, hasTimedOut ? deadlineAfter(neededRecheck) : until);
    return true;
  }

  /// Returns whether it let go of the locks.
  bool spin(BothLocks& both) noexcept {
    if constexpr (WatchableQueue<Queue>) {
      if (both->idle.hasSpinner() || !spin_.worthTrying()) return false;
      pool_.workers.setState(both, worker_, spinning);
      const auto seen = queue_.tails();
      const Unlocked unlocked(both);
      spin_.until([&] { return queue_.tails() != seen; });
    }
    return WatchableQueue<Queue>;
  }

  /// Beside a spinner no batch can build, which counts as a wait that did not pay.
  void letBatchBuild(BothLocks& both) noexcept {
    if constexpr (WatchableQueue<Queue>) {
      bool areStillComing = false;
      if (!both->idle.hasSpinner()) {
        pool_.workers.setState(both, worker_, spinning);
        const Unlocked unlocked(both);
        pauseFor(batching_.waitTime() - Batching::probeTime);
        const auto seen = queue_.tails();
        pauseFor(Batching::probeTime);
        areStillComing = queue_.tails() != seen;
      }
      batching_.waited(pool_.counts.inQueue(both), areStillComing);
    }
  }

  /// A worker backs off only while another is busy, and no hand-off depends on its being prompt.
  bool mayBackOff(const BothLocks& both) const noexcept {
    return pool_.lifecycle.isRunning() && pool_.context.settings(both).limits.capacity > 0 &&
           both->idle.count() < pool_.workers.size();
  }

  void backOff(BothLocks& both) noexcept {
    const auto progress = [&] {
      return ContentionBackoff::Progress{TaskCounts::left(both), pool_.context.now(),
                                         pool_.counts.runTime(both)};
    };
    for (;;) {
      const ContentionBackoff::Progress before = progress();
      pool_.workers.sleep(both, worker_, polling,
                          deadlineAfter(std::chrono::nanoseconds(ContentionBackoff::interval)));
      if (worker_.idle.state != polling || pool_.workers.hasSurplus(both) || !mayBackOff(both) ||
          !backoff_.shouldGoOn(before, progress())) {
        return;
      }
      // A poller keeps the parked workers from being woken. Once a task has waited as long as the
      // poller sleeps, one of them is woken to judge for itself.
      const os::Nanos now = pool_.context.now();
      if (now - queue_.oldestReady(now).value_or(now) >= ContentionBackoff::interval) {
        pool_.workers.setState(both, worker_, available);
        pool_.workers.ensureSearcher(both);
      }
    }
  }

  PoolCore& pool_;
  Queue& queue_;
  Worker& worker_;
  Runs<Queue> runs_;
  ContentionBackoff backoff_;
  Batching batching_;
  AdaptiveSpin spin_;
  bool letsBatchBuild_ = false;
};

}  // namespace livepool::detail
