#pragma once

#include <livepool/admin_api.h>
#include <livepool/registry.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace livepool {

/// PEM files. The certificate's file may hold its chain; the key must have no passphrase. Once
/// they are renewed on disk, new connections get the new certificate.
struct ServerTls {
  std::string certificateFile{};
  std::string keyFile{};
};

struct AdminServerOptions {
  std::string host = "127.0.0.1";
  /// 0 picks a free one.
  int port = 9464;
  /// Unset means `LIVEPOOL_ADMIN_TOKEN`, if that is set. Without a token, `/pools` is served only
  /// if `host` is loopback.
  std::optional<std::string> token{};
  /// `host:port` of a second listener, in plain HTTP, for `/metrics` and `/healthz` alone.
  std::string metricsListen{};
  /// Makes `port` speak HTTPS.
  std::optional<ServerTls> tls{};
  /// The program's own metrics, served at `/metrics` beside the pools'. Each is called on a thread
  /// of its own, and a scrape goes on without one that takes over 250 ms.
  std::vector<std::shared_ptr<prometheus::Collectable>> collectables{};
  /// Added to each of the pools' series.
  std::map<std::string, std::string> constantLabels{};
};

/// Serves `AdminApi` from construction to destruction, on threads of its own. A request that is
/// held up in the program's code, such as `validate`, delays no request of another route.
class AdminServer {
 public:
  /// Throws `std::system_error` if it cannot listen, as when the port is taken, and
  /// `std::invalid_argument` for an option that is wrong.
  explicit AdminServer(const Registry& registry, AdminServerOptions options = {});
  /// Closes every connection, and waits for the requests that are being handled and for calls of
  /// the collectables. From inside a request it waits for none, and they end by themselves.
  ~AdminServer();
  AdminServer(const AdminServer&) = delete;
  AdminServer& operator=(const AdminServer&) = delete;

  int port() const noexcept { return port_; }
  /// The port that serves `/metrics` to scrapers: that of `metricsListen`, or else `port()`.
  int metricsPort() const noexcept { return metricsPort_; }

 private:
  struct Threads;
  std::unique_ptr<Threads> threads_;
  int port_ = 0;
  int metricsPort_ = 0;
};

}  // namespace livepool
