#include <livepool/admin_server.h>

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
  const std::string path = request.target.substr(0, request.target.find('?'));
  if (path == "/metrics" || path == "/healthz") return api.handle(request);
  return admin::Problem(404, "this port serves only /metrics and /healthz").response();
}

admin::ServiceThread::Body serving(admin::ListeningSocket socket, admin::TlsContext tls,
                                   admin::HttpHandler handler) {
  return [listener = std::make_shared<admin::Listener>(std::move(socket), std::move(tls),
                                                       std::move(handler))](const auto& stop) {
    listener->run(stop);
  };
}

}  // namespace

struct AdminServer::Threads {
  std::optional<admin::ServiceThread> api;
  std::optional<admin::ServiceThread> metrics;
};

AdminServer::AdminServer(const Registry& registry, AdminServerOptions options)
    : threads_(std::make_unique<Threads>()) {
  auto tls = options.tls ? admin::makeServerContext(*options.tls) : nullptr;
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
    threads_->metrics.emplace("livepool-scrape", serving(std::move(scrapers), nullptr, handler));
  }
  const auto handler = [api](const HttpRequest& request) { return api.handle(request); };
  threads_->api.emplace("livepool-admin", serving(std::move(socket), std::move(tls), handler));
}

AdminServer::~AdminServer() = default;

}  // namespace livepool
