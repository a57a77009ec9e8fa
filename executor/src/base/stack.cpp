#include "base/stack.h"

#include <pthread.h>

#include <algorithm>
#include <cstdint>

namespace livepool::os {
namespace {

/// Enough to throw an exception.
constexpr std::uintptr_t leastReserve = std::uintptr_t{16} * 1024;

struct Stack {
  /// Its lowest address. It grows towards this.
  std::uintptr_t limit = 0;
  std::size_t size = 0;
};

Stack stackOfThisThread() noexcept {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* limit = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &limit, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(limit), size};
}

}  // namespace

bool stackIsLow() noexcept {
  thread_local const Stack stack = stackOfThisThread();
  // The size includes thread-local storage, which may be most of it, so measure what is usable.
  constinit thread_local std::uintptr_t usable = 0;
  const std::uintptr_t left =
      reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - stack.limit;
  if (left >= stack.size) return false;
  usable = std::max(usable, left);
  return left < std::max(usable / 4, leastReserve);
}

}  // namespace livepool::os
