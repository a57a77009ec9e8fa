#pragma once

#include <array>
#include <limits>
#include <memory>
#include <utility>

#include "queues/lane.h"
#include "queues/task_queue.h"

namespace livepool::detail {

/// First in, first out within each priority, with a lane for each.
class FifoQueue final : public TaskQueue {
 public:
  static constexpr bool isTimed = false;

  /// It has a chunk only when the last is full and there is no spare.
  struct Storage {
    Storage(const Arrival& /*task*/, const Timing& /*timing*/) noexcept {}
    void allocateMore() { chunk = std::make_unique_for_overwrite<Chunk>(); }

    std::unique_ptr<Chunk> chunk;
  };

  bool fits(const Arrival& task) noexcept {
    return lane(task.meta.priority()).fits(TaskRecord::sizeFor(task));
  }
  bool grow(const Arrival& task, Storage& storage) noexcept {
    usesPriorities_ |= task.meta.priority() != Priority::normal;
    return lane(task.meta.priority()).grow(storage.chunk);
  }
  void push(const Arrival& task, Storage& /*storage*/) noexcept {
    Lane& into = lane(task.meta.priority());
    const std::size_t size = TaskRecord::sizeFor(task);
    auto* const record = ::new (into.writePosition()) TaskRecord(task);
    if (task.callable.ops->future != nullptr) record->link(task.host, {record, into.tailChunk()});
    into.publish(size);
  }

  Place claimNext(os::Nanos expiredBefore) noexcept override {
    for (;;) {
      Lane& from = usesPriorities_ ? mostUrgentLane() : lane(Priority::normal);
      TaskRecord* const record = from.front();
      if (record == nullptr || record->enqueuedAt() < expiredBefore) return {};
      if (Place place = claimFront(from, *record)) [[likely]]
        return place;
    }
  }
  void remove(Place place) noexcept override { recordAt(place).markDead(); }
  void release(Place place) noexcept override {
    lane(chunkAt(place).priority).release(chunkAt(place));
  }
  QueuedTask view(Place place) const noexcept override {
    return {recordAt(place).callable(), recordAt(place).meta(chunkAt(place).priority),
            recordAt(place).heldFor()};
  }
  os::Nanos readySince(Place place, os::Nanos /*now*/) const noexcept override {
    return recordAt(place).enqueuedAt();
  }
  std::optional<os::Nanos> oldestReady(os::Nanos now) noexcept override;
  /// It stops at the tail that it first saw.
  void list(Listing& listing, os::Nanos now) override;
  Place claimFirst() noexcept override { return claimNext(std::numeric_limits<os::Nanos>::min()); }
  void claimAll(std::int64_t skipped, std::vector<Place>& places) noexcept override;
  Place claimExpired(os::Nanos before) noexcept override;
  Place claimEvictable(Priority highest) noexcept override;

  // With these two, workers spin and let batches build. A queue without them only loses that speed.

  /// Needs no lock, and changes with each `push`.
  std::array<const std::byte*, 3> tails() const noexcept {
    return {lanes_[0].tail(), lanes_[1].tail(), lanes_[2].tail()};
  }
  /// Whether the claim after `last` would have to look at what submitters are writing.
  bool hasCaughtUp(Place last) noexcept { return lane(chunkAt(last).priority).hasCaughtUp(); }

 private:
  static TaskRecord& recordAt(Place place) noexcept {
    return *static_cast<TaskRecord*>(place.entry);
  }
  static Chunk& chunkAt(Place place) noexcept { return *static_cast<Chunk*>(place.block); }

  Lane& lane(Priority priority) noexcept { return lanes_[std::to_underlying(priority)]; }
  Lane& mostUrgentLane() noexcept;

  static Place claimFront(Lane& from, TaskRecord& record) noexcept {
    from.popFront(record);
    if (record.isLinked()) from.prefetchFutures();
    if (!record.winsAgainstCancel()) [[unlikely]]
      return {};
    return Place{&record, from.headChunk()};
  }

  std::array<Lane, 3> lanes_{Lane(Priority::low), Lane(Priority::normal), Lane(Priority::high)};
  /// Until another priority is used, a claim looks at one lane.
  bool usesPriorities_ = false;
};

}  // namespace livepool::detail
