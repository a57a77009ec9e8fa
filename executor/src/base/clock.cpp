#include "base/clock.h"

#include <cmath>
#include <limits>

#include "base/futex.h"
#include "base/small_file.h"

namespace livepool::os {

#if defined(__x86_64__)
namespace {

struct Reading {
  std::uint64_t ticks = 0;
  Nanos nanos = 0;
};

/// Both clocks at one moment: the tightest of several tries, since any one may be interrupted.
Reading readBoth() noexcept {
  Reading best;
  std::uint64_t narrowest = std::numeric_limits<std::uint64_t>::max();
  for (int attempt = 0; attempt < 16; ++attempt) {
    const std::uint64_t before = __builtin_ia32_rdtsc();
    const Nanos nanos = steadyNanos();
    const std::uint64_t width = __builtin_ia32_rdtsc() - before;
    if (width < narrowest) {
      narrowest = width;
      best = {before + width / 2, nanos};
    }
  }
  return best;
}

/// Nanoseconds for each tick, or 0 if the counter is not to be used.
double measureRate() noexcept {
  const SmallFile source("/sys/devices/system/clocksource/clocksource0/current_clocksource");
  if (source.text() != "tsc\n") return 0;
  const Reading start = readBoth();
  Reading end;
  do {
    sleepFor(std::chrono::milliseconds(1));
    end = readBoth();
  } while (end.nanos - start.nanos < 1'000'000);
  const double rate =
      static_cast<double>(end.nanos - start.nanos) / static_cast<double>(end.ticks - start.ticks);
  // A counter that seems faster than 10 GHz has jumped meanwhile.
  return rate > 0.1 && rate < 1 ? rate : 0;
}

}  // namespace

TaskClock::TaskClock() noexcept {
  static const auto rate = static_cast<std::uint64_t>(std::ldexp(measureRate(), fractionBits));
  nanosPerTick_ = rate;
  if (rate != 0) sources_.counter = []() noexcept { return readCounter(rate); };
}
#else
TaskClock::TaskClock() noexcept = default;
#endif

TaskClock TaskClock::forNewPool() noexcept {
  if (const Sources* const sources = injected) return TaskClock(*sources);
  return {};
}

Nanos TaskClock::readSources() const noexcept {
  if (sources_.counter == nullptr) return sources_.steady();
  const Count before = sources_.counter();
  if (const Count time = timeAt(before); isTrusted(time)) return static_cast<Nanos>(time);
  const Nanos steady = sources_.steady();
  const Count after = sources_.counter();
  // Readings with an interruption or a jump between them are no pair. Taking the later count makes
  // the clock lag a little, so that the next rebase moves it forwards.
  if (after - before < widestPair) {
    offset_.store(static_cast<Count>(steady) - after, std::memory_order_relaxed);
    rebasedAt_.store(static_cast<Count>(steady), std::memory_order_relaxed);
  }
  return steady;
}

}  // namespace livepool::os
