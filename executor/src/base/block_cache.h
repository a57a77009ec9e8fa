#pragma once

#include <cstddef>
#include <mutex>
#include <new>
#include <utility>

#include "base/cpu.h"
#include "base/parking_lock.h"

namespace livepool::detail {

/// Keeps a few blocks of one size for reuse. It is for memory that one thread allocates and another
/// frees, over which the two would otherwise fight for the allocator's lock.
class BlockCache {
 public:
  explicit BlockCache(std::size_t blockSize) noexcept : blockSize_(blockSize) {}
  ~BlockCache() {
    for (Block* block : {toHandOut_.first, returned_.first}) {
      while (block != nullptr) ::operator delete(std::exchange(block, block->next));
    }
  }
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;

  void* allocate() {
    std::unique_lock lock(toHandOut_.lock);
    if (toHandOut_.first == nullptr) {
      const std::lock_guard other(returned_.lock);
      toHandOut_.first = std::exchange(returned_.first, nullptr);
      returned_.count = 0;
    }
    Block* const block = toHandOut_.first;
    if (block == nullptr) {
      lock.unlock();
      return ::operator new(blockSize_);
    }
    toHandOut_.first = block->next;
    if (block->next != nullptr) os::prefetchForWrite(block->next, blockSize_);
    return block;
  }

  void free(void* block) noexcept {
    std::unique_lock lock(returned_.lock);
    if (returned_.count == mostReturned) {
      lock.unlock();
      ::operator delete(block);
      return;
    }
    returned_.first = ::new (block) Block{returned_.first};
    ++returned_.count;
  }

 private:
  /// As many again may be waiting to be handed out. That is what an idle user keeps: for keyed
  /// tasks, 25 KB.
  static constexpr int mostReturned = 48;

  struct Block {
    Block* next;
  };
  struct alignas(os::falseSharingRange) List {
    ParkingLock lock;
    Block* first = nullptr;
    int count = 0;
  };

  const std::size_t blockSize_;
  List toHandOut_;
  List returned_;
};

}  // namespace livepool::detail
