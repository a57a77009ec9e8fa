#pragma once

#include <livepool/detail/future_core.h>
#include <livepool/hooks.h>

#include <array>
#include <optional>
#include <vector>

#include "base/backoff_lock.h"
#include "queues/task_lane.h"
#include "task/site_counter.h"

namespace livepool::detail {

/// A lane for each priority, and the ways of claiming a task from them. Pushing needs the producer
/// lock and all else the consumer lock. A claim passes over a task whose future is being
/// withdrawn, and leaves it to the canceller.
class TaskQueue {
 public:
  using Place = FutureCore::Place;
  /// Tells, with no lock, whether anything has been pushed since it was taken.
  using Tails = std::array<const std::byte*, 3>;

  static TaskRecord& recordAt(Place place) noexcept {
    return *static_cast<TaskRecord*>(place.entry);
  }
  static Priority priorityAt(Place place) noexcept {
    return static_cast<Chunk*>(place.block)->priority;
  }

  bool fits(const Arrival& task) noexcept {
    return lane(task.meta.priority()).fits(TaskRecord::sizeFor(task));
  }
  /// Needs both locks. After it, any one task of that priority fits.
  void grow(Priority priority) {
    lane(priority).grow();
    usesPriorities_ |= priority != Priority::normal;
  }
  void push(const Arrival& task) noexcept {
    TaskLane& into = lane(task.meta.priority());
    auto* const record = ::new (into.writePosition()) TaskRecord(task);
    record->link(task.host, {record, into.tailChunk()});
    into.publish(TaskRecord::sizeFor(task));
  }

  /// The next task to run, unless it was enqueued before `expiredBefore`.
  Place claimNext(os::Nanos expiredBefore) noexcept {
    for (;;) {
      TaskLane& from = usesPriorities_ ? mostUrgentLane() : lane(Priority::normal);
      TaskRecord* const record = from.front();
      if (record == nullptr || record->enqueuedAt() < expiredBefore) return {};
      if (Place place = claimFront(from, *record)) [[likely]]
        return place;
    }
  }
  /// All but the next `skipped` to run, in order. `places` has room for them.
  void claimAllAfter(std::int64_t skipped, std::vector<Place>& places) noexcept;
  /// A task that was enqueued before `before`.
  Place claimExpired(os::Nanos before) noexcept;
  /// The oldest task of the lowest priority, up to `highest`, that is not follow-up work.
  Place claimEvictable(Priority highest) noexcept;
  static void unlink(Place place) noexcept { recordAt(place).markDead(); }
  void release(Place place) noexcept {
    lane(priorityAt(place)).release(*static_cast<Chunk*>(place.block));
  }

  /// Whether the lane of the task claimed last has no more that were seen with it.
  bool hasCaughtUp(Place last) noexcept { return lane(priorityAt(last)).hasCaughtUp(); }
  bool hasClaimable() noexcept { return mostUrgentLane().front() != nullptr; }
  std::optional<os::Nanos> oldestEnqueuedAt() noexcept;
  Tails tails() const noexcept { return {lanes_[0].tail(), lanes_[1].tail(), lanes_[2].tail()}; }

  /// Takes `consumerLock` for one chunk at a time, and stops at the tail that it first saw.
  void countBySite(BackoffLock& consumerLock, SiteCounter& sites);

 private:
  TaskLane& lane(Priority priority) noexcept { return lanes_[static_cast<std::size_t>(priority)]; }
  TaskLane& mostUrgentLane() noexcept;

  static Place claimFront(TaskLane& from, TaskRecord& record) noexcept {
    from.popFront(record);
    if (record.isLinked()) from.prefetchFutures();
    if (!record.winsAgainstCancel()) [[unlikely]]
      return {};
    return Place{&record, from.headChunk()};
  }

  std::array<TaskLane, 3> lanes_{TaskLane(Priority::low), TaskLane(Priority::normal),
                                 TaskLane(Priority::high)};
  /// Until another priority is used, a claim looks at one lane.
  bool usesPriorities_ = false;
};

}  // namespace livepool::detail
