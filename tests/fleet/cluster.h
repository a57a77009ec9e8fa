#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "admin/support/service.h"

namespace livepool::test {

inline const std::string fleetKey = "/livepool/checkout";

/// A document that sets the capacity of `orders`.
std::string withCapacity(int tasks);

/// Real etcd members on loopback. The constructor returns once they serve.
class EtcdCluster {
 public:
  explicit EtcdCluster(std::size_t size = 1, std::optional<ServerTls> tls = {});

  const std::vector<std::string>& endpoints() const { return endpoints_; }
  std::string endpointList() const;

  void kill(std::size_t member) { members_.at(member).reset(); }
  void signal(std::size_t member, int number) { members_.at(member)->signal(number); }
  /// Starts a member that was killed, with the data that it had, or with none.
  void restart(std::size_t member, bool wiped = false);

  /// Runs etcdctl against the last member, until it succeeds, and returns what it printed.
  std::string control(std::vector<std::string> arguments, const std::string& input = {}) const;
  void put(const std::string& document) const { control({"put", fleetKey}, document); }
  /// Adds the user `root` with the password `secret`. Tokens last a second.
  void requireLogin();
  /// Drops all revisions but the latest.
  void compact() const;

 private:
  TempDir folder_;
  std::optional<ServerTls> tls_;
  std::vector<std::string> endpoints_;
  std::vector<std::string> peers_;
  std::vector<std::unique_ptr<Process>> members_;
  bool needsLogin_ = false;
};

/// Ten processes that follow `fleetKey`.
class TenInstances {
 public:
  explicit TenInstances(const EtcdCluster& etcd, const std::vector<std::string>& login = {});

  const std::vector<int>& ports() const { return ports_; }
  void signal(int number);
  /// Waits until each has this capacity, and says that its source is well.
  ::testing::AssertionResult convergeOn(int capacity) const;
  ::testing::AssertionResult allReport(int sourceOk) const;

 private:
  ::testing::AssertionResult allScrapesMatch(const std::string& pattern) const;

  std::list<Process> processes_;
  std::vector<int> ports_;
};

}  // namespace livepool::test
