#pragma once

#include <atomic>
#include <cstdint>

namespace livepool::os {

/// Rises in the child of each `fork`. An object that noted another value has lost its threads, and
/// its locks may be held for ever.
extern constinit std::atomic<std::uint8_t> forkCount;

inline std::uint8_t forkGeneration() noexcept { return forkCount.load(std::memory_order_relaxed); }

/// Starts the counting, if it has not started, and returns the present generation.
std::uint8_t watchForks() noexcept;

}  // namespace livepool::os
