#pragma once

// What a pool needs of its queue. A queue is order and storage only: it has no thread, takes none
// of the pool's locks, does not touch `TaskCounts`, and runs no code of the program's but a
// `noexcept` move.
//
// A task leaves by being claimed, and whoever claims it must run it or drop it. Its place stays
// valid until it is released, so the task runs or is destroyed where it lies, with no lock held.
//
// To add a discipline, write a header with a class that satisfies `PoolQueue`, name it as
// `ExecutorQueue` in livepool/thread_pool_executor.h, and include it in api/pools.cpp. It then
// serves every `ThreadPoolExecutor`, those that promise an order among them. Store each task as a
// `TaskRecord`: call its `link` in `push`, and its `winsAgainstCancel` in each claim, which passes
// over a task that loses. The tests in `AnyQueue` check all this.

#include <livepool/executor.h>
#include <livepool/pool_stats.h>

#include <concepts>
#include <optional>
#include <vector>

#include "task/listing.h"
#include "task/task_record.h"

namespace livepool::detail {

using Place = FutureCore::Place;

struct QueuedTask {
  Callable callable;
  TaskMeta meta;
  os::Nanos heldFor = 0;
};

/// The ways out of a queue. Unless it says otherwise, a member needs both of the pool's locks, and
/// a time is on the clock of `PoolContext::now`. A claim that finds nothing returns an empty place.
class TaskQueue {
 public:
  /// The next task to run, unless that has been ready since before `expiredBefore`.
  virtual Place claimNext(os::Nanos expiredBefore) noexcept = 0;
  /// Claims a task out of turn. The caller owns it already through its future, so no other claim
  /// can succeed.
  virtual void remove(Place place) noexcept = 0;
  /// Frees the place of a claimed task whose life has ended.
  virtual void release(Place place) noexcept = 0;

  // These two need no lock for a task that the caller has claimed.
  virtual QueuedTask view(Place place) const noexcept = 0;
  virtual os::Nanos readySince(Place place, os::Nanos now) const noexcept = 0;

  /// When the task that has been ready for longest became so.
  virtual std::optional<os::Nanos> oldestReady(os::Nanos now) noexcept = 0;

  virtual void list(Listing& listing, os::Nanos now) = 0;

  /// The first task in order, whether or not it is ready.
  virtual Place claimFirst() noexcept = 0;
  /// All in order, but for the first `skipped`, which idle workers are about to take. `places` has
  /// room for them.
  virtual void claimAll(std::int64_t skipped, std::vector<Place>& places) noexcept = 0;
  /// A task that has been ready since before `before`.
  virtual Place claimExpired(os::Nanos before) noexcept = 0;
  /// The oldest task of the lowest priority, up to `highest`, that may be evicted.
  virtual Place claimEvictable(Priority highest) noexcept = 0;

 protected:
  ~TaskQueue() = default;
};

/// Adds the operations that push. The class is final, so that the calls of the hot path are
/// inlined.
template <class Queue>
concept PoolQueue =
    std::derived_from<Queue, TaskQueue> && std::is_final_v<Queue> &&
    requires(Queue queue, const Arrival& task, typename Queue::Storage storage) {
      // If false, each task is ready as it arrives. `claimNext` and `release` then run under the
      // worker lock alone, beside a `push` under the submit lock, so a queue whose two ends meet
      // needs a lock of its own. If true, it is a scheduler's: see `TimerQueue`.
      { Queue::isTimed } -> std::convertible_to<bool>;
      // The memory that one submission brings along. Both of these are called with no lock.
      requires std::constructible_from<typename Queue::Storage, const Arrival&, const Timing&>;
      storage.allocateMore();
      // The submit lock suffices for these two.
      { queue.fits(task) } -> std::same_as<bool>;
      queue.push(task, storage);
      // Makes `fits` true, or returns false if the storage must allocate more first.
      { queue.grow(task, storage) } -> std::same_as<bool>;
    };

}  // namespace livepool::detail
