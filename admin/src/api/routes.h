#pragma once

#include <livepool/admin_api.h>
#include <livepool/diagnosis.h>

#include <array>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "api/metrics_page.h"
#include "text/json.h"

namespace livepool::admin {

/// What the routes answer from.
struct Services {
  Services(const Registry& pools, const AdminApiOptions& options)
      : registry(pools),
        pathPrefix(options.pathPrefix),
        metrics(pools, options),
        diagnostician(pools) {}

  Registry registry;
  std::string pathPrefix;
  MetricsPage metrics;
  Diagnostician diagnostician;
};

using Query = std::map<std::string, std::string, std::less<>>;

/// A request that has passed the access rules and matched a route.
struct Call {
  const Services& services;
  const HttpRequest& request;
  /// The segment of the path that the route has in braces.
  std::string argument;
  Query query;
};

struct Route {
  std::string_view method;
  std::string_view path;
  /// May throw `Problem`, and whatever `ManagedPool::changeConfig` throws.
  HttpResponse (*answer)(const Call&);
  /// Served without the access rules.
  bool open = false;
  std::array<std::string_view, 7> queryParameters{};
};

std::span<const Route> routes();

/// The pool that the path names, or a `Problem`.
std::shared_ptr<ManagedPool> poolOf(const Call& call);
HttpResponse jsonResponse(const Json& document, HttpHeaders headers = {});

}  // namespace livepool::admin
