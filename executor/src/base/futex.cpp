#include "base/futex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace livepool::os {

void futexWait(const Futex& word, std::uint32_t expected, detail::Deadline deadline) noexcept {
  // FUTEX_WAIT_BITSET takes an absolute time on CLOCK_MONOTONIC.
  const timespec at = detail::toTimespec(deadline);
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected,
          deadline == detail::never ? nullptr : &at, nullptr, FUTEX_BITSET_MATCH_ANY);
}

void futexWake(const Futex* word, int count) noexcept {
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count);
}

void sleepFor(Duration time) noexcept { futexWait(Futex{0}, 0, detail::deadlineAfter(time)); }

}  // namespace livepool::os
