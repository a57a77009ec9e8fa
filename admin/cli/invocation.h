#pragma once

#include <livepool/etcd_source.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace livepool::cli {

enum class Exit {
  done = 0,
  /// Refused or unreachable.
  failed = 1,
  usage = 2,
  /// Done on some instances only.
  partial = 3,
};

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What the command line says.
struct Invocation {
  std::vector<std::string> urls;
  std::string prometheus;
  std::string job;
  int adminPort = 0;
  std::vector<std::string> etcd;
  std::string etcdKey;
  std::string etcdUser;
  ClientTls tls;
  bool json = false;

  std::string pool;
  std::vector<std::string> assignments;
  bool dryRun = false;
  std::optional<std::string> revertAfter;
  std::optional<std::string> revertWith;
  std::string reason;
  std::string revision = "previous";
  std::string file;
  std::string root = "pools";
  std::vector<std::string> ownHandlers;
  std::string interval = "1s";
  int frames = 0;
};

// The commands. Each prints its own results, and may throw.
Exit list(const Invocation& invocation);
Exit get(const Invocation& invocation);
Exit history(const Invocation& invocation);
Exit tasks(const Invocation& invocation);
Exit why(const Invocation& invocation);
Exit top(const Invocation& invocation);
Exit set(const Invocation& invocation);
Exit keep(const Invocation& invocation);
Exit reset(const Invocation& invocation);
Exit rollback(const Invocation& invocation);
Exit check(const Invocation& invocation);
Exit getFromEtcd(const Invocation& invocation);
Exit setInEtcd(const Invocation& invocation);

}  // namespace livepool::cli
