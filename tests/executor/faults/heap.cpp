#include "executor/faults/heap.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace livepool::test::heap {
namespace {

std::atomic<std::int64_t> inUse{0};
thread_local std::int64_t made = 0;
std::atomic<bool> armed{false};
std::atomic<bool> persistent{false};
std::atomic<std::int64_t> successesLeft{0};

void* allocate(std::size_t size, std::size_t alignment) noexcept {
  if (armed.load(std::memory_order_relaxed)) {
    const std::int64_t left = successesLeft--;
    if (left == 0 || (left < 0 && persistent)) return nullptr;
  }
  void* block = nullptr;
  if (posix_memalign(&block, std::max(alignment, sizeof(void*)), size) != 0) return nullptr;
  ++made;
  inUse.fetch_add(static_cast<std::int64_t>(malloc_usable_size(block)), std::memory_order_relaxed);
  return block;
}

void* allocateOrThrow(std::size_t size, std::size_t alignment) {
  void* const block = allocate(size, alignment);
  return block != nullptr ? block : throw std::bad_alloc();
}

void release(void* block) noexcept {
  inUse.fetch_sub(static_cast<std::int64_t>(malloc_usable_size(block)), std::memory_order_relaxed);
  std::free(block);
}

}  // namespace

std::int64_t bytesInUse() { return inUse; }
std::int64_t allocations() { return made; }

void failAfter(std::int64_t count, bool persists) {
  successesLeft = count;
  persistent = persists;
  armed = true;
}

bool heal() {
  armed = false;
  return successesLeft < 0;
}

}  // namespace livepool::test::heap

// Every form, since a sanitizer would supply its own for any that is left out.
namespace heap = livepool::test::heap;
void* operator new(std::size_t size) { return heap::allocateOrThrow(size, 16); }
void* operator new[](std::size_t size) { return heap::allocateOrThrow(size, 16); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  return heap::allocate(size, 16);
}
void* operator new(std::size_t size, std::align_val_t to) {
  return heap::allocateOrThrow(size, static_cast<std::size_t>(to));
}
void operator delete(void* block) noexcept { heap::release(block); }
void operator delete[](void* block) noexcept { heap::release(block); }
void operator delete(void* block, std::size_t) noexcept { heap::release(block); }
void operator delete[](void* block, std::size_t) noexcept { heap::release(block); }
void operator delete(void* block, std::align_val_t) noexcept { heap::release(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { heap::release(block); }
