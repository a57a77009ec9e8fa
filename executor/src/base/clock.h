#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace livepool::os {

using Nanos = std::int64_t;

inline Nanos steadyNanos() noexcept {
  return std::chrono::steady_clock::now().time_since_epoch().count();
}

/// The time from `start` to `now`. It is never negative, though two CPUs' counters may differ.
inline std::chrono::nanoseconds elapsed(Nanos start, Nanos now) noexcept {
  return std::chrono::nanoseconds(now > start ? now - start : 0);
}

/// The clock that times tasks. Reading it is most of what a task costs, so it is the CPU's counter
/// where the kernel itself trusts that, and `steady_clock` elsewhere. It may drift from
/// `steady_clock` by some parts in 100,000, so timers do not use it.
class TaskClock {
 public:
  using Source = Nanos (*)() noexcept;

  /// For tests: each pool that is made while this exists times its tasks by `source`, for life.
  /// Sleeps still take real time.
  class Injection {
   public:
    explicit Injection(Source source) noexcept : outer_(injected.exchange(source)) {}
    ~Injection() { injected = outer_; }
    Injection(const Injection&) = delete;
    Injection& operator=(const Injection&) = delete;

   private:
    Source outer_;
  };

  /// The first call takes a millisecond, to measure the counter's rate.
  static TaskClock forNewPool() noexcept;

  Nanos now() const noexcept {
#if defined(__x86_64__)
    if (nanosPerTick_ != 0) [[likely]] {
      __extension__ using Wide = unsigned __int128;
      return static_cast<Nanos>(Wide{__builtin_ia32_rdtsc()} * nanosPerTick_ >> fractionBits);
    }
#endif
    return source_();
  }

 private:
  /// The top half of a product needs no shift. So the counter must be faster than 1 GHz.
  static constexpr int fractionBits = 64;
  static inline constinit std::atomic<Source> injected{nullptr};

  TaskClock() noexcept;
  explicit TaskClock(Source source) noexcept : source_(source) {}

  /// Fixed point; 0 if the counter is not used.
  std::uint64_t nanosPerTick_ = 0;
  Source source_ = steadyNanos;
};

}  // namespace livepool::os
