#pragma once

#include <livepool/duration.h>
#include <livepool/log.h>
#include <livepool/registry.h>

#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace livepool {

/// PEM files for `https://` endpoints, whose certificates are always verified. They are read again
/// once they are renewed on disk.
struct ClientTls {
  /// Root or intermediate authorities. Empty means the system's authorities.
  std::string caFile{};
  /// For a server that asks for a client certificate.
  std::string certificateFile{};
  std::string keyFile{};
};

struct EtcdSourceOptions {
  /// The members of one cluster, such as `https://etcd-0:2379`.
  std::vector<std::string> endpoints{};
  /// Its value is a document such as `ConfigFile` reads.
  std::string key{};
  /// The document's section that holds the pools.
  std::string root = "pools";
  /// Not used while the cluster has authentication off.
  std::string user{};
  std::string password{};
  ClientTls tls{};
  /// The longest that the constructor waits for the first value.
  Duration startTimeout = std::chrono::seconds(2);
  /// Told of a value that cannot be used, and when etcd is lost and found again.
  Log log = logToStderr;
};

/// Applies the value of one etcd key to the registry's pools, those added later too, and follows it
/// until it is destroyed. While etcd is down, or the value is bad or deleted, the pools keep what
/// they have, and the log and `executor_config_source_ok` say so.
class EtcdSource {
 public:
  /// Throws `std::invalid_argument` for an option that is wrong, but never for the state of etcd.
  EtcdSource(const Registry& registry, const EtcdSourceOptions& options);
  /// The pools keep the values that they have.
  ~EtcdSource();
  EtcdSource(const EtcdSource&) = delete;
  EtcdSource& operator=(const EtcdSource&) = delete;

 private:
  struct Follower;
  std::unique_ptr<Follower> follower_;
};

}  // namespace livepool
