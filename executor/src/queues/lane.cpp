#include "queues/lane.h"

#include <livepool/detail/future_core.h>

#include <algorithm>
#include <utility>

namespace livepool::detail {

Lane::~Lane() {
  while (tailChunk_ != nullptr) delete std::exchange(tailChunk_, tailChunk_->previous);
  while (spares_ != nullptr) delete std::exchange(spares_, spares_->next);
}

bool Lane::grow(std::unique_ptr<Chunk>& offered) noexcept {
  void* room = offered.release();
  if (room == nullptr) {
    if (spares_ == nullptr) return false;
    room = std::exchange(spares_, spares_->next);
    --spareCount_;
  }
  auto* const chunk = ::new (room) Chunk;
  chunk->priority = priority_;
  Chunk* const sealed = std::exchange(tailChunk_, chunk);
  std::byte* const sealedEnd = std::exchange(write_, chunk->begin());
  writeEnd_ = write_ + Chunk::bytes;
  tail_.store(write_, std::memory_order_release);
  if (sealed == nullptr) {
    moveHeadTo(*chunk);
    return true;
  }
  chunk->previous = sealed;
  chunk->serial = sealed->serial + 1;
  sealed->next = chunk;
  sealed->end = sealedEnd;
  sealed->references += std::exchange(written_, 0);
  if (sealed->references == 0) recycle(*sealed);
  return true;
}

bool Lane::refresh() noexcept {
  if (headChunk_ == nullptr) return false;
  while (head_ == headChunk_->end) moveHeadTo(*headChunk_->next);
  limit_ = endOf(*headChunk_);
  return head_ != limit_;
}

std::pair<TaskRecord*, Chunk*> Lane::nextEvictable() noexcept {
  if (front() == nullptr) return {};
  if (evictionChunk_ == nullptr || evictionChunk_->serial < headChunk_->serial ||
      (evictionChunk_ == headChunk_ && evictionCursor_ < head_)) {
    evictionChunk_ = headChunk_;
    evictionCursor_ = head_;
  }
  for (;;) {
    while (evictionCursor_ == evictionChunk_->end) {
      evictionChunk_ = evictionChunk_->next;
      evictionCursor_ = evictionChunk_->begin();
    }
    if (evictionCursor_ == endOf(*evictionChunk_)) return {};
    auto* const record = reinterpret_cast<TaskRecord*>(evictionCursor_);
    evictionCursor_ += record->size();
    if (!record->isDead() && record->isEvictable()) return {record, evictionChunk_};
  }
}

void Lane::prefetchFutures() noexcept {
  for (prefetched_ = std::max(prefetched_, head_);
       prefetched_ != limit_ && prefetched_ - head_ < futurePrefetchDistance;) {
    auto& record = *reinterpret_cast<TaskRecord*>(prefetched_);
    prefetched_ += record.size();
    if (record.isDead() || !record.isLinked()) continue;
    const auto* const future = reinterpret_cast<const std::byte*>(record.callable().future());
    os::prefetchForWrite(future);
    os::prefetchForWrite(future + sizeof(FutureCore));  // its result and its callable
  }
}

void Lane::moveHeadTo(Chunk& chunk) noexcept {
  headChunk_ = &chunk;
  head_ = limit_ = prefetched_ = chunk.begin();
}

void Lane::recycle(Chunk& chunk) noexcept {
  if (&chunk == headChunk_) moveHeadTo(*chunk.next);
  if (&chunk == evictionChunk_) {
    evictionChunk_ = chunk.next;
    evictionCursor_ = evictionChunk_->begin();
  }
  chunk.next->previous = chunk.previous;
  if (chunk.previous != nullptr) chunk.previous->next = chunk.next;
  if (spareCount_ == sparesKept) {
    delete &chunk;
    return;
  }
  chunk.next = std::exchange(spares_, &chunk);
  ++spareCount_;
}

}  // namespace livepool::detail
