#pragma once

#include <livepool/duration.h>

#include <algorithm>
#include <chrono>
#include <ctime>

namespace livepool::detail {

using Deadline = std::chrono::steady_clock::time_point;

inline constexpr Deadline never = Deadline::max();

/// `from + delay`, where a negative delay counts as zero and an overflow as `never`.
constexpr Deadline later(Deadline from, Duration delay) {
  if (delay >= never - from) return never;
  return from + std::max<std::chrono::nanoseconds>(delay, {});
}

inline Deadline deadlineAfter(Duration timeout) {
  return timeout == off ? never : later(std::chrono::steady_clock::now(), timeout);
}

inline bool hasPassed(Deadline deadline) {
  return deadline != never && std::chrono::steady_clock::now() >= deadline;
}

/// As a time on `CLOCK_MONOTONIC`, which is `steady_clock`.
constexpr timespec toTimespec(Deadline deadline) {
  const auto nanos = deadline.time_since_epoch().count();
  return {.tv_sec = nanos / 1'000'000'000, .tv_nsec = nanos % 1'000'000'000};
}

}  // namespace livepool::detail
