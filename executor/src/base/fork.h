#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <mutex>

namespace livepool::os {

/// Rises in the child of each `fork`. An object that noted another value has lost its threads, and
/// its locks may be held for ever.
extern constinit std::atomic<std::uint8_t> forkCount;

inline std::uint8_t forkGeneration() noexcept { return forkCount.load(std::memory_order_relaxed); }

/// Starts the counting, if it has not started, and returns the present generation.
std::uint8_t watchForks() noexcept;

/// A process-wide mutex, one for each `Tag`, that is never locked in a forked child. No other such
/// mutex may be taken under it.
template <class Tag>
std::mutex& forkSafeMutex() noexcept {
  static constinit std::mutex mutex;
  constexpr auto unlock = [] { mutex.unlock(); };
  [[maybe_unused]] static const int once = pthread_atfork([] { mutex.lock(); }, unlock, unlock);
  return mutex;
}

}  // namespace livepool::os
