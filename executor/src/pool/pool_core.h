#pragma once

// What the two kinds of pool share: the run state, the ledger, the workers and the config.
// `QueuePool` and `TimerPool` add a queue, admission to it, and the workers' loop.
//
// Why two locks. One lock is simple and makes every submission wait for every worker. A lock-free
// ring is no faster, needs slots of one size, and cannot do hand-off or shut down in one step. So
// submitters share the producer lock, workers share the consumer lock, and whatever is rare takes
// both, in that order. State that is written under both may be read under either.
//
// Run states.
//   running   -> shutdown    `shutdown`
//   running or shutdown -> stop   `shutdownNow`, which also empties the queue
//   shutdown or stop -> tidying   nothing is queued or outstanding; only `settle` checks this
//   tidying   -> terminated  the last thread is joined, and the `terminated` hooks have returned
//
// Invariants.
//   1. The run state only advances.
//   2. A task runs once, or is rejected, or is dropped. Under both locks,
//      accepted = queued + active + completed + dropped.
//   3. A queued task has a worker that is busy and will look, or a lookout (see `IdleWorkers`).
//   4. The only code of the program's that runs under these locks is a `noexcept` move.
//   5. A task leaves the queue by being claimed under the consumer lock. Its `Place` stays valid
//      until it is released, so it runs or is destroyed where it lies, with no lock held.
//   6. Work that goes on outside the locks (a thread, a reservation, a drop) is outstanding, and
//      delays termination.
//   7. Follow-up work (see `WhenFull`) is refused only once the pool is stopped, or if it has no
//      thread and cannot start one.
//
// Lock order: `WorkerSet`'s naming, the config store's, the producer lock, the consumer lock.

#include <livepool/detail/executor_ref.h>
#include <livepool/detail/future_core.h>
#include <livepool/managed_pool.h>

#include <memory>
#include <optional>
#include <span>

#include "base/adaptive_spin.h"
#include "base/fork.h"
#include "base/housekeeper.h"
#include "control/adaptive_growth.h"
#include "control/config_store.h"
#include "future/waiter.h"
#include "pool/admission.h"
#include "pool/blocked_submitters.h"
#include "pool/pool_locks.h"
#include "pool/rejections.h"
#include "pool/shutdown_log.h"
#include "pool/task_runner.h"
#include "pool/worker_set.h"
#include "task/site_counter.h"
#include "task/task_info.h"

namespace livepool::detail {

/// A task as a queue holds it.
struct QueuedTask {
  Callable callable;
  TaskMeta meta;
  TaskInfo info;
  /// On the task clock.
  os::Nanos readySince = 0;
};

class PoolCore : public ManagedPool,
                 public WorkerPool,
                 public std::enable_shared_from_this<PoolCore>,
                 private ConfigStore::Subject {
 public:
  template <class Derived, class... Args>
  static std::shared_ptr<PoolCore> create(Args&&... args) {
    std::shared_ptr<PoolCore> core = std::make_shared<Derived>(std::forward<Args>(args)...);
    core->open();
    return core;
  }

  // pool_config.cpp
  const std::string& name() const noexcept final { return name_; }
  PoolKind kind() const noexcept final { return rules_.kind(); }
  std::vector<std::string> rejectHandlerNames() const final { return rules_.handlerNames(); }
  ConfigStatus configStatus() const final;
  ChangeResult changeConfig(const ConfigChange& change) final;
  std::vector<ConfigRevision> history() const final;

  // pool_observation.cpp
  PoolStats stats() const final;
  PoolMetrics metrics() const final;
  TaskListing tasks() const final;
  std::vector<RunningTask> runningTasks() const final;
  std::vector<GrowthDecision> growthDecisions() const final { return growth_.decisions(); }

  // pool_workers.cpp
  bool prestartCoreThread();
  bool hasSpareThread() const noexcept final;
  bool keepsOrder() const noexcept final { return options_.strictOrder; }
  int threadCount() const noexcept final { return workers_.size(); }

  // pool_rejection.cpp
  void decorate(Task& task) final;
  std::shared_ptr<ErrorSink> errorSink() const noexcept final { return runner_.sharedErrors(); }

  // pool_lifecycle.cpp
  void withdraw(FutureCore& future) final;
  bool isStopped() const noexcept final { return isStopped_; }
  /// Ends the periodic timers that `shutdown` would, and leaves the pool running.
  void stopRepeating();
  /// With an `occasion`, such as "drain", it logs what it dropped.
  void shutdown(std::string_view occasion = {});
  std::vector<Task> shutdownNow();
  /// `shutdownNow` for a caller that does not want the tasks. It logs what it dropped, and works
  /// when memory has run out.
  void stopAndDrop(std::string_view occasion);
  /// Has the housekeeper call `stopAndDrop` at `deadline`, for a caller that may be held up.
  void stopAt(Deadline deadline, std::string_view occasion) noexcept;
  bool awaitTermination(Deadline deadline);
  /// For these two, a one-shot timer that falls due before `horizon` is work too.
  bool awaitIdle(Deadline deadline, Deadline horizon = {});
  /// The number of tasks ever accepted, if the pool is idle.
  std::optional<std::int64_t> acceptedIfIdle(Deadline horizon) const;
  /// Whether it has terminated, or its handle has been destroyed.
  bool isOver() const;

  // pool_closing.cpp
  /// The work of a pool's destructor.
  void close() noexcept;

  /// Its work in a forked child, where the threads are gone and cannot be joined.
  void keepForEver() noexcept { immortal_ = shared_from_this(); }
  bool isInForkedChild() const noexcept {
    return forkGeneration_.load(std::memory_order_relaxed) != os::forkGeneration();
  }

 protected:
  using Place = FutureCore::Place;

  PoolCore(std::string name, PoolKind kind, const PoolConfig& config, PoolOptions options);

  // What a queue provides. Both locks are held unless it says otherwise, and a claim that finds
  // nothing returns an empty place.

  /// Unlocked: runs tasks until `leave` has been called for this worker.
  virtual void work(Worker& worker) = 0;
  /// Unlocked: runs one ready task within the worker's present one, if there is any.
  virtual bool helpOnce(Worker& worker) = 0;
  /// Takes out the task that would run next. Whoever claims a task counts it.
  virtual Place claimNext() noexcept = 0;
  /// Takes out all that do not count as running, in order. `places` has room for them.
  virtual void claimAll(std::vector<Place>& places) noexcept {
    while (const Place place = claimNext()) places.push_back(place);
  }
  /// Takes out a task that has been ready for longer than `queueTimeout`.
  virtual Place claimExpired(os::Nanos now) noexcept = 0;
  /// Takes out a task that `shutdown` or `stopRepeating` does not leave in the queue.
  virtual Place claimEndedByShutdown() noexcept = 0;
  /// Takes out the task of a future that is being withdrawn.
  virtual void unlink(Place place) noexcept = 0;
  /// Of a claimed task, so no lock is needed.
  virtual QueuedTask view(Place place) const noexcept = 0;
  /// Frees the place of a claimed task whose life has ended. The consumer lock suffices.
  virtual void release(Place place) noexcept = 0;
  /// When the task that has been ready for longest became so.
  virtual std::optional<os::Nanos> oldestReady(os::Nanos now) const noexcept = 0;
  virtual bool hasOneShotTimerBefore(Deadline /*horizon*/) const noexcept { return false; }
  /// Unlocked.
  virtual void countQueued(SiteCounter& sites) const = 0;
  virtual void addOwnMetrics(PoolMetrics& /*metrics*/) const noexcept {}

  Guard lockBoth() const noexcept { return {producer_, consumer_}; }
  void requireSameProcess() const {
    if (isInForkedChild()) [[unlikely]]
      adoptAfterFork();
  }
  std::int64_t queued() const noexcept {
    return producer_.accepted - consumer_.left.load(std::memory_order_relaxed);
  }
  Load load() const noexcept {
    return {workers_.size(), workers_.starting(), producer_.idle.count(),
            queued() + producer_.reserved};
  }

  /// Queued tasks beyond the capacity that idle workers are about to take. They count as running.
  std::int64_t handedOff() const noexcept;

  // A run in the ledger. These need the consumer lock.

  /// `run` has its callable and its task already.
  static void beginRun(Worker& worker, Run& run, os::Nanos readySince, os::Nanos now) noexcept {
    run.startedAt = std::max(now, readySince);
    run.task.queueWait = std::chrono::nanoseconds(run.startedAt - readySince);
    run.task.runTime = {};
    run.endedAt = run.startedAt;
    run.timedOut = false;
    run.outer = std::exchange(worker.running, &run);
  }
  void endRun(Worker& worker) noexcept {
    const Run& run = *std::exchange(worker.running, worker.running->outer);
    ++consumer_.completed;
    consumer_.failed += run.failed ? 1 : 0;
    if (run.outer == nullptr) worker.timeInEndedTasks += run.endedAt - run.startedAt;
  }

  // pool_workers.cpp. Those that take a guard need both locks, and may let go of them meanwhile.

  /// Starts a worker. `firstTask`, if given, is called once the thread exists and its result is
  /// accepted, bypassing the queue. Returns the failure if no thread could be made.
  std::exception_ptr startWorker(Guard& guard, const std::function<Task()>& firstTask = {});
  /// The same, and a failure also goes to `onError`.
  std::exception_ptr startWorkerOrReport(Guard& guard, const TaskInfo& info,
                                         const std::function<Task()>& firstTask = {});
  /// Whether the program's code that is calling was itself called by `startWorker`.
  bool isStartingWorkerHere() const noexcept;
  void startWorkersForBacklog(Guard& guard);
  /// Drops the queue if the last worker was made to exit and none could take its place.
  void dropIfUnattended(Guard& guard);
  /// Needs only the producer lock.
  void ensureLookout(Guard& guard) noexcept {
    if (producer_.idle.needsLookout(workers_.size())) [[unlikely]]
      wakeLookout(guard);
  }
  void wakeLookout(Guard& guard) noexcept;
  /// Has every sleeping worker look at the pool again.
  void pokeWorkers(Guard& guard) noexcept;
  /// Counts the worker's last run, if any, and makes it available, as one step.
  void becomeIdle(Guard& guard, Worker& worker) noexcept;
  /// When a worker that has been idle since `since` should leave.
  Deadline idleDeadline(Deadline since) const noexcept;
  void sleep(Guard& guard, Worker& worker, Worker::State activity, Deadline until) noexcept;
  /// Workers stay for a task that is being withdrawn, because they keep the pool alive for its
  /// canceller.
  bool isFinished() const noexcept { return state_ != RunState::running && load().queued == 0; }
  bool hasSurplusWorker() const noexcept { return workers_.size() > limits_.ceiling; }
  void leave(Guard& guard, Worker& worker) noexcept;
  /// Answers a wait under `strictOrder` for a task that has been ready for `age`: returns when to
  /// look again if another worker may soon take it in turn, or else throws `std::logic_error`.
  Deadline awaitTurn(Guard& guard, const Worker& waiter, Duration age) const;
  /// Throws that too, and drops the claimed task, which may borrow from the frames that unwind.
  [[noreturn]] void refuseToNest(Guard& guard, Place place);
  /// This thread, if it is one of this pool's workers and has not left.
  Worker* ownWorker() const noexcept;

  // pool_rejection.cpp

  /// One submission's waiting, over all its rounds.
  struct Wait {
    FutureCore* future() const noexcept {
      return submitted.ops != nullptr ? submitted.future() : nullptr;
    }

    WhenFull whenFull;
    /// Its operations are null if it is not a task yet.
    Callable submitted;
    std::optional<Deadline> since{};
    BlockedSubmitters::Sleeper sleeper{};
    bool mayHoldSignal = false;
    /// Set once more waiting would deadlock, or overflow the stack.
    bool mustNotWait = false;
  };
  /// What `task` asks of this pool, from this thread.
  WhenFull takeWhenFull(Task& task) const noexcept;
  bool accepts(WhenFull whenFull) const noexcept {
    return state_ <= (isFollowUp(whenFull) ? RunState::shutdown : RunState::running);
  }
  bool goesAboveCapacity(const Wait& wait, const Rejections::Handler& handler) const noexcept;
  /// The handler that a submission meets if it does not get in.
  Rejections::Handler& handlerFor(WhenFull whenFull) noexcept;
  /// `awaitChange` for a submitter that found no room. Returns a cause instead if it cannot wait,
  /// or not any longer.
  std::optional<Rejection::Cause> awaitRoom(Guard& guard, Wait& wait);
  /// Returns, with both locks, when the caller should decide again.
  void awaitChange(Guard& guard, Wait& wait, Deadline deadline) noexcept;
  /// Lets one blocked submitter look again. One signal may stand for much room, so a submitter that
  /// has waited calls this in turn as it leaves admission, by any way.
  void offerRoom(Guard& guard) noexcept;
  /// The same under the consumer lock, if room is wanted. Wake what it returns after unlocking.
  os::Futex* announceRoom() noexcept;
  /// Has every blocked submitter decide again.
  void pokeSubmitters(Guard& guard) noexcept;
  Rejection refusal(Rejection::Cause cause, Rejections::Handler& handler) const noexcept;
  /// Unlocked: counts a rejection and tells the hooks.
  void noteRejection(const Rejection& refusal, const TaskInfo& info);

  // pool_lifecycle.cpp

  /// Counts a claimed task as dropped, tells the hooks and ends its life.
  void drop(Guard& guard, Place place, DropReason reason);
  /// Follows anything that may have made the pool idle or finished: the one termination check.
  void settle(Guard& guard);

  // pool_upkeep.cpp

  /// Needs the producer lock. Call it when work arrives or starts.
  void rouseHousekeeper(Guard& guard) noexcept {
    if (std::exchange(housekeeperDozes_, false)) guard.wake(housekeeper_.signal());
  }
  void dropExpired(Guard& guard, const std::function<bool()>& goesOn = {});

  // Constant.
  const std::string name_;
  const PoolOptions options_;
  /// Except that a forked child takes over a pool that has started no thread.
  mutable std::atomic<std::uint8_t> forkGeneration_{os::watchForks()};
  const ConfigRules rules_;
  const TaskRunner runner_;
  Rejections rejections_;

  // Written under both locks, and seldom.
  RunState state_ = RunState::running;
  Limits limits_;
  Rejections::Handler* handler_ = nullptr;
  os::Nanos queueTimeout_ = off.count();
  Duration blockTimeout_ = off;
  /// `stopRepeating` has been called.
  bool isDraining_ = false;
  /// A worker has stayed past its keep-alive to watch a timer, so it must hear if that goes.
  bool hasOverstayingWorker_ = false;
  WorkerSet workers_;

  mutable ProducerSide producer_;
  mutable ConsumerSide consumer_;
  BlockedSubmitters blocked_;

 private:
  void open();
  /// Throws if the pool has lost threads in the fork.
  void adoptAfterFork() const;

  void requireRunning() const final;
  void prepareFor(const ConfigLayers& next) final;
  void adopt(const ConfigLayers& layers) noexcept final;
  void changed(const ConfigRevision& revision, const std::string& line) final;
  void renameWorkers();

  void workerMain(Worker& worker);
  void replaceExitingWorker(Worker& worker) noexcept;
  void retire(Worker& worker) noexcept;
  bool hasSpareWorkerBesides(const Worker* worker) const noexcept;
  /// Whether this is a worker that has left, and is now destroying its thread-local objects.
  bool hasRetiredHere() const noexcept;

  /// False if it did not spin, or in vain.
  bool spinUntilSignalled(Guard& guard) noexcept;
  void sleepUntilSignalled(Guard& guard, Wait& wait, Deadline deadline) noexcept;

  QueuedTask announceDrop(Place place, DropReason reason) const;
  template <class Body>
  void whileDropping(Guard& guard, std::span<const Place> places, DropReason reason, Body body);
  template <class Body>
  void stopAndTakeOut(Guard& guard, std::span<const Place> places, Body endTasks);
  void dropEndedByShutdown(Guard& guard, DropLog& log);
  void advanceTo(Guard& guard, RunState state) noexcept;
  void stopRunningTasks() noexcept;
  void dropQueue(Guard& guard, DropLog& log);
  std::int64_t active() const noexcept;
  bool isIdle(Deadline horizon = {}) const noexcept;
  int outstanding() const noexcept;
  void beginTermination(Guard& guard);
  void terminateIfDue(Guard& guard);
  bool awaitState(const std::function<bool()>& reached, Deadline deadline);
  /// Throws if this thread cannot wait for the pool.
  void prepareToWait(const char* operation) const;

  void helpToDrain(Worker& self, Deadline deadline);
  bool awaitOtherThreads(Deadline deadline);
  void runErrands() noexcept;
  void logIfCloseIsSlow(Guard& guard) noexcept;

  void startHousekeeper();
  Deadline doUpkeep() noexcept;
  bool doSlowChores(Guard& guard);
  void revert();
  /// A worker with a run that has just passed `runTimeout`, now marked as timed out; or null.
  std::shared_ptr<Worker> takeOverdueWorker(os::Nanos now) noexcept;
  // Each returns how long until it has something to do again.
  Duration timeToNextTimeout() const noexcept;
  Duration adaptSize(Guard& guard);

  PoolStats statsLocked() const noexcept;

  // Written under both locks.
  Duration keepAlive_;
  bool coreTimesOut_ = false;
  Duration runTimeout_ = off;
  Duration drainTimeout_ = off;
  /// The sizes between which adaptive growth may move the ceiling.
  std::optional<std::pair<int, int>> adaptiveRange_;
  /// When a temporary change ends.
  Deadline revertAt_ = never;
  bool isReverting_ = false;
  int dropping_ = 0;
  std::int64_t runTimeouts_ = 0;
  /// Those who wait for idleness or termination watch this word.
  os::Futex settled_{0};
  int settleWaiters_ = 0;
  std::atomic<bool> isStopped_{false};
  /// The pool is tidying, and no thread has yet taken on the rest.
  bool terminationIsDue_ = false;
  /// The destructor is waiting, and will take that on.
  bool destructorTerminates_ = false;
  /// The destructor cannot wait for termination, which waits for the destructor's own thread.
  bool closingFromInside_ = false;
  /// The arguments of `stopAt`.
  Deadline stopAt_ = never;
  std::string_view stopOccasion_;
  /// When the destructor says what holds it up.
  Deadline slowCloseAt_ = never;

  /// Belongs to the blocked submitter that may spin, even while it holds no lock.
  AdaptiveSpin submitterSpin_;

  // Guarded by the producer lock.
  bool housekeeperDozes_ = false;
  std::int64_t activityAtLastUpkeep_ = 0;

  const os::ThreadOrigin origin_;
  mutable ThreadTimeMeter threadTime_;
  AdaptiveGrowth growth_;
  ConfigStore config_;
  /// The housekeeper starts once both are set, so that a pool which is only configured has no
  /// thread to lose in a fork.
  std::atomic<bool> hasChores_{false};
  std::atomic<bool> hasNeededWorker_{false};
  Housekeeper housekeeper_{&origin_};
  std::shared_ptr<PoolCore> immortal_;
};

}  // namespace livepool::detail
