#include "api/router.h"

#include <optional>

#include "http/codec.h"

namespace livepool::admin {
namespace {

/// Nothing if `path` does not fit; else its segment for the pattern's braces, if it has any.
std::optional<std::string> match(std::string_view pattern, const Names& path) {
  const auto steps = split(pattern, '/');
  if (steps.size() != path.size()) return std::nullopt;
  std::string argument;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].starts_with('{') && !path[i].empty()) {
      argument = decodePathSegment(path[i]);
    } else if (steps[i] != path[i]) {
      return std::nullopt;
    }
  }
  return argument;
}

}  // namespace

RouteMatch matchRoute(std::string_view method, std::string_view path) {
  const Names steps = split(path, '/');
  RouteMatch found;
  for (const Route& route : routes()) {
    auto argument = match(route.path, steps);
    if (!argument) continue;
    found.open = route.open;
    found.allowed.push_back(route.method);
    if (route.method == "GET") found.allowed.emplace_back("HEAD");
    if (route.method == (method == "HEAD" ? "GET" : method)) {
      found.route = &route;
      found.argument = std::move(*argument);
    }
  }
  return found;
}

}  // namespace livepool::admin
