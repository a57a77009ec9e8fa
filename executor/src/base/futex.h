#pragma once

#include <livepool/detail/deadline.h>

#include <atomic>
#include <cstdint>
#include <limits>

namespace livepool::os {

using Futex = std::atomic<std::uint32_t>;

inline constexpr int everyone = std::numeric_limits<int>::max();

/// Sleeps while `word` is `expected`, until `deadline`. It may return early for no reason.
void futexWait(const Futex& word, std::uint32_t expected, detail::Deadline deadline) noexcept;

/// Uses only the address, so `word` may already have been freed: at worst another waiter at that
/// address returns early.
void futexWake(const Futex* word, int count) noexcept;

/// Unlike `nanosleep`, not a cancellation point.
void sleepFor(Duration time) noexcept;

}  // namespace livepool::os
