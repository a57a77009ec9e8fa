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

/// The clock that times tasks. Reading it is most of what a task costs, so where the kernel itself
/// trusts the CPU's counter, that stands in for `steady_clock` for a millisecond at a time.
///
/// The counter may jump either way after a suspend or a restore. A reading that is not within that
/// millisecond is never returned: `steady_clock` answers, and the counter is rebased on it.
class TaskClock {
 public:
  /// Nanoseconds from any origin, which may wrap around.
  using Count = std::uint64_t;

  struct Sources {
    Nanos (*steady)() noexcept = steadyNanos;
    /// Null if there is none to use.
    Count (*counter)() noexcept = nullptr;
  };

  /// For tests: each pool that is made while this exists times its tasks by `sources`, for life.
  /// Sleeps still take real time.
  class Injection {
   public:
    explicit Injection(Sources sources) noexcept
        : sources_(sources), outer_(injected.exchange(&sources_)) {}
    ~Injection() { injected = outer_; }
    Injection(const Injection&) = delete;
    Injection& operator=(const Injection&) = delete;

   private:
    Sources sources_;
    const Sources* outer_;
  };

  /// The first call takes a millisecond, to measure the counter's rate.
  static TaskClock forNewPool() noexcept;

  Nanos now() const noexcept {
#if defined(__x86_64__)
    if (nanosPerTick_ != 0) [[likely]] {
      const Count time = timeAt(readCounter(nanosPerTick_));
      if (isTrusted(time)) [[likely]]
        return static_cast<Nanos>(time);
    }
#endif
    return readSources();
  }

 private:
  /// The top half of a product needs no shift. So the counter must be faster than 1 GHz.
  static constexpr int fractionBits = 64;
  static constexpr Count trustedFor = 1'000'000;
  /// How far apart the two clocks may be read for a rebase.
  static constexpr Count widestPair = 10'000;
  static inline constinit std::atomic<const Sources*> injected{nullptr};

  TaskClock() noexcept;
  explicit TaskClock(Sources sources) noexcept : sources_(sources) {}

#if defined(__x86_64__)
  static Count readCounter(std::uint64_t nanosPerTick) noexcept {
    __extension__ using Wide = unsigned __int128;
    return static_cast<Count>(Wide{__builtin_ia32_rdtsc()} * nanosPerTick >> fractionBits);
  }
#endif
  Count timeAt(Count count) const noexcept {
    return count + offset_.load(std::memory_order_relaxed);
  }
  bool isTrusted(Count time) const noexcept {
    return time - rebasedAt_.load(std::memory_order_relaxed) < trustedFor;
  }
  Nanos readSources() const noexcept;

  /// Fixed point; 0 if the CPU's counter is not used.
  std::uint64_t nanosPerTick_ = 0;
  // These two need not be of one rebase: an outdated one of either only fails `isTrusted`.
  mutable std::atomic<Count> offset_{0};
  mutable std::atomic<Count> rebasedAt_{Count{1} << 63};
  Sources sources_;
};

}  // namespace livepool::os
