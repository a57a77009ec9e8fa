#include <livepool/admin_server.h>

#include "api/router.h"
#include "http/listener.h"
#include "http/problem.h"
#include "text/spelling.h"

namespace livepool {
namespace {

admin::ListeningSocket listenForScrapers(const std::string& text) {
  const auto address = admin::splitHostAndPort(text);
  if (!address || !address->port || address->host.empty()) {
    throw std::invalid_argument("metricsListen " + admin::inQuotes(text) +
                                " is not a host and port such as 0.0.0.0:9465");
  }
  return admin::listenOn(address->host, *address->port);
}

HttpResponse answerScraper(const AdminApi& api, const HttpRequest& request) {
  const auto path = admin::pathOf(request.target);
  if (path == "/metrics" || path == "/healthz") return api.handle(request);
  return admin::Problem(404, "this port serves only /metrics and /healthz").response();
}

/// Requests that match no route share one lane.
admin::Lane laneOf(const HttpRequest& request) {
  const auto match = admin::matchRoute(request.method, admin::pathOf(request.target));
  if (match.route == nullptr) return {};
  return {admin::joined({match.route->method, match.route->path}, " "), match.argument};
}

/// A listener and the thread that runs it.
class Port {
 public:
  Port(const char* threadName, admin::ListeningSocket socket, admin::TlsSource tls,
       std::function<HttpResponse(const HttpRequest&)> answer)
      : listener_(std::make_shared<admin::Listener>(std::move(socket), std::move(tls),
                                                    admin::HttpHandler{laneOf, std::move(answer)})),
        thread_(threadName, [listener = listener_](const auto& stop) { listener->run(stop); }) {}

  ~Port() {
    if (listener_->isHandlerThread()) thread_.letOutlive();
  }

 private:
  /// Also held here, so that the API ends on the destroying thread, which may be a collectable's.
  std::shared_ptr<admin::Listener> listener_;
  admin::ServiceThread thread_;
};

}  // namespace

struct AdminServer::Threads {
  std::optional<Port> api;
  std::optional<Port> metrics;
};

AdminServer::AdminServer(const Registry& registry, AdminServerOptions options)
    : threads_(std::make_unique<Threads>()) {
  auto tls = admin::serverTlsFrom(options.tls);
  auto socket = admin::listenOn(options.host, options.port);
  port_ = metricsPort_ = socket.port;
  const AdminApi api(registry, {.token = std::move(options.token),
                                .boundToLoopback = socket.onLoopback,
                                .collectables = std::move(options.collectables),
                                .constantLabels = std::move(options.constantLabels)});

  if (!options.metricsListen.empty()) {
    auto scrapers = listenForScrapers(options.metricsListen);
    metricsPort_ = scrapers.port;
    const auto handler = [api](const HttpRequest& request) { return answerScraper(api, request); };
    threads_->metrics.emplace("livepool-scrape", std::move(scrapers),
                              admin::serverTlsFrom(std::nullopt), handler);
  }
  const auto handler = [api](const HttpRequest& request) { return api.handle(request); };
  threads_->api.emplace("livepool-admin", std::move(socket), std::move(tls), handler);
}

AdminServer::~AdminServer() = default;

}  // namespace livepool
