#pragma once

#include <livepool/thread_pool_executor.h>

#include <functional>

#include "base/fork.h"
#include "pool/task_holders.h"
#include "pool/worker_threads.h"

namespace livepool::detail {

/// What a pool is made from. All that it refers to outlives the pool.
struct PoolSpec {
  const std::string& name;
  const PoolOptions& options;
  const std::vector<std::string>& handlerNames;
};

/// The parts of a pool, whatever its queue. Each keeps its state to itself, and uses only those
/// that are declared before it. `BasicPool` adds the queue, and the two loops that use it.
class PoolCore : public WorkerPool {
 public:
  virtual ~PoolCore() = default;

  /// With no lock: runs one ready task within the present one of the calling worker, if there is
  /// any.
  virtual bool helpOnce(Worker& worker) = 0;

  // For a `TaskHolder`. They run none of the program's code, so it may hold a lock of its own.

  /// Accepts a task that is to stay with its holder, unless the pool is shut down.
  std::optional<Rejection> hold(WhenFull whenFull);
  enum class Enqueued { yes, butNeedsThread, poolIsStopped };
  /// Moves a held task's callable into the queue, whatever the capacity. Throws `std::bad_alloc`.
  virtual Enqueued enqueueHeld(Callable callable, const TaskMeta& meta, os::Nanos heldSince) = 0;

  PoolCore& core() noexcept final { return *this; }
  void withdraw(FutureCore& future) final;
  bool hasSpareThread() noexcept final { return workers.hasSpare(BothLocks(context.locks)); }
  bool keepsOrder() const noexcept final { return context.options.strictOrder; }
  bool isStopped() const noexcept final { return lifecycle.wasStopped(); }
  void decorate(Task& task) final;
  std::shared_ptr<ErrorSink> errorSink() const noexcept final {
    return context.runner.sharedErrors();
  }
  int threadCount() const noexcept final { return workers.size(); }
  bool isScheduler() const noexcept final { return context.timers != nullptr; }

  bool isInForkedChild() const noexcept {
    return forkGeneration_.load(std::memory_order_relaxed) != os::forkGeneration();
  }
  /// Throws in a forked child, unless the pool had started no thread. The child then takes it over.
  void requireSameProcess() {
    if (isInForkedChild()) [[unlikely]]
      adoptAfterFork();
  }
  /// Whether the pool cannot end until the calling thread has come out of it.
  bool isCallerInside() const noexcept {
    return Inside::depthIn(*this) > 0 || threads.hasRetiredHere();
  }

  /// A program's reject handler takes a handle, and a task may come through none. The lender makes
  /// one for the length of a call. Set it before the pool is used.
  using HandleLender =
      std::function<Admission(const std::function<Admission(ThreadPoolExecutor&)>&)>;
  void setHandleLender(HandleLender lender) noexcept { lendHandle_ = std::move(lender); }
  /// With no lock: applies the handler of `rejection`. `handle` may be null.
  Admission reject(const Rejection& rejection, const Submission& submission,
                   ThreadPoolExecutor* handle);

 protected:
  PoolCore(const PoolSpec& spec, TaskQueue& queue, TimerPolicy* timers, WorkerThreads::Loop loop);

  /// Answers a wait under `strictOrder` for a task that has been ready for `age`. It returns when
  /// to look again if another worker may soon take the task in turn, and otherwise throws.
  Deadline awaitAnotherWorker(const BothLocks& both, Duration age) const;
  /// Throws `std::logic_error`, saying that a task waits for `what`.
  [[noreturn]] void refuseWait(std::string_view what) const;

 private:
  void adoptAfterFork();

  std::atomic<std::uint8_t> forkGeneration_{os::watchForks()};
  HandleLender lendHandle_;

 public:
  PoolContext context;
  TaskCounts counts{context.locks.submit.arrivals, context.locks.work.departures};
  UpkeepThread upkeep{context};
  Lifecycle lifecycle{context, counts, upkeep};
  AdmissionControl admission;
  Workers workers{context, counts, lifecycle, admission};
  Dropper dropper{context, counts, admission, workers};
  WorkerThreads threads;
  TaskHolders holders;
};

}  // namespace livepool::detail
