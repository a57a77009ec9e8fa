#include <livepool/executors.h>

#include "admin/support/service.h"
#include "api/embedded_files.h"

namespace livepool::test {
namespace {

struct Api : ::testing::Test, Service {};

TEST_F(Api, APoolsDocumentHasItsStateConfigAndFigures) {
  const Gate gate;
  for (int i = 0; i < 3; ++i) orders.execute(gate.task());
  ASSERT_TRUE(gate.reachedBy(2));
  Json pool = get("/pools/orders").json();
  gate.open();
  EXPECT_EQ(pool["name"], "orders");
  EXPECT_EQ(pool["state"], "running");
  EXPECT_EQ(pool["revision"], 1);
  EXPECT_EQ(pool["config"], get("/pools/orders/config").json());
  EXPECT_EQ(pool["config"]["keepAlive"], "60s");
  EXPECT_EQ(pool["stats"]["activeCount"], 2);
  EXPECT_EQ(pool["stats"]["queueSize"], 1);

  orders.awaitIdle();
  Json stats = get("/pools").json()["pools"][0]["stats"];
  EXPECT_EQ(stats["completedTaskCount"], 3);
  EXPECT_EQ(stats["waitCount"], 3);
  EXPECT_GE(stats["waitSeconds"], pool["stats"]["oldestQueuedSeconds"]);
  EXPECT_GE(stats["runSeconds"], pool["stats"]["longestRunningSeconds"]);
}

TEST_F(Api, CurlResizesAPoolAsTypedAndItAdmitsMoreAtOnce) {
  const Gate gate;
  for (int i = 0; i < 14; ++i) orders.execute(gate.task());
  EXPECT_FALSE(orders.tryExecute([] {}));
  const auto curl = shell(R"(curl -sSf -X PATCH -d '{"corePoolSize":8,"maximumPoolSize":16}' )" +
                          url() + "/pools/orders/config");
  EXPECT_THAT(curl.output, HasSubstr(R"({"corePoolSize":8,"maximumPoolSize":16,)")) << curl;
  EXPECT_TRUE(gate.reachedBy(8));
  EXPECT_TRUE(orders.tryExecute([] {}));
  gate.open();
}

TEST_F(Api, EveryFieldIsLiveOverPatch) {
  const Json wanted = admin::parseJson(R"({"corePoolSize": 3, "maximumPoolSize": 7,
    "keepAlive": "5s", "queueCapacity": 0, "rejectHandler": "block", "allowCoreThreadTimeOut": true,
    "growth": "threadsFirst", "blockTimeout": "20ms", "queueTimeout": "3s", "runTimeout": "4s",
    "drainTimeout": "6s", "threadNamePrefix": "live-"})");
  ASSERT_EQ(wanted.size(), configFields().size());
  EXPECT_EQ(patch(admin::dumpJson(wanted)).json(), wanted);
  EXPECT_EQ(orders.config(), (ResolvedConfig{3, 7, 5s, 0, RejectHandler::block(), true,
                                             Growth::threadsFirst, 20ms, 3s, 4s, 6s, "live-"}));
  EXPECT_EQ(get("/pools/orders").json()["overridden"].size(), wanted.size());

  const auto threadName = [] { return readFile("/proc/thread-self/comm"); };
  EXPECT_THAT(orders.submit(threadName).get(), ::testing::StartsWith("live-"));
  orders.awaitIdle();
  const Gate gate;
  for (int i = 0; i < 7; ++i) orders.execute(gate.task());
  EXPECT_GE(timeOf([&] { EXPECT_THROW(orders.execute([] {}), RejectedExecution); }), 20ms);
  gate.open();
}

TEST_F(Api, TheConfigOfEachKindOfPoolCanBeSentBackAndMakesNoRevision) {
  const auto cached = executors::newCachedThreadPool("cached");
  const auto timers = executors::newScheduledThreadPool("timers", 2);
  ThreadPoolExecutor extreme("extreme", {.keepAlive = std::chrono::years(200),
                                         .queueCapacity = unbounded,
                                         .runTimeout = 1'234'567'891ns});
  pools.add(*cached);
  pools.add(*timers);
  pools.add(extreme);
  for (const auto& pool : pools.pools()) {
    const std::string target = "/pools/" + pool->name() + "/config";
    const Reply before = get(target);
    const Reply after = send({"PATCH", target, {}, before.body});
    EXPECT_EQ(after.body, before.body);
    EXPECT_EQ(after.header("etag"), before.header("etag"));
  }
}

TEST_F(Api, AScheduledPoolRefusesEachFieldThatMeansNothingForIt) {
  const auto timers = executors::newScheduledThreadPool("timers", 1);
  pools.add(*timers);
  const std::string target = "/pools/timers/config";
  const Json shown = get(target).json();
  EXPECT_FALSE(shown.contains("growth"));
  const Json plain = get("/pools/orders/config").json();
  for (const auto& [field, value] : plain.items()) {
    if (shown.contains(field)) continue;
    const Reply reply = send({"PATCH", target, {}, admin::dumpJson({{field, value}})});
    EXPECT_TRUE(isProblem(reply, 422, "scheduled", field));
  }
  EXPECT_EQ(send({"PATCH", target, {}, R"({"corePoolSize": 3})"}).json()["corePoolSize"], 3);
}

TEST_F(Api, ASingleThreadExecutorCannotBeGivenASecondThreadOrCallerRuns) {
  const auto plain = executors::newSingleThreadExecutor("plain");
  const auto timer = executors::newSingleThreadScheduledExecutor("timer");
  pools.add(*plain);
  pools.add(*timer);
  const auto change = [&](const std::string& pool, const char* body) {
    return send({"PATCH", "/pools/" + pool + "/config", {}, body});
  };
  EXPECT_TRUE(isProblem(change("plain", R"({"maximumPoolSize": 2})"), 422));
  EXPECT_TRUE(isProblem(change("plain", R"({"coreSize": 2, "maxSize": 2})"), 422));
  EXPECT_TRUE(isProblem(change("plain", R"({"rejectionPolicy": "CallerRunsPolicy"})"), 422));
  EXPECT_TRUE(isProblem(change("timer", R"({"corePoolSize": 2})"), 422));
  EXPECT_EQ(change("plain", R"({"queueCapacity": 5})").status, 200);
}

TEST_F(Api, ABodyThatIsNotOneJsonObjectGets400) {
  using namespace std::string_literals;
  for (const auto& body : {""s, "[]"s, "8"s, "null"s, "{"s, "corePoolSize=3"s, "{'a': 1}"s,
                           "{} {}"s, "{}\0x"s, "{\"\xff\": 1}"s}) {
    EXPECT_TRUE(isProblem(patch(body), 400, "must be a JSON object")) << body;
  }
}

TEST_F(Api, AMisspeltOrBadQueryParameterChangesNothing) {
  const std::string body = R"({"corePoolSize": 3})";
  EXPECT_TRUE(isProblem(patch(body, "?dryrun=true"), 400, "takes dryRun, ", "dryrun"));
  EXPECT_TRUE(isProblem(patch(body, "?dryRun=true&dryRun=false"), 400, "twice"));
  EXPECT_TRUE(isProblem(patch(body, "?dryRun=maybe"), 422, "neither", "dryRun"));
  EXPECT_TRUE(isProblem(patch(body, "?revertAfter=10"), 422, "no unit", "revertAfter"));
  EXPECT_TRUE(isProblem(patch(body, "?revertAfter=0s"), 422, "", "revertAfter"));
  EXPECT_TRUE(isProblem(patch(body, "?revertAfter=31d"), 422, "", "revertAfter"));
  EXPECT_TRUE(isProblem(patch(body, "?reason=" + std::string(501, 'x')), 422, "500", "reason"));
  EXPECT_TRUE(isProblem(get("/pools?all"), 400, "takes none"));
  EXPECT_EQ(orders.config().corePoolSize, 2);
}

TEST_F(Api, AWrongPoolPathOrMethodSaysWhatThereIs) {
  EXPECT_TRUE(isProblem(get("/pools/order"), 404, "did you mean 'orders'?"));
  EXPECT_TRUE(isProblem(get("/pools/orders/configs"), 404));
  const Reply put = send({"PUT", "/pools/orders/config", {}, "{}"});
  EXPECT_TRUE(isProblem(put, 405));
  EXPECT_EQ(put.header("allow"), "GET, HEAD, PATCH");
  const Reply head = send({"HEAD", "/healthz"});
  EXPECT_EQ(head.status, 200);
  EXPECT_EQ(head.body, "");
}

TEST_F(Api, APoolThatIsShutDownCanBeReadButNotChanged) {
  orders.shutdown();
  orders.awaitTermination();
  EXPECT_EQ(get("/pools/orders").json()["state"], "terminated");
  EXPECT_TRUE(isProblem(patch(R"({"corePoolSize": 1})"), 409, "orders"));
}

TEST_F(Api, TasksAreListedByCallSiteAndTheirNamesStayText) {
  const Gate gate;
  const int line = __LINE__ + 1;
  for (int i = 0; i < 5; ++i) orders.execute(gate.task(), {.name = "a\"\n\xff"});
  ASSERT_TRUE(gate.reachedBy(2));
  Json tasks = get("/pools/orders/tasks").json();
  ASSERT_EQ(tasks["running"].size(), 2);
  EXPECT_TRUE(std::filesystem::exists("/proc/self/task/" + tasks["running"][0]["threadId"].dump()));
  gate.open();
  EXPECT_EQ(tasks["running"][0]["name"], "a\"\n\ufffd");
  EXPECT_EQ(tasks["queued"][0]["count"], 3);
  EXPECT_THAT(tasks["queued"][0]["site"].get<std::string>(),
              ::testing::EndsWith("api_test.cpp:" + std::to_string(line)));
}

TEST_F(Api, TheConsoleIsServedWithAPolicyThatAllowsNothingInlineOrForeign) {
  const Reply index = get("/");
  EXPECT_EQ(index.contentType, "text/html; charset=utf-8");
  EXPECT_THAT(index.header("content-security-policy"), HasSubstr("default-src 'none'"));
  EXPECT_THAT(index.header("content-security-policy"), Not(HasSubstr("unsafe")));
  EXPECT_EQ(index.header("x-content-type-options"), "nosniff");
  for (const auto& file : admin::embeddedFiles()) {
    if (!file.path.starts_with("console/")) continue;
    const std::string path = "/" + std::string(file.path);
    EXPECT_EQ(get(path).body, readFile(LIVEPOOL_SOURCE_DIR "/admin" + path));
  }
}

}  // namespace
}  // namespace livepool::test
