#pragma once

#include <livepool/registry.h>

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace prometheus {
class Collectable;
}

namespace livepool {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  std::string method = "GET";
  /// Path and query as they came, still percent-encoded: `/pools/orders/config?dryRun=true`.
  std::string target = "/";
  /// All of them: the access rules read `Host`, `Origin`, `Authorization` and those of proxies.
  HttpHeaders headers{};
  std::string body{};
  /// Who asked, for the history. It grants nothing.
  std::string client{};
};

struct HttpResponse {
  int status = 200;
  std::string contentType{};
  /// Besides `Content-Type` and `Content-Length`.
  HttpHeaders headers{};
  std::string body{};
};

/// A request with a larger body gets 413.
inline constexpr std::size_t largestRequestBody = std::size_t{64} * 1024;

struct AdminApiOptions {
  /// Where the API is mounted, such as `/admin`. Targets include it.
  std::string pathPrefix{};
  /// Unset means `LIVEPOOL_ADMIN_TOKEN`, if that is set.
  std::optional<std::string> token{};
  /// Whether the server listens on loopback alone. Otherwise `/pools` needs a token to be served.
  bool boundToLoopback = false;
  /// The program's own metrics, served at `/metrics` beside the pools'. Each is called on a thread
  /// of its own, and a scrape goes on without one that takes over 250 ms.
  std::vector<std::shared_ptr<prometheus::Collectable>> collectables{};
  /// Added to each of the pools' series.
  std::map<std::string, std::string> constantLabels{};
};

/// The admin API as a function from request to response, access rules included, for mounting in a
/// program's own HTTP server. It keeps one thread, which samples the pools for their diagnoses, and
/// one for each collectable.
class AdminApi {
 public:
  /// Throws `std::invalid_argument` for an empty token or a malformed prefix.
  explicit AdminApi(const Registry& registry, AdminApiOptions options = {});

  /// Safe from any number of threads, and never waits for a task. Do not call it on a pool that
  /// it manages: it would fall silent just when that pool is saturated. A `HEAD` is answered like
  /// a `GET`, and the server drops the body.
  HttpResponse handle(const HttpRequest& request) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace livepool
