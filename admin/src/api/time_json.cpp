#include "api/time_json.h"

#include <format>

namespace livepool::admin {

using std::chrono::system_clock;

Json timeJson(const std::optional<system_clock::time_point>& time) {
  if (!time) return nullptr;
  return std::format("{:%FT%T}Z", std::chrono::floor<std::chrono::milliseconds>(*time));
}

}  // namespace livepool::admin
