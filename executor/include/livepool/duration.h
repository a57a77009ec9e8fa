#pragma once

#include <chrono>
#include <ratio>
#include <string>

namespace livepool {

/// Nanoseconds that any `std::chrono` duration converts to. A value too large to fit, such as
/// `hours::max()`, becomes the longest duration instead of overflowing.
struct Duration : std::chrono::nanoseconds {
  constexpr Duration() noexcept : std::chrono::nanoseconds(0) {}

  template <class Rep, class Period>
  constexpr Duration(std::chrono::duration<Rep, Period> value) noexcept
      : std::chrono::nanoseconds(saturated(value)) {}

 private:
  template <class Rep, class Period>
  static constexpr std::chrono::nanoseconds saturated(std::chrono::duration<Rep, Period> value) {
    constexpr double largest = 9.2e18;  // 291 years: just inside 64 bits, with room for rounding
    const double nanos = std::chrono::duration<double, std::nano>(value).count();
    if (nanos >= largest) return max();
    if (nanos > -largest) return std::chrono::ceil<std::chrono::nanoseconds>(value);
    return min();
  }
};

/// No limit, for the config fields that have none by default and for timed waits.
inline constexpr Duration off = std::chrono::nanoseconds::max();

/// Exact text, as config documents spell it: `0s`, `250ms`, `60s`, `1500ms`, `10m`, `off`.
std::string toString(Duration duration);

}  // namespace livepool
