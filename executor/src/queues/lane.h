#pragma once

#include <livepool/task.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

#include "base/cpu.h"
#include "task/task_record.h"

namespace livepool::detail {

/// Records of one priority, end to end. Its header is guarded by the worker lock.
struct Chunk {
  static constexpr std::size_t bytes = 16 * std::size_t{1024} - 96;  // 16 KiB with all headers

  std::byte* begin() noexcept { return data.data(); }
  bool isSealed() const noexcept { return end != nullptr; }

  Chunk* previous = nullptr;
  Chunk* next = nullptr;
  /// After the last record, once no more are written here.
  std::byte* end = nullptr;
  /// Records not yet released, and listings in progress. The records are added in only when it is
  /// sealed.
  std::int64_t references = 0;
  std::int64_t serial = 0;
  Priority priority = Priority::normal;
  /// Keeps the header, which workers write, off the cache lines that submitters write.
  std::array<std::byte, 32> padding;
  alignas(storedAlignment) std::array<std::byte, bytes> data;
};

/// A first-in, first-out list of chunks. It takes no locks: each member says which it needs.
/// Chunks are freed singly, so a long task keeps only its own, and memory is at most one chunk for
/// each live or running task, plus the tail and a few spares.
class Lane {
 public:
  explicit Lane(Priority priority) noexcept : priority_(priority) {}
  ~Lane();
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;

  // The submit lock.

  bool fits(std::size_t size) const noexcept {
    return static_cast<std::size_t>(writeEnd_ - write_) >= size;
  }
  std::byte* writePosition() const noexcept { return write_; }
  Chunk* tailChunk() const noexcept { return tailChunk_; }
  /// Makes the record just written at `writePosition` visible to workers.
  void publish(std::size_t size) noexcept {
    write_ += size;
    ++written_;
    prefetchAhead(size);
    tail_.store(write_, std::memory_order_release);
  }

  /// Both locks: seals the tail chunk and starts another, which is `offered` or else a spare.
  /// Returns false if there is neither.
  bool grow(std::unique_ptr<Chunk>& offered) noexcept;

  // The worker lock.

  /// The oldest live record, in `headChunk`; null if there is none.
  TaskRecord* front() noexcept {
    while (head_ != limit_ || refresh()) {
      auto* const record = reinterpret_cast<TaskRecord*>(head_);
      if (!record->isDead()) [[likely]]
        return record;
      head_ += record->size();
    }
    return nullptr;
  }
  /// Whether the next `front` has to read the tail, and so take its cache line from the submitter.
  bool hasCaughtUp() const noexcept { return head_ == limit_ && !headChunk_->isSealed(); }
  Chunk* headChunk() const noexcept { return headChunk_; }
  void popFront(TaskRecord& front) noexcept { head_ += front.size(); }
  /// Passes the oldest live record that may be evicted, and returns it with its chunk. The
  /// next call goes on from there, so no record is looked at twice.
  std::pair<TaskRecord*, Chunk*> nextEvictable() noexcept;
  /// Starts fetching the futures of the next few records, which their submitter wrote last.
  void prefetchFutures() noexcept;
  /// Gives back the reference of a record or a listing.
  void release(Chunk& chunk) noexcept {
    if (--chunk.references == 0 && chunk.isSealed()) [[unlikely]]
      recycle(chunk);
  }

  /// Calls `visit(record)` for the live records of `chunk` that the head has not passed.
  template <class Visit>
  void forEachIn(Chunk& chunk, Visit visit) {
    if (chunk.serial < headChunk_->serial) return;
    std::byte* const end = endOf(chunk);
    for (std::byte* at = &chunk == headChunk_ ? head_ : chunk.begin(); at != end;) {
      auto& record = *reinterpret_cast<TaskRecord*>(at);
      at += record.size();
      if (!record.isDead()) visit(record);
    }
  }

  /// No lock: changes with each record that is published.
  const std::byte* tail() const noexcept { return tail_.load(std::memory_order_relaxed); }

 private:
  /// Far enough ahead to hide a transfer between cores. Four times as far was no faster.
  static constexpr std::ptrdiff_t prefetchDistance = 512;
  static constexpr std::ptrdiff_t futurePrefetchDistance = 256;
  static constexpr int sparesKept = 4;

  /// As many bytes as were just written. An address beyond the chunk does no harm.
  void prefetchAhead(std::size_t size) const noexcept {
    const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(write_) + prefetchDistance;
    for (std::size_t offset = 0; offset < size; offset += os::cacheLine) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      os::prefetchForWrite(reinterpret_cast<const void*>(ahead + offset));
    }
  }

  std::byte* endOf(const Chunk& chunk) const noexcept {
    return chunk.isSealed() ? chunk.end : tail_.load(std::memory_order_acquire);
  }
  bool refresh() noexcept;
  void moveHeadTo(Chunk& chunk) noexcept;
  void recycle(Chunk& chunk) noexcept;

  alignas(os::falseSharingRange) std::byte* write_ = nullptr;
  std::byte* writeEnd_ = nullptr;
  std::int64_t written_ = 0;
  Chunk* tailChunk_ = nullptr;
  const Priority priority_;

  alignas(os::falseSharingRange) std::atomic<std::byte*> tail_{nullptr};

  alignas(os::falseSharingRange) std::byte* head_ = nullptr;
  /// How far the head can go before it must read the tail again.
  std::byte* limit_ = nullptr;
  /// How far `prefetchFutures` has got.
  std::byte* prefetched_ = nullptr;
  Chunk* headChunk_ = nullptr;
  Chunk* spares_ = nullptr;
  int spareCount_ = 0;
  /// How far `nextEvictable` has got.
  std::byte* evictionCursor_ = nullptr;
  Chunk* evictionChunk_ = nullptr;
};

}  // namespace livepool::detail
