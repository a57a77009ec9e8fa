#pragma once

#include <livepool/admin_api.h>
#include <livepool/registry.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace livepool {

/// PEM files. The certificate's file may hold its chain; the key must have no passphrase.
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
  /// The program's own metrics, served at `/metrics` beside the pools'.
  std::vector<std::shared_ptr<prometheus::Collectable>> collectables{};
  /// Added to each of the pools' series.
  std::map<std::string, std::string> constantLabels{};
};

/// Serves `AdminApi` from construction to destruction, on one thread of its own for each listener.
class AdminServer {
 public:
  /// Throws `std::system_error` if it cannot listen, as when the port is taken, and
  /// `std::invalid_argument` for an option that is wrong.
  explicit AdminServer(const Registry& registry, AdminServerOptions options = {});
  /// Finishes the request that is being handled and closes every connection.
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
