#include "base/backoff_lock.h"

#include <algorithm>

#include "base/adaptive_spin.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "base/futex.h"

namespace livepool::detail {
namespace {

/// Long enough for the winner to submit a few hundred tasks for each hand-over of its cache lines.
constexpr os::Nanos standAside = 4'000;
/// A holder that has not let go after this long has lost its CPU.
constexpr os::Nanos longestSpin = 10'000;
constexpr int yieldsBeforeSleeping = 4;
constexpr std::chrono::microseconds firstSleep{20};
/// Sleeps grow, because each waiter that wakes may take the CPU from the holder.
constexpr std::chrono::microseconds longestSleep{160};

}  // namespace

void BackoffLock::waitAndLock(Holder as, Holder rival) noexcept {
  const auto take = [&] {
    rival = holder_.load(std::memory_order_relaxed);
    if (rival == free) rival = tryLock(as);
    return rival == free;
  };
  if (os::hasSeveralCpus()) {
    const os::Nanos end = os::steadyNanos() + longestSpin;
    for (os::Nanos now = 0; now < end; now = os::steadyNanos()) {
      if (as == heldBySubmitter && rival == heldBySubmitter) pauseFor(standAside);
      if (take()) return;
    }
  }
  for (int yields = 0; yields < yieldsBeforeSleeping; ++yields) {
    os::yield();
    if (take()) return;
  }
  for (auto sleep = firstSleep;; sleep = std::min(2 * sleep, longestSleep)) {
    os::sleepFor(sleep);
    // It no longer stands aside, so it has the better chance against those who do.
    const os::Nanos end = os::steadyNanos() + (os::hasSeveralCpus() ? standAside : 0);
    do {
      if (take()) return;
    } while (os::steadyNanos() < end);
  }
}

}  // namespace livepool::detail
