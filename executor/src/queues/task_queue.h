#pragma once

// What a pool needs of its queue. A queue is order and storage only: it has no thread, takes no
// lock, counts nothing for the ledger and runs none of the program's code but a `noexcept` move.
//
// A task leaves by being claimed, and whoever claims it must run it or drop it. Its place stays
// valid until it is released, so the task runs or is destroyed where it lies, with no lock held.
// Each claim passes over a task whose future is being cancelled, and leaves it to the canceller.
//
// To add a discipline, write a class that satisfies `PoolQueue`, name it as `ExecutorQueue` in
// livepool/thread_pool_executor.h, and include it in api/pools.cpp.

#include <livepool/executor.h>
#include <livepool/pool_stats.h>

#include <concepts>
#include <functional>
#include <optional>
#include <vector>

#include "task/task_record.h"

namespace livepool::detail {

using Place = FutureCore::Place;

struct QueuedTask {
  Callable callable;
  TaskMeta meta;
  os::Nanos heldFor = 0;
};

/// The ways out of a queue. Unless it says otherwise, a member needs both of the pool's locks, and
/// a time is on the task clock. A claim that finds nothing returns an empty place.
class TaskQueue {
 public:
  /// The next task to run, unless that has been ready since before `expiredBefore`.
  virtual Place claimNext(os::Nanos expiredBefore) noexcept = 0;
  /// Claims a task out of turn. The caller has won it through its future.
  virtual void remove(Place place) noexcept = 0;
  /// Frees the place of a claimed task whose life has ended.
  virtual void release(Place place) noexcept = 0;

  // These two need no lock for a task that the caller has claimed.
  virtual QueuedTask view(Place place) const noexcept = 0;
  virtual os::Nanos readySince(Place place, os::Nanos now) const noexcept = 0;

  /// When the task that has been ready for longest became so.
  virtual std::optional<os::Nanos> oldestReady(os::Nanos now) noexcept = 0;

  /// Receives the queued tasks in slices, so that a long queue stalls nobody.
  class Listing {
   public:
    static constexpr std::size_t longestSlice = 512;

    virtual void add(std::source_location site, os::Nanos since) noexcept = 0;
    /// Lets go of the locks for a moment. It may throw, and has the locks again if it does.
    virtual void endSlice() = 0;

   protected:
    ~Listing() = default;
  };
  virtual void list(Listing& listing, os::Nanos now) = 0;

  /// The first task in order, whether or not it is ready.
  virtual Place claimFirst() noexcept = 0;
  /// All but the first `skipped`, in order. `places` has room for them.
  virtual void claimAll(std::int64_t skipped, std::vector<Place>& places) noexcept = 0;

  // For `queueTimeout` and `discardOldest`. A queue that takes neither needs neither.

  virtual Place claimExpired(os::Nanos /*before*/) noexcept { return {}; }
  /// The oldest task of the lowest priority, up to `highest`, that may be evicted.
  virtual Place claimEvictable(Priority /*highest*/) noexcept { return {}; }

 protected:
  ~TaskQueue() = default;
};

/// Adds the way in. The class is final, so that the calls of the hot path are inlined.
template <class Queue>
concept PoolQueue =
    std::derived_from<Queue, TaskQueue> && std::is_final_v<Queue> &&
    requires(Queue queue, const Arrival& task, typename Queue::Slot slot) {
      // If false, each task is ready as it arrives, and `claimNext` and `release` need only the
      // worker lock, so they must be safe beside `push`. If true, see `TimerQueue`.
      { Queue::isTimed } -> std::convertible_to<bool>;
      // The memory that one submission brings along. Both of these are called with no lock.
      requires std::constructible_from<typename Queue::Slot, const Arrival&, const Timing&>;
      slot.allocateMore();
      // The submit lock suffices for these two.
      { queue.fits(task) } -> std::same_as<bool>;
      queue.push(task, slot);
      // Makes `fits` true, or returns false if the slot must allocate more first.
      { queue.grow(task, slot) } -> std::same_as<bool>;
    };

}  // namespace livepool::detail
