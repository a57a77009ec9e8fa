#pragma once

#include <livepool/etcd_source.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "http/client.h"
#include "text/json.h"

namespace livepool::admin {

/// A member could not be reached, or refused. The message names it.
class EtcdError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One key at one moment.
struct EtcdValue {
  /// Nothing if the key does not exist.
  std::optional<std::string> text;
  /// When the key was last put; 0 if it does not exist.
  std::int64_t modRevision = 0;
  /// The moment itself, in the cluster's count.
  std::int64_t revision = 0;
};

struct EtcdWatcher {
  std::function<void()> established;
  /// Gets nothing for a deletion.
  std::function<void(const std::optional<std::string>&)> changed;
};

/// One key of a cluster, through etcd's v3 JSON gateway. It stays with a member until that fails.
/// For one thread, apart from `interrupt`.
class EtcdClient {
 public:
  /// Throws `std::invalid_argument`.
  explicit EtcdClient(const EtcdSourceOptions& options);

  std::size_t memberCount() const { return members_.size(); }

  /// Reads the key, logging in if need be. Like all below, it asks one member, and on failure moves
  /// on to the next and throws `EtcdError`.
  EtcdValue read();
  /// Puts `text` unless the key has been put since `old` was read. Returns whether it did.
  bool replace(const EtcdValue& old, const std::string& text);
  /// Reports each change after `old`. Returns when it is time to read
  /// again: after a quiet spell, or when compaction has dropped the revisions that it needs.
  void watch(const EtcdValue& old, const EtcdWatcher& watcher);
  /// From any thread.
  void interrupt();

 private:
  template <class Action>
  auto onMember(Action action);
  HttpRequest requestFor(const std::string& path, const Json& body) const;
  Json range();
  /// The token, which is empty while the cluster asks for none.
  std::string logIn();
  Json call(const std::string& path, const Json& body);

  std::vector<std::unique_ptr<HttpClient>> members_;
  std::size_t current_ = 0;
  std::string encodedKey_;
  std::string user_;
  std::string password_;
  std::string token_;
};

}  // namespace livepool::admin
