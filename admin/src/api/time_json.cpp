#include "api/time_json.h"

#include <cstdio>
#include <ctime>

namespace livepool::admin {

using std::chrono::system_clock;

Json timeJson(const std::optional<system_clock::time_point>& time) {
  if (!time) return nullptr;
  const auto whole = std::chrono::floor<std::chrono::seconds>(*time);
  const std::time_t epoch = system_clock::to_time_t(whole);
  std::tm parts{};
  char text[48];
  const auto length = std::strftime(text, sizeof text, "%FT%T", ::gmtime_r(&epoch, &parts));
  std::snprintf(text + length, sizeof text - length, ".%03dZ",
                static_cast<int>((*time - whole) / std::chrono::milliseconds(1)));
  return text;
}

}  // namespace livepool::admin
