#include "base/fork.h"

#include <pthread.h>

namespace livepool::os {

constinit std::atomic<std::uint8_t> forkCount{0};

std::uint8_t watchForks() noexcept {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { ++forkCount; });
  return forkGeneration();
}

}  // namespace livepool::os
