#include "queues/task_queue.h"

#include <algorithm>
#include <mutex>
#include <ranges>
#include <vector>

#include "base/scope_exit.h"

namespace livepool::detail {

TaskLane& TaskQueue::mostUrgentLane() noexcept {
  // A submitter's urgent task is published before its next one, so look at the lowest lane first:
  // whatever is seen there, anything more urgent that came before it is then seen too.
  TaskLane* chosen = &lane(Priority::normal);
  for (TaskLane& candidate : lanes_) {
    if (candidate.front() != nullptr) chosen = &candidate;
  }
  return *chosen;
}

void TaskQueue::claimAllAfter(std::int64_t skipped, std::vector<Place>& places) noexcept {
  for (TaskLane& from : std::views::reverse(lanes_)) {
    for (Chunk* chunk = from.headChunk(); chunk != nullptr; chunk = chunk->next) {
      from.forEachIn(*chunk, [&](TaskRecord& record) {
        if (skipped-- <= 0 && record.winsAgainstCancel())
          unlink(places.emplace_back(Place{&record, chunk}));
      });
    }
  }
}

TaskQueue::Place TaskQueue::claimExpired(os::Nanos before) noexcept {
  for (TaskLane& from : lanes_) {
    for (TaskRecord* record = from.front(); record != nullptr && record->enqueuedAt() < before;
         record = from.front()) {
      if (Place place = claimFront(from, *record)) return place;
    }
  }
  return {};
}

TaskQueue::Place TaskQueue::claimEvictable(Priority highest) noexcept {
  for (TaskLane* from = lanes_.data(); from <= &lane(highest);) {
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

std::optional<os::Nanos> TaskQueue::oldestEnqueuedAt() noexcept {
  std::optional<os::Nanos> oldest;
  for (TaskLane& candidate : lanes_) {
    if (const TaskRecord* const record = candidate.front()) {
      oldest = std::min(record->enqueuedAt(), oldest.value_or(record->enqueuedAt()));
    }
  }
  return oldest;
}

void TaskQueue::countBySite(BackoffLock& consumerLock, SiteCounter& sites) {
  std::vector<std::pair<std::source_location, os::Nanos>> copied;
  copied.reserve(Chunk::bytes / sizeof(TaskRecord));
  for (TaskLane& from : lanes_) {
    std::unique_lock lock(consumerLock);
    if (from.headChunk() == nullptr) continue;
    const std::int64_t lastSerial = from.tailChunk()->serial;
    Chunk* chunk = from.headChunk();
    ++chunk->holds;
    const ScopeExit unpin([&] {
      if (!lock) lock.lock();
      from.release(*chunk);
    });
    for (;;) {
      copied.clear();
      from.forEachIn(*chunk, [&](TaskRecord& record) {
        copied.emplace_back(record.site(), record.enqueuedAt());
      });
      lock.unlock();
      for (const auto& [site, enqueuedAt] : copied) sites.add(site, enqueuedAt);
      lock.lock();
      if (chunk->next == nullptr || chunk->next->serial > lastSerial) break;
      ++chunk->next->holds;
      from.release(*std::exchange(chunk, chunk->next));
    }
  }
}

}  // namespace livepool::detail
