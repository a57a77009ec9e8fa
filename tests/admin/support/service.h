#pragma once

#include <gmock/gmock.h>
#include <livepool/admin_server.h>
#include <livepool/thread_pool_executor.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "admin/support/wire.h"

namespace livepool::test {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::Not;

/// Collects log lines from any thread.
class LogLines {
 public:
  Log sink() const;
  /// How many lines hold `text`.
  int count(std::string_view text) const;
  std::string all() const;

 private:
  struct State {
    std::mutex mutex;
    std::vector<std::string> lines;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

/// A program in small: the pool `orders` (2 to 4 threads, 10 queued) and a server on a free port.
struct Service {
  explicit Service(AdminServerOptions options = {});

  Reply send(const HttpRequest& request) const { return fetch(port(), request, tls); }
  Reply get(const std::string& target) const { return send({.target = target}); }
  /// The first scrape for which no collectable is late, as one can be on a busy machine.
  Reply punctualScrape() const;
  /// Of `orders`.
  Reply patch(const std::string& body, const std::string& query = {},
              const HttpHeaders& headers = {}) const;
  int port() const { return server->port(); }
  std::string url() const;

  bool tls;
  LogLines log;
  ThreadPoolExecutor orders;
  Registry pools;
  std::optional<AdminServer> server;
};

/// Whether a scrape of the registry has a line that starts with `series` and ends with `value`.
bool hasSample(const Registry& pools, std::string_view series, int value);

std::chrono::nanoseconds timeOf(const std::function<void()>& action);

/// Keeps a pool saturated with short tasks for as long as it lives.
class Load {
 public:
  explicit Load(ThreadPoolExecutor& pool);

 private:
  std::jthread submitter_;
};

}  // namespace livepool::test
