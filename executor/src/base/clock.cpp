#include "base/clock.h"

#include <array>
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

}  // namespace

TaskClock::TaskClock() noexcept {
  const SmallFile source("/sys/devices/system/clocksource/clocksource0/current_clocksource");
  if (source.text() != "tsc\n") return;
  const Reading start = readBoth();
  Reading end;
  do {
    sleepFor(std::chrono::milliseconds(1));
    end = readBoth();
  } while (end.nanos - start.nanos < 1'000'000);
  const double rate =
      static_cast<double>(end.nanos - start.nanos) / static_cast<double>(end.ticks - start.ticks);
  if (rate < 1) nanosPerTick_ = static_cast<std::uint64_t>(std::ldexp(rate, fractionBits));
}
#else
TaskClock::TaskClock() noexcept = default;
#endif

TaskClock TaskClock::forNewPool() noexcept {
  if (const Source source = injected) return TaskClock(source);
  static const TaskClock calibrated;
  return calibrated;
}

}  // namespace livepool::os
