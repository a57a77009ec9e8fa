#pragma once

#include <algorithm>

#include "base/clock.h"
#include "base/cpu.h"

namespace livepool::detail {

/// Waits without touching shared memory.
inline void pauseFor(os::Nanos time) noexcept {
  for (const os::Nanos end = os::steadyNanos() + time; os::steadyNanos() < end;) os::pause();
}

/// Spinning before a sleep, kept up only while it pays, for one thread at a time. It never yields:
/// beside busy processes that would cost a whole time slice.
class AdaptiveSpin {
 public:
  /// About what a sleep and a wake-up cost.
  static constexpr os::Nanos longestSpin = 15'000;

  /// Whether to spin this time. Ask once for each wait.
  bool worthTrying() noexcept {
    if (credit_ == 0 && ++skipped_ >= skipsBetweenProbes) {
      skipped_ = 0;
      credit_ = probeCredit;
    }
    return credit_ > 0 && os::hasSeveralCpus();
  }

  /// Returns whether `ready` came true in time.
  template <class Predicate>
  bool until(Predicate ready) noexcept {
    for (const os::Nanos end = os::steadyNanos() + longestSpin; !ready(); os::pause()) {
      if (os::steadyNanos() >= end) {
        --credit_;
        return false;
      }
    }
    credit_ = std::min(credit_ + 1, fullCredit);
    return true;
  }

 private:
  static constexpr int fullCredit = 8;
  /// Two, because the first spin may be spent waiting for the other thread to wake.
  static constexpr int probeCredit = 2;
  /// Under a light load, where every spin fails, this keeps their cost to a few percent of a
  /// wake-up.
  static constexpr int skipsBetweenProbes = 128;

  int credit_ = probeCredit;
  int skipped_ = 0;
};

}  // namespace livepool::detail
