#include "base/futex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace livepool::os {

void futexWait(const Futex& word, std::uint32_t expected, detail::Deadline deadline) noexcept {
  // FUTEX_WAIT_BITSET takes an absolute time on CLOCK_MONOTONIC, which is `steady_clock`.
  const std::int64_t nanos = deadline.time_since_epoch().count();
  const timespec at{.tv_sec = nanos / 1'000'000'000, .tv_nsec = nanos % 1'000'000'000};
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected,
          deadline == detail::never ? nullptr : &at, nullptr, FUTEX_BITSET_MATCH_ANY);
}

void futexWake(const Futex* word, int count) noexcept {
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count);
}

void sleepFor(Duration time) noexcept { futexWait(Futex{0}, 0, detail::deadlineAfter(time)); }

}  // namespace livepool::os
