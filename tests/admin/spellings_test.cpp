#include <livepool/executors.h>

#include "admin/support/service.h"
#include "config/values.h"
#include "text/spelling.h"

namespace livepool::test {
namespace {

struct Spellings : ::testing::Test, Service {
  /// What `field` would be after a PATCH of `{members}`, as JSON; or the refusal.
  std::string after(const std::string& members, const char* field) const {
    const Reply reply = patch("{" + members + "}", "?dryRun=true");
    return reply.status == 200 ? admin::dumpJson(reply.json().at(field)) : reply.body;
  }

  ::testing::AssertionResult refuses(const std::string& members, const char* field,
                                     const char* detail) const {
    const auto revision = pools.find("orders")->configStatus().revision;
    const Reply reply = patch(R"({"runTimeout": "7s", )" + members + "}");
    EXPECT_EQ(pools.find("orders")->configStatus().revision, revision) << members;
    return isProblem(reply, 422, detail, field);
  }
};

TEST_F(Spellings, KeysMatchWhateverTheirCaseDashesAndUnderscores) {
  for (const std::string key :
       {"corePoolSize", "core-pool-size", "core_pool_size", "CORE_POOL_SIZE", "coreSize"}) {
    EXPECT_EQ(after('"' + key + "\": 3", "corePoolSize"), "3") << key;
  }
}

TEST_F(Spellings, EveryAliasSetsItsField) {
  EXPECT_EQ(after(R"("maxPoolSize": 9)", "maximumPoolSize"), "9");
  EXPECT_EQ(after(R"("max-size": 9)", "maximumPoolSize"), "9");
  EXPECT_EQ(after(R"("keepAliveTime": "45s")", "keepAlive"), R"("45s")");
  EXPECT_EQ(after(R"("keepAliveSeconds": 45)", "keepAlive"), R"("45s")");
  EXPECT_EQ(after(R"("keep_alive_seconds": "0.25")", "keepAlive"), R"("250ms")");
  EXPECT_EQ(after(R"("threadName": "w-")", "threadNamePrefix"), R"("w-")");
  for (const std::string key :
       {"rejectedExecutionHandler", "rejectedHandlerType", "rejectionPolicy"}) {
    EXPECT_EQ(after('"' + key + R"(": "discard")", "rejectHandler"), R"("discard")");
  }
}

TEST_F(Spellings, HandlersAndGrowthModesAreAnsweredInTheirStandardSpelling) {
  for (const std::string name : {"callerRuns", "CallerRunsPolicy", "caller-runs", "CALLER_RUNS"}) {
    EXPECT_EQ(after(R"("rejectHandler": ")" + name + '"', "rejectHandler"), R"("callerRuns")");
  }
  EXPECT_EQ(after(R"("growth": "threads_first")", "growth"), R"("threadsFirst")");
}

TEST_F(Spellings, AProgramsOwnHandlerIsKnownOnlyToItsPool) {
  ThreadPoolExecutor mail(
      "mail", {},
      {.rejectHandlers = {{"spillToDisk", [](auto&&...) { return Admission::discarded; }}}});
  pools.add(mail);
  const std::string body = R"({"rejectHandler": "spill-to-disk-policy"})";
  EXPECT_EQ(send({"PATCH", "/pools/mail/config", {}, body}).json()["rejectHandler"], "spillToDisk");
  EXPECT_TRUE(isProblem(patch(body), 422, "The handlers are abort, callerRuns", "rejectHandler"));
}

TEST_F(Spellings, WholeNumbersMayBeQuotedOrHaveAZeroFraction) {
  for (const std::string number : {"8", R"("8")", "8.0", R"("8.00")", R"(" +8 ")", "0.8e1"}) {
    EXPECT_EQ(after(R"("queueCapacity": )" + number, "queueCapacity"), "8") << number;
  }
  EXPECT_EQ(after(R"("queueCapacity": "Unbounded")", "queueCapacity"), R"("unbounded")");
}

TEST_F(Spellings, TimeoutsTakeOffAndFalse) {
  ASSERT_EQ(patch(R"({"queueTimeout": "1s"})").status, 200);
  for (const std::string none : {R"("off")", R"("OFF")", "false", R"("false")"}) {
    EXPECT_EQ(after(R"("queueTimeout": )" + none, "queueTimeout"), R"("off")") << none;
  }
}

TEST_F(Spellings, SpringsTwoShutdownKeysSetDrainTimeoutTogether) {
  ASSERT_EQ(patch(R"({"drainTimeout": "1s"})").status, 200);
  const std::string wait = R"("waitForTasksToCompleteOnShutdown": )";
  const std::string seconds = R"("awaitTerminationSeconds": )";
  EXPECT_EQ(after(wait + "true, " + seconds + "30", "drainTimeout"), R"("30s")");
  EXPECT_EQ(after(seconds + "30, " + wait + "false", "drainTimeout"), R"("0s")");
  EXPECT_EQ(after(wait + "false, " + seconds + "30", "drainTimeout"), R"("0s")");
  EXPECT_EQ(after(seconds + "30", "drainTimeout"), R"("30s")");
  EXPECT_EQ(after(seconds + "0", "drainTimeout"), R"("off")");
  EXPECT_EQ(after(wait + "true", "drainTimeout"), R"("off")");
  EXPECT_TRUE(refuses(seconds + R"(3, "drainTimeout": "1s")", "drainTimeout", "twice"));
  EXPECT_TRUE(refuses(R"("drainTimeout": "1s", )" + wait + "true", "drainTimeout", "twice"));
}

TEST_F(Spellings, ABadValueIsRefusedWithItsFieldAndChangesNothing) {
  EXPECT_TRUE(refuses(R"("keepAlive": 30)", "keepAlive", "no unit"));
  EXPECT_TRUE(refuses(R"("keepAliveTime": "0")", "keepAlive", "no unit"));
  EXPECT_TRUE(refuses(R"("keepAlive": "-1s")", "keepAlive", "negative"));
  EXPECT_TRUE(refuses(R"("blockTimeout": true)", "blockTimeout", "or off"));
  EXPECT_TRUE(refuses(R"("coreSize": 8.5)", "corePoolSize", "fraction"));
  EXPECT_TRUE(refuses(R"("queueCapacity": -1)", "queueCapacity", "or unbounded"));
  EXPECT_TRUE(refuses(R"("queueCapacity": 4294967297)", "queueCapacity", "too large"));
  EXPECT_TRUE(refuses(R"("queueCapacity": "010")", "queueCapacity", "octal"));
  EXPECT_TRUE(refuses(R"("queueCapacity": 5.000)", "queueCapacity", "thousands"));
  EXPECT_TRUE(refuses(R"("queueCapacity": "nan")", "queueCapacity", "not a number"));
  EXPECT_TRUE(refuses(R"("corePoolSize": true)", "corePoolSize", "not a number"));
  EXPECT_TRUE(refuses(R"("corePoolSize": null)", "corePoolSize", "no value"));
  EXPECT_TRUE(refuses(R"("corePoolSize": {"corePoolSize": 3})", "corePoolSize", "single value"));
  EXPECT_TRUE(refuses(R"("corePoolSize": 5)", "corePoolSize", "4"));
  EXPECT_TRUE(refuses(R"("maximumPoolSize": 5000)", "maximumPoolSize", "4096"));
  EXPECT_TRUE(refuses(R"("allowCoreThreadTimeOut": 1)", "allowCoreThreadTimeOut", "true"));
  EXPECT_TRUE(refuses(R"("threadNamePrefix": 5)", "threadNamePrefix", "not a string"));
}

TEST_F(Spellings, AFieldGivenTwiceIsRefusedInAnySpelling) {
  EXPECT_TRUE(refuses(R"("corePoolSize": 1, "corePoolSize": 1)", "corePoolSize", "twice"));
  EXPECT_TRUE(refuses(R"("corePoolSize": 1, "core_size": 3)", "corePoolSize", "twice"));
}

TEST_F(Spellings, AnUnknownNameGetsTheNearestKnownOne) {
  EXPECT_TRUE(refuses(R"("corePolSize": 1)", "corePolSize", "mean 'corePoolSize'?"));
  EXPECT_TRUE(refuses(R"("maxPolSize": 8)", "maxPolSize", "mean 'maximumPoolSize'?"));
  EXPECT_TRUE(refuses(R"("zzz": 8)", "zzz", "no such field. The fields are corePoolSize, "));
  EXPECT_TRUE(refuses(R"("rejectHandler": "calerRuns")", "rejectHandler", "mean 'callerRuns'?"));
  EXPECT_TRUE(refuses(R"("growth": "adaptiv")", "growth", "mean 'adaptive'?"));
}

TEST_F(Spellings, ANameThatMeansSomethingElseGetsNoHint) {
  for (const char* key : {"threadCount", "threads", "thread", "minPoolSize", "minimumPoolSize",
                          "queue", "queueSize", "timeout", "idleTimeout"}) {
    EXPECT_TRUE(refuses('"' + std::string(key) + "\": 6", key, "no such field. The fields are"));
  }
}

TEST(Hints, AreGivenForOneSlipThatPointsToOneName) {
  const admin::Names names{"orders", "db", "shard-1", "shard-2", "notifications"};
  for (const char* slip : {"order", "orderss", "odrers", "orderz", "ORDERS"}) {
    EXPECT_EQ(admin::nearest(slip, names), "orders") << slip;
  }
  EXPECT_EQ(admin::nearest("notifacation", names), "notifications");
  for (const char* other : {"others", "io", "dq", "shard-3", "modifications", ""}) {
    EXPECT_EQ(admin::nearest(other, names), "") << other;
  }
}

TEST(Durations, AreReadExactly) {
  const std::pair<const char*, Duration> cases[] = {{"250ms", 250ms},
                                                    {"60s", 60s},
                                                    {"1m30s", 90s},
                                                    {"1h 30m", 90min},
                                                    {"1.5h", 90min},
                                                    {"0.07s", 70ms},
                                                    {".5s", 500ms},
                                                    {"2d", 48h},
                                                    {"10 min", 10min},
                                                    {"30S", 30s},
                                                    {"7us", 7us},
                                                    {"7\u00b5s", 7us},
                                                    {"0s", 0s},
                                                    {"0.1ns", 1ns},
                                                    {"PT1M", 1min},
                                                    {"pt0.25s", 250ms},
                                                    {"P1DT2H", 26h},
                                                    {"P2D", 48h},
                                                    {"1s1ms1us1ns", 1'001'001'001ns}};
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(admin::parseDuration("f", text).count(), expected.count()) << text;
  }
}

TEST(Durations, AreRefusedIfAnyPartIsInDoubt) {
  for (const char* text : {"",
                           "s",
                           "1",
                           "1m30",
                           "30s1m",
                           "1s1s",
                           "1.s",
                           "1..5s",
                           "1,5s",
                           "1x",
                           "P",
                           "PT",
                           "P1M",
                           "P1DT",
                           "PT1D",
                           "1e3s",
                           "1m s",
                           "00:30",
                           "106752d",
                           "99999999999999999999ns",
                           "9223372036854775807ns"}) {
    EXPECT_THROW(admin::parseDuration("f", text), InvalidConfig) << text;
  }
}

}  // namespace
}  // namespace livepool::test
