#include "queues/fifo_queue.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "base/scope_exit.h"

namespace livepool::detail {

Lane& FifoQueue::mostUrgentLane() noexcept {
  // A submitter's urgent task is published before its next one, so look at the lowest lane first:
  // whatever is seen there, anything more urgent that came before it is then seen too.
  Lane* chosen = &lane(Priority::normal);
  for (Lane& candidate : lanes_) {
    if (candidate.front() != nullptr) chosen = &candidate;
  }
  return *chosen;
}

void FifoQueue::claimAll(std::int64_t skipped, std::vector<Place>& places) noexcept {
  for (Lane& from : std::views::reverse(lanes_)) {
    for (Chunk* chunk = from.headChunk(); chunk != nullptr; chunk = chunk->next) {
      from.forEachIn(*chunk, [&](TaskRecord& record) {
        if (skipped-- <= 0 && record.winsAgainstCancel())
          remove(places.emplace_back(Place{&record, chunk}));
      });
    }
  }
}

Place FifoQueue::claimExpired(os::Nanos before) noexcept {
  for (Lane& from : lanes_) {
    for (TaskRecord* record = from.front(); record != nullptr && record->enqueuedAt() < before;
         record = from.front()) {
      if (Place place = claimFront(from, *record)) return place;
    }
  }
  return {};
}

Place FifoQueue::claimEvictable(Priority highest) noexcept {
  for (Lane* from = lanes_.data(); from <= &lane(highest);) {
    const auto [record, chunk] = from->nextEvictable();
    if (record == nullptr) {
      ++from;
    } else if (record->winsAgainstCancel()) {
      record->markDead();
      return {record, chunk};
    }
  }
  return {};
}

std::optional<os::Nanos> FifoQueue::oldestReady(os::Nanos /*now*/) noexcept {
  std::optional<os::Nanos> oldest;
  for (Lane& candidate : lanes_) {
    if (const TaskRecord* const record = candidate.front()) {
      oldest = std::min(record->enqueuedAt(), oldest.value_or(record->enqueuedAt()));
    }
  }
  return oldest;
}

void FifoQueue::list(Listing& listing, os::Nanos /*now*/) {
  static_assert(Chunk::bytes / (sizeof(TaskRecord) + storedAlignment) <= Listing::longestSlice);
  for (Lane& from : lanes_) {
    Chunk* chunk = from.headChunk();
    if (chunk == nullptr) continue;
    const std::int64_t lastSerial = from.tailChunk()->serial;
    ++chunk->references;
    const ScopeExit unpin([&] { from.release(*chunk); });
    for (;;) {
      from.forEachIn(*chunk, [&](TaskRecord& record) {
        listing.add(record.site(), record.enqueuedAt() - record.heldFor());
      });
      listing.endSlice();
      if (chunk->next == nullptr || chunk->next->serial > lastSerial) break;
      ++chunk->next->references;
      from.release(*std::exchange(chunk, chunk->next));
    }
  }
}

}  // namespace livepool::detail
