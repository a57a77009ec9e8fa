#include <livepool/duration.h>
#include <livepool/pool_stats.h>

#include <array>
#include <utility>

namespace livepool {

std::string toString(Duration duration) {
  using namespace std::chrono_literals;
  if (duration == off) return "off";
  // One minute is commonly written 60s.
  if (duration >= 1h && duration % 1h == 0s) return std::to_string(duration / 1h) + "h";
  if (duration > 1min && duration % 1min == 0s) return std::to_string(duration / 1min) + "m";
  constexpr std::array<std::pair<std::chrono::nanoseconds, const char*>, 3> units{
      {{1s, "s"}, {1ms, "ms"}, {1us, "us"}}};
  for (const auto& [unit, suffix] : units) {
    if (duration % unit == 0s) return std::to_string(duration / unit) + suffix;
  }
  return std::to_string(duration.count()) + "ns";
}

std::string toString(const std::source_location& site) {
  return std::string(site.file_name()) + ":" + std::to_string(site.line());
}

}  // namespace livepool
