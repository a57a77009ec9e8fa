#pragma once

#include <string>
#include <string_view>

#include "api/routes.h"
#include "text/spelling.h"

namespace livepool::admin {

/// What the table of routes has for a method and a path.
struct RouteMatch {
  /// Null if the path is unknown, or does not take the method.
  const Route* route = nullptr;
  /// The segment of the path that the route has in braces, decoded.
  std::string argument;
  /// Whether the path is served without the access rules.
  bool open = false;
  /// The methods that the path takes.
  Names allowed;
};

/// `path` has no prefix and no query. A `HEAD` matches as a `GET`.
RouteMatch matchRoute(std::string_view method, std::string_view path);

inline std::string_view pathOf(std::string_view target) {
  return target.substr(0, target.find('?'));
}

}  // namespace livepool::admin
