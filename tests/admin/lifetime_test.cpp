#include <livepool/config_file.h>
#include <livepool/etcd_source.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>

#include "admin/support/service.h"

namespace livepool::test {
namespace {

/// Everything that a program may have, each part destroyable on its own. Its etcd is down.
struct Program {
  Program() {
    pools->add(*pool);
    const Log quiet = [](std::string_view) {};
    file = std::make_unique<ConfigFile>(
        *pools, folder.write("pools.yaml", "pools: {orders: {keepAlive: 5s}}"),
        ConfigFileOptions{.log = quiet});
    etcd = std::make_unique<EtcdSource>(
        *pools,
        EtcdSourceOptions{.endpoints = {deadEnd()}, .key = "k", .startTimeout = 0s, .log = quiet});
    server = std::make_unique<AdminServer>(*pools, AdminServerOptions{.port = port()});
  }

  /// Both are held by this test program alone.
  static int port() {
    static const int reserved = freePort();
    return reserved;
  }
  static std::string deadEnd() {
    static const int reserved = freePort();
    return "127.0.0.1:" + std::to_string(reserved);
  }

  void destroy(int part) {
    if (part == 0) pool.reset();
    if (part == 1) pools.reset();
    if (part == 2) file.reset();
    if (part == 3) etcd.reset();
    if (part == 4) server.reset();
  }

  TempDir folder;
  std::unique_ptr<ThreadPoolExecutor> pool = std::make_unique<ThreadPoolExecutor>(
      "orders", PoolConfig{}, PoolOptions{.log = [](std::string_view) {}});
  std::unique_ptr<Registry> pools = std::make_unique<Registry>();
  std::unique_ptr<ConfigFile> file;
  std::unique_ptr<EtcdSource> etcd;
  std::unique_ptr<AdminServer> server;
};

/// Scrapes, PATCHes and reads without a pause, whether or not there is a server.
class Traffic {
 public:
  void awaitMore() const {
    const int before = attempts_;
    ASSERT_TRUE(eventually([&] { return attempts_ > before + 1; }));
  }
  int served() const { return served_; }

 private:
  void attempt(int turn) {
    const HttpRequest requests[] = {{"GET", "/metrics"},
                                    {"PATCH",
                                     "/pools/orders/config?revertAfter=1ms",
                                     {},
                                     admin::dumpJson({{"queueCapacity", turn}})},
                                    {"GET", "/pools/orders/tasks"},
                                    {"GET", "/pools"},
                                    {"GET", "/pools/orders/diagnosis"}};
    try {
      const int status = fetch(Program::port(), requests[turn % std::size(requests)]).status;
      EXPECT_THAT(status, ::testing::AnyOf(0, 200, 404, 409));
      served_ += status == 200 ? 1 : 0;
    } catch (const std::system_error&) {
      std::this_thread::sleep_for(100us);  // nobody is listening
    }
  }

  std::atomic<int> attempts_ = 0;
  std::atomic<int> served_ = 0;
  std::jthread client_{[this](const std::stop_token& stop) {
    while (!stop.stop_requested()) attempt(attempts_++);
  }};
};

TEST(Lifetimes, PoolRegistrySourcesAndServerMayBeDestroyedInEveryOrderDuringRequests) {
  const Traffic traffic;
  std::array order{0, 1, 2, 3, 4};
  do {
    Program program;
    program.pool->execute([] { std::this_thread::sleep_for(1ms); });
    for (const int part : order) {
      traffic.awaitMore();
      program.destroy(part);
    }
  } while (std::ranges::next_permutation(order).found);
  EXPECT_GT(traffic.served(), 120);
}

TEST(Lifetimes, APoolIsScrapedThroughItsDestructionAndIsThenGone) {
  Program program;
  const Gate gate;
  program.pool->execute(gate.task());
  std::jthread destroyer([&] { program.pool.reset(); });
  const auto read = [] { return fetch(Program::port(), {"GET", "/pools/orders"}); };
  EXPECT_TRUE(eventually([&] { return read().json()["state"] == "shutdown"; }));
  EXPECT_THAT(fetch(Program::port(), {"GET", "/metrics"}).body,
              HasSubstr("executor_active_threads{name=\"orders\"} 1"));
  EXPECT_TRUE(isProblem(
      fetch(Program::port(), {"PATCH", "/pools/orders/config", {}, R"({"keepAlive": "1s"})"}),
      409));
  gate.open();
  destroyer.join();
  EXPECT_TRUE(eventually([&] { return read().status == 404; }));
}

TEST(Lifetimes, ATaskMayDestroyTheServerAndTheSources) {
  Program program;
  program.pool
      ->submit([&] {
        for (const int part : {1, 2, 3, 4}) program.destroy(part);
      })
      .get();
  EXPECT_THROW(Wire{Program::port()}, std::system_error);
}

TEST(Lifetimes, AServerMayBeDestroyedFromItsOwnThread) {
  Registry pools;
  std::mutex mutex;
  auto server = std::make_unique<AdminServer>(pools, AdminServerOptions{.port = Program::port()});
  ThreadPoolExecutor orders("orders", {}, {.log = [&](std::string_view) {
                              const std::lock_guard lock(mutex);
                              server.reset();
                            }});
  pools.add(orders);
  const HttpRequest change{"PATCH", "/pools/orders/config", {}, R"({"keepAlive": "1s"})"};
  EXPECT_EQ(fetch(Program::port(), change).status, 200);
  const std::lock_guard lock(mutex);
  EXPECT_EQ(server, nullptr);
}

TEST(Lifetimes, AForkedChildCanDestroyEverythingAndTheParentGoesOn) {
  Program program;
  program.pool->submit([] {}).get();
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(patience.count());
    for (const int part : {4, 3, 2, 1, 0}) program.destroy(part);
    ::_exit(0);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(fetch(Program::port(), {"GET", "/healthz"}).status, 200);
  program.folder.write("pools.yaml", "pools: {orders: {keepAlive: 6s}}");
  EXPECT_TRUE(eventually([&] { return program.pool->config().keepAlive == 6s; }));
}

TEST(Lifetimes, AProgramExitsCleanlyDuringRequestsWhetherItsServerIsStaticOrNeverDestroyed) {
  const TempDir folder;
  const ServerTls files = makeCertificate(folder);
  for (int round = 0; round < 5; ++round) {
    Process program({LIVEPOOL_EXITING_PROGRAM, files.certificateFile, files.keyFile});
    const int secure = std::stoi(program.awaitOutput("secure ([0-9]+)\n"));
    const int plain = std::stoi(program.awaitOutput("plain ([0-9]+)\n"));
    const auto pester = [](int port, bool tls) {
      return std::jthread([=] {
        const HttpRequest change{"PATCH", "/pools/orders/config", {}, R"({"maxSize": "8"})"};
        try {
          while (fetch(port, {"GET", "/metrics"}, tls).status + fetch(port, change, tls).status ==
                 400) {
          }
        } catch (const std::runtime_error&) {
          return;  // it has gone
        }
      });
    };
    const std::jthread clients[] = {pester(secure, true), pester(plain, false)};
    program.awaitOutput("maximumPoolSize");
    program.signal(SIGTERM);
    EXPECT_EQ(program.wait(), 0) << program.errors();
  }
}

}  // namespace
}  // namespace livepool::test
