#pragma once

#include <livepool/thread_pool_executor.h>

#include <limits>

#include "base/adaptive_spin.h"
#include "pool/batching.h"
#include "pool/pool_core.h"
#include "pool/rivalry.h"
#include "queues/task_queue.h"

namespace livepool::detail {

/// The state behind a `ThreadPoolExecutor`.
class QueuePool final : public PoolCore {
 public:
  QueuePool(std::string name, const PoolConfig& config, PoolOptions options)
      : PoolCore(std::move(name), PoolKind::threadPool, config, std::move(options)) {}

  // queue_admission.cpp. `handle` is for the program's reject handlers, and may be null.
  Admission execute(const Submission& submission, ThreadPoolExecutor* handle);
  bool tryExecute(const Submission& submission);
  Admission dispatch(Task& task, ThreadPoolExecutor* handle);
  Admission dispatch(Task&& task) override { return dispatch(task, nullptr); }
  bool tryDispatch(Task& task, const TaskMeta& meta);

  // queue_workers.cpp
  Deadline awaitedFromInside(FutureCore& future) override;

 private:
  /// A worker's own notes, on its stack.
  struct Shift {
    Worker& worker;
    /// Of the task that it has claimed and not yet released.
    Place place{};
    Rivalry rivalry{};
    Batching batching{};
    AdaptiveSpin spin{};
    bool letsBatchBuild = false;
  };

  bool enqueueIfDecided(Guard& guard, const Submission& submission, WhenFull whenFull,
                        os::Nanos now) noexcept;
  std::optional<Rejection> admit(const Submission& submission, WhenFull whenFull);
  std::optional<Rejection> admitSlowly(Guard& guard, const Submission& submission,
                                       WhenFull whenFull);
  Decision decide(WhenFull whenFull, bool canStartThread) noexcept;
  void enqueue(Guard& guard, const Submission& submission, WhenFull whenFull);
  void push(Guard& guard, Callable callable, const TaskMeta& meta, WhenFull whenFull);
  bool replaceOldest(Guard& guard, const Submission& submission);
  Admission reject(const Rejection& refusal, const Submission& submission,
                   ThreadPoolExecutor* handle);

  void work(Worker& worker) override;
  bool takeNext(Shift& shift) noexcept;
  bool awaitTask(Shift& shift);
  bool takeFirst(Guard& guard, Shift& shift) noexcept;
  void becomeBusy(Guard& guard, Worker& worker) noexcept;
  void letBatchBuild(Guard& guard, Shift& shift) noexcept;
  void spin(Guard& guard, Shift& shift) noexcept;
  void nap(Guard& guard, Shift& shift) noexcept;
  bool mayStandAside() const noexcept;
  void begin(Worker& worker, Run& run, Place place, os::Nanos now) noexcept;
  void runNested(Guard& guard, Worker& worker, Place place);
  bool helpOnce(Worker& worker) override;

  os::Nanos expiredBefore(os::Nanos now) const noexcept { return now - queueTimeout_; }

  Place claimNext() noexcept override {
    return queue_.claimNext(std::numeric_limits<os::Nanos>::min());
  }
  void claimAll(std::vector<Place>& places) noexcept override {
    queue_.claimAllAfter(handedOff(), places);
  }
  Place claimExpired(os::Nanos now) noexcept override {
    return queue_.claimExpired(expiredBefore(now));
  }
  Place claimEndedByShutdown() noexcept override { return {}; }
  void unlink(Place place) noexcept override { TaskQueue::unlink(place); }
  QueuedTask view(Place place) const noexcept override {
    TaskRecord& record = TaskQueue::recordAt(place);
    const TaskMeta meta = record.meta(TaskQueue::priorityAt(place));
    return {record.callable(), meta, infoOf(meta), record.enqueuedAt()};
  }
  void release(Place place) noexcept override { queue_.release(place); }
  std::optional<os::Nanos> oldestReady(os::Nanos /*now*/) const noexcept override {
    return queue_.oldestEnqueuedAt();
  }
  void countQueued(SiteCounter& sites) const override { queue_.countBySite(consumer_.lock, sites); }

  /// Mutable because even looking at it moves the head over dead records.
  mutable TaskQueue queue_;
};

}  // namespace livepool::detail
