#pragma once

#include <livepool/executor.h>

namespace livepool::detail {

struct Tick {
  Deadline due;
  std::int64_t missed = 0;
};

/// When a periodic timer that was due at `last` runs next, given that its run ended at `now`.
/// Unless it is to `catchUp`, a fixed rate skips every tick that has passed and keeps its phase.
constexpr Tick nextTick(Timing::Repeat repeat, Duration period, Deadline last, Deadline now,
                        bool catchUp) {
  if (repeat == Timing::Repeat::withFixedDelay) return {later(now, period)};
  const std::chrono::nanoseconds step = period;
  const std::int64_t missed = catchUp ? 0 : std::max<std::int64_t>(0, (now - last) / step);
  return {later(last + missed * step, period), missed};
}

}  // namespace livepool::detail
