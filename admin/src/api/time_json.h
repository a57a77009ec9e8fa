#pragma once

#include <chrono>
#include <optional>

#include "text/json.h"

namespace livepool::admin {

inline double seconds(std::chrono::nanoseconds span) {
  return std::chrono::duration<double>(span).count();
}

/// RFC 3339 in UTC, or null.
Json timeJson(const std::optional<std::chrono::system_clock::time_point>& time);

}  // namespace livepool::admin
