// The server while the program's own code, a `validate` or a collectable, does not return.

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <atomic>
#include <list>

#include "admin/support/service.h"
#include "api/metrics_page.h"
#include "http/handler_threads.h"

namespace livepool::test {
namespace {

using ::testing::AllOf;

bool listens(int port) {
  try {
    const Wire wire(port);
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

struct SlowValidate : ::testing::Test, Service {
  void TearDown() override { gate.open(); }

  /// Its `validate` holds each config whose capacity is 100 or more.
  ThreadPoolExecutor& addPool(const std::string& name) {
    const auto validate = [gate = gate](const ResolvedConfig& config) {
      if (config.queueCapacity >= 100) gate.pass();
    };
    auto& pool = slowPools.emplace_back(name, PoolConfig{.queueCapacity = 1},
                                        PoolOptions{.validate = validate, .log = log.sink()});
    pools.add(pool);
    return pool;
  }

  Wire& startPatch(const std::string& pool, int capacity) {
    Wire& wire = clients.emplace_back(port());
    wire.send(bytesOf({"PATCH",
                       "/pools/" + pool + "/config",
                       {},
                       admin::dumpJson({{"queueCapacity", capacity}})}));
    return wire;
  }

  /// By its end, the server has also seen every request that was sent before.
  void expectReadsToBeServed() const {
    for (const char* target : {"/healthz", "/metrics", "/pools", "/pools/mail/config", "/"}) {
      EXPECT_EQ(get(target).status, 200) << target;
    }
  }

  static int handlerThreads() {
    int count = 0;
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
      count += readFile(thread.path() / "comm") == "livepool-answer\n" ? 1 : 0;
    }
    return count;
  }

  Gate gate;
  std::list<ThreadPoolExecutor> slowPools;
  std::list<Wire> clients;
  ThreadPoolExecutor& mail = addPool("mail");
};

TEST_F(SlowValidate, DelaysOnlyLaterChangesOfItsPoolAndThoseApplyInOrder) {
  for (int capacity = 100; capacity < 110; ++capacity) startPatch("mail", capacity);
  ASSERT_TRUE(gate.reachedBy(1));
  expectReadsToBeServed();
  EXPECT_EQ(patch(R"({"corePoolSize": 3})").status, 200);
  EXPECT_EQ(mail.config().queueCapacity, 1);

  gate.open();
  for (Wire& wire : clients) EXPECT_EQ(wire.reply().status, 200);
  EXPECT_EQ(mail.config().queueCapacity, 109);
}

TEST_F(SlowValidate, MoreChangesThanThereAreConnectionsTakeFewThreadsAndShutNobodyOut) {
  for (int i = 0; i < 8; ++i) addPool("pool" + std::to_string(i));
  for (int i = 0; i < 200; ++i) startPatch("pool" + std::to_string(i % 8), 100);
  ASSERT_TRUE(gate.reachedBy(4));
  expectReadsToBeServed();
  EXPECT_EQ(handlerThreads(), 5);

  gate.open();
  EXPECT_EQ(clients.front().reply().status, 200) << "one that was being handled gave way";
}

TEST(HandlerThreads, BehindAStallOneRouteTakesOnlyHalfOfTheConnections) {
  const Gate gate;
  admin::HandlerThreads handlers(
      {[](const HttpRequest& request) { return admin::Lane{request.target, ""}; },
       [gate](const HttpRequest&) {
         gate.pass();
         return HttpResponse();
       }});
  for (int i = 0; i < 64; ++i) EXPECT_TRUE(handlers.submit({.target = "/slow"}));
  EXPECT_TRUE(eventually([&] { return !handlers.submit({.target = "/slow"}); }));
  EXPECT_TRUE(handlers.submit({.target = "/other"}));
  gate.open();
  EXPECT_TRUE(eventually([&] { return handlers.submit({.target = "/slow"}) != nullptr; }));
}

TEST_F(SlowValidate, AChangeThatCannotStartInTimeGets503AndIsNeverMade) {
  Wire& first = startPatch("mail", 100);
  ASSERT_TRUE(gate.reachedBy(1));
  EXPECT_TRUE(isProblem(startPatch("mail", 2).reply(), 503, "not acted on"));
  gate.open();
  EXPECT_EQ(first.reply().status, 200);
  server.reset();
  EXPECT_EQ(mail.config().queueCapacity, 100);
}

TEST_F(SlowValidate, TheDestructorFreesThePortDropsWhatWaitsAndAnswersWhatRuns) {
  Wire& running = startPatch("mail", 100);
  ASSERT_TRUE(gate.reachedBy(1));
  Wire& waiting = startPatch("mail", 2);
  expectReadsToBeServed();

  const int oldPort = port();
  std::atomic<bool> destroyed = false;
  std::jthread destroyer([&] {
    server.reset();
    destroyed = true;
  });
  EXPECT_NE(waiting.reply().status, 200);
  EXPECT_TRUE(eventually([&] { return !listens(oldPort); }));
  EXPECT_FALSE(destroyed);
  gate.open();
  destroyer.join();
  EXPECT_EQ(running.reply().status, 200);
  EXPECT_EQ(mail.config().queueCapacity, 100);
}

TEST_F(SlowValidate, AHandlerMayDestroyTheServerWhileAnotherIsHeld) {
  std::mutex mutex;
  ThreadPoolExecutor last("last", {}, {.log = [&](std::string_view) {
                            const std::lock_guard lock(mutex);
                            server.reset();
                          }});
  pools.add(last);
  std::unique_lock lock(mutex);
  Wire& held = startPatch("mail", 100);
  ASSERT_TRUE(gate.reachedBy(1));
  Wire& destroying = startPatch("last", 2);
  lock.unlock();
  EXPECT_TRUE(eventually([&] {
    const std::lock_guard again(mutex);
    return !server;
  }));
  gate.open();
  EXPECT_EQ(held.reply().status, 200);
  EXPECT_EQ(destroying.reply().status, 200);
}

/// Gives the number of its call as the gauge `name`, after `onCall` of that number.
struct Counting : prometheus::Collectable {
  Counting(std::string gauge, std::function<void(int)> action)
      : name(std::move(gauge)), onCall(std::move(action)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    const int call = ++calls;
    onCall(call);
    prometheus::MetricFamily family{name, "Calls.", prometheus::MetricType::Gauge, {}};
    family.metric.emplace_back().gauge.value = call;
    return {family};
  }

  std::string name;
  std::function<void(int)> onCall;
  mutable std::atomic<int> calls = 0;
};

TEST(SlowCollectable, HoldsUpNeitherOtherSeriesNorOtherRoutesAndIsCalledOnceAtATime) {
  const Gate gate;
  const auto slow = std::make_shared<Counting>("slow", [gate](int) { gate.pass(); });
  const Service service({.metricsListen = "127.0.0.1:0",
                         .collectables = {slow, std::make_shared<Counting>("quick", [](int) {})}});
  const ::testing::Matcher<std::string> allButSlow =
      AllOf(HasSubstr("\nexecutor_pool_core_threads{"), HasSubstr("\nquick "),
            HasSubstr("\nexecutor_late_collectables 1\n"), Not(HasSubstr("\nslow ")));
  for (const int port : {service.port(), service.server->metricsPort()}) {
    EXPECT_TRUE(
        eventually([&] { return allButSlow.Matches(fetch(port, {"GET", "/metrics"}).body); }));
    EXPECT_EQ(fetch(port, {"GET", "/healthz"}).status, 200);
  }
  EXPECT_EQ(service.get("/pools").status, 200);
  EXPECT_TRUE(gate.reachedBy(1));
  EXPECT_EQ(slow->calls, 1);

  gate.open();
  EXPECT_THAT(service.punctualScrape().body, HasSubstr("\nslow "));
}

TEST(SlowCollectable, ItsLastFiguresStandInForAWhileAndAreThenLeftOut) {
  for (const bool standsIn : {true, false}) {
    const Gate gate;
    const auto slow = std::make_shared<Counting>("slow", [gate](int call) {
      if (call > 1) gate.pass();
    });
    const admin::MetricsPage page(Registry(), {.collectables = {slow}},
                                  {.wait = 0ms, .standIn = standsIn ? 1h : 0h});
    EXPECT_TRUE(eventually([&] { return page.render().status == 200 && slow->calls == 2; }));
    const std::string body = page.render().body;
    EXPECT_THAT(body, HasSubstr("\nexecutor_late_collectables 1\n"));
    EXPECT_EQ(body.contains("\nslow 1\n"), standsIn) << body;
    gate.open();
  }
}

TEST(SlowCollectable, AnEarlierFailureDoesNotStandInForIt) {
  const Gate gate;
  const auto sick = std::make_shared<Counting>("sick", [gate](int call) {
    if (call == 1) throw std::runtime_error("no figures");
    gate.pass();
  });
  const Service service({.collectables = {sick}});
  EXPECT_TRUE(eventually([&] { return service.get("/metrics").status > 0 && sick->calls == 2; }));
  EXPECT_THAT(service.get("/metrics").body, HasSubstr("\nexecutor_late_collectables 1\n"));
  gate.open();
}

TEST(SlowCollectable, OneThatIsInTimeIsCollectedAfreshForEachScrape) {
  const auto quick = std::make_shared<Counting>("quick", [](int) {});
  const admin::MetricsPage page(Registry(), {.collectables = {quick}}, {.wait = patience});
  EXPECT_THAT(page.render().body, HasSubstr("\nquick 1\n"));
  EXPECT_THAT(page.render().body, HasSubstr("\nquick 2\n"));
}

TEST(SlowCollectable, TheDestructorWaitsForItsCall) {
  const Gate gate;
  std::atomic<bool> returned = false;
  Service service({.collectables = {std::make_shared<Counting>("slow", [&](int) {
                     gate.pass();
                     returned = true;
                   })}});
  EXPECT_EQ(service.get("/metrics").status, 200);
  ASSERT_TRUE(gate.reachedBy(1));
  const std::jthread opener([&, port = service.port()] {
    EXPECT_TRUE(eventually([&] { return !listens(port); }));
    gate.open();
  });
  service.server.reset();
  EXPECT_TRUE(returned);
}

TEST(SlowCollectable, ItMayDestroyTheServer) {
  const Gate built;
  const Gate destroyed;
  destroyed.open();
  std::optional<AdminServer> server;
  const auto destroying = std::make_shared<Counting>("last", [&server, built, destroyed](int) {
    built.pass();
    server.reset();
    destroyed.pass();
  });
  const int port =
      server.emplace(Registry(), AdminServerOptions{.port = 0, .collectables = {destroying}})
          .port();
  built.open();
  EXPECT_EQ(fetch(port, {"GET", "/metrics"}).status, 200);
  EXPECT_TRUE(destroyed.reachedBy(1));
}

}  // namespace
}  // namespace livepool::test
