#pragma once

#include <chrono>
#include <cstdint>

namespace livepool::os {

using Nanos = std::int64_t;

inline Nanos steadyNanos() noexcept {
  return std::chrono::steady_clock::now().time_since_epoch().count();
}

/// The clock that times tasks. Reading it is most of what a task costs, so it is the CPU's counter
/// where the kernel itself trusts that, and `steady_clock` elsewhere. It may drift from
/// `steady_clock` by some parts in 100,000, so timers do not use it.
class TaskClock {
 public:
  /// The first call takes a millisecond, to measure the counter's rate.
  static const TaskClock& calibrated() noexcept;

  Nanos now() const noexcept {
#if defined(__x86_64__)
    if (nanosPerTick_ != 0) [[likely]] {
      __extension__ using Wide = unsigned __int128;
      return static_cast<Nanos>(Wide{__builtin_ia32_rdtsc()} * nanosPerTick_ >> fractionBits);
    }
#endif
    return steadyNanos();
  }

 private:
  static constexpr int fractionBits = 32;

  TaskClock() noexcept;

  /// Fixed point; 0 if the counter is not used.
  std::uint64_t nanosPerTick_ = 0;
};

}  // namespace livepool::os
