#include <atomic>
#include <latch>

#include "admin/support/service.h"

namespace livepool::test {
namespace {

struct Changes : ::testing::Test, Service {
  Json history() const { return get("/pools/orders/history").json()["changes"]; }
};

std::string sizes(int core, int maximum) {
  return admin::dumpJson({{"corePoolSize", core}, {"maximumPoolSize", maximum}});
}

TEST_F(Changes, OfFiftyPatchesWithOneETagExactlyOneWins) {
  const HttpHeaders condition{{"If-Match", get("/pools/orders/config").header("etag")}};
  std::array<int, 50> statuses{};
  std::latch start(statuses.size());
  {
    std::vector<std::jthread> clients(statuses.size());
    for (int i = 0; i < std::ssize(statuses); ++i) {
      clients[i] = std::jthread([&, i] {
        start.arrive_and_wait();
        statuses.at(i) = patch(sizes(2, 100 + i), "", condition).status;
      });
    }
  }
  EXPECT_EQ(std::ranges::count(statuses, 200), 1);
  EXPECT_EQ(std::ranges::count(statuses, 412), 49);
  EXPECT_EQ(statuses.at(orders.config().maximumPoolSize - 100), 200);
}

TEST_F(Changes, AChangeBetweenTheETagsCheckAndTheApplyStillFailsIfMatch) {
  const AdminApi api(pools, {.boundToLoopback = true});
  for (int round = 0; round < 100; ++round) {
    const HttpHeaders headers{{"Host", "localhost"},
                              {"If-Match", get("/pools/orders/config").header("etag")}};
    std::atomic<int> wins = 0;
    std::latch start(2);
    const auto contend = [&](int maximum) {
      const HttpRequest request{"PATCH", "/pools/orders/config", headers, sizes(2, maximum)};
      start.arrive_and_wait();
      wins += api.handle(request).status == 200 ? 1 : 0;
    };
    std::jthread rival(contend, 1000 + round);
    contend(10 + round);
    rival.join();
    ASSERT_EQ(wins, 1);
  }
}

TEST_F(Changes, NoReaderSeesHalfOfAChange) {
  const std::jthread coder([&](const std::stop_token& stop) {
    for (int i = 0; !stop.stop_requested(); ++i, std::this_thread::yield()) {
      orders.reconfigure({.corePoolSize = 1 + i % 7, .maximumPoolSize = 2 + i % 7 * 2});
    }
  });
  const std::jthread patcher([&] {
    for (int i = 0; i < 200; ++i) EXPECT_EQ(patch(i % 2 ? sizes(2, 4) : sizes(8, 16)).status, 200);
  });
  for (int i = 0; i < 200; ++i) {
    Json config = get("/pools/orders").json()["config"];
    ASSERT_EQ(config["corePoolSize"].get<int>() * 2, config["maximumPoolSize"]);
  }
}

TEST_F(Changes, AnETagDiffersAfterARestart) {
  const std::string old = Service().get("/pools/orders/config").header("etag");
  EXPECT_TRUE(isProblem(patch(sizes(3, 4), "", {{"If-Match", old}}), 412));
  const std::string current = get("/pools/orders/config").header("etag");
  EXPECT_EQ(patch(sizes(3, 4), "", {{"If-Match", old + ", " + current}}).status, 200);
  EXPECT_EQ(patch(sizes(4, 4), "", {{"If-Match", "*"}}).status, 200);
  EXPECT_TRUE(isProblem(patch(sizes(1, 4), "", {{"If-Match", ""}}), 412));
}

TEST_F(Changes, ADryRunAnswersWithTheResultAndItsETagMakesThatChange) {
  const Reply preview = patch(sizes(8, 16), "?dryRun=true");
  EXPECT_EQ(preview.json()["corePoolSize"], 8);
  EXPECT_EQ(patch(sizes(8, 16), "?dryRun").body, preview.body);
  EXPECT_EQ(history().size(), 1);
  EXPECT_TRUE(isProblem(patch(sizes(8, 4), "?dryRun=true"), 422));
  EXPECT_EQ(patch(sizes(8, 16), "", {{"If-Match", preview.header("etag")}}).body, preview.body);
}

TEST_F(Changes, ATemporaryChangeRevertsOnTimeUnderLoadAndALastingOneSurvivesIt) {
  const Load load(orders);
  const auto lasted = timeOf([&] {
    ASSERT_EQ(patch(sizes(8, 16), "?revertAfter=1s").status, 200);
    ASSERT_EQ(patch(R"({"maximumPoolSize": 12, "queueCapacity": 99})").status, 200);
    ASSERT_TRUE(eventually([&] { return orders.config().corePoolSize == 2; }));
  });
  EXPECT_GE(lasted, 1s);
  EXPECT_LT(lasted, 2s);
  EXPECT_EQ(orders.config().maximumPoolSize, 12);
  EXPECT_EQ(orders.config().queueCapacity, 99);
  EXPECT_EQ(history()[0]["source"], "revert");
}

TEST_F(Changes, ThePoolsDocumentShowsWhatIsOverriddenAndUntilWhen) {
  patch(R"({"queueCapacity": 99})");
  patch(R"({"corePoolSize": 3})", "?revertAfter=10m");
  Json pool = get("/pools/orders").json();
  EXPECT_EQ(pool["overridden"].dump(), R"(["corePoolSize","queueCapacity"])");
  EXPECT_EQ(pool["temporary"].dump(), R"(["corePoolSize"])");
  EXPECT_NEAR(pool["revertInSeconds"].get<double>(), 600, 60);
  const auto epoch = run({"date", "+%s", "-d", pool["revertAt"].get<std::string>()}).output;
  EXPECT_NEAR(std::stod(epoch) - static_cast<double>(std::time(nullptr)), 600, 60);
}

TEST_F(Changes, DeletingTheOverridesUndoesEveryPatchButNotWhatCodeSaid) {
  orders.setKeepAlive(5s);
  const std::string declared = get("/pools/orders/config").body;
  patch(R"({"queueCapacity": 99, "keepAlive": "9s"})");
  patch(sizes(8, 16), "?revertAfter=10m");
  EXPECT_EQ(send({"DELETE", "/pools/orders/overrides?dryRun=true"}).body, declared);
  EXPECT_EQ(orders.config().queueCapacity, 99);
  EXPECT_EQ(send({"DELETE", "/pools/orders/overrides"}).body, declared);
  EXPECT_EQ(get("/pools/orders").json()["revertAt"], nullptr);
}

TEST_F(Changes, TheHistorySaysWhoChangedWhatAndWhyAndEachChangeIsOneLogLine) {
  orders.setKeepAlive(5s);
  patch(sizes(3, 4), "?reason=flash+sale%0Aforged%1B");
  patch(sizes(3, 4), "?reason=nothing");
  Json changes = history();
  ASSERT_EQ(changes.size(), 3);
  EXPECT_EQ(changes[0]["source"], "http");
  EXPECT_EQ(changes[0]["client"], "127.0.0.1");
  EXPECT_EQ(changes[0]["reason"], "flash sale\nforged\033");
  EXPECT_EQ(changes[0]["changed"].dump(), R"({"corePoolSize":{"from":2,"to":3}})");
  EXPECT_EQ(changes[1]["source"], "code");
  EXPECT_EQ(log.count("flash sale"), 1) << log.all();
  EXPECT_EQ(log.count("\n") + log.count("\033") + log.count("nothing"), 0) << log.all();
}

TEST_F(Changes, APatchOfAnEarlierConfigRollsBackWithoutItsTemporaryValues) {
  patch(R"({"queueCapacity": 99})");
  patch(sizes(8, 16), "?revertAfter=10m");
  patch(R"({"queueCapacity": 5})");
  Json restored = patch(history()[1]["config"].dump()).json();
  EXPECT_EQ(restored["queueCapacity"], 99);
  EXPECT_EQ(restored["corePoolSize"], 2);
}

TEST_F(Changes, ThePoolListsEachTemporaryChangeAndTheHistorySaysHowEachEnded) {
  patch(R"({"corePoolSize": 8, "maximumPoolSize": 16, "queueCapacity": 99})",
        "?revertAfter=8h&reason=sale");
  patch(R"({"keepAlive": "5s"})", "?revertAfter=1m");
  Json pool = get("/pools/orders").json();
  EXPECT_NEAR(pool["revertInSeconds"].get<double>(), 60, 30);
  ASSERT_EQ(pool["temporaryChanges"].size(), 2);
  EXPECT_EQ(pool["temporaryChanges"][0]["reason"], "sale");
  EXPECT_NEAR(pool["temporaryChanges"][0]["revertInSeconds"].get<double>(), 8 * 3600, 30);
  EXPECT_EQ(pool["temporaryChanges"][1]["fields"].dump(), R"({"keepAlive":"5s"})");

  patch(R"({"queueCapacity": 99})");
  EXPECT_EQ(history()[2]["endedAt"], nullptr);
  EXPECT_EQ(patch("{}", "?keep=3").status, 200);
  send({"DELETE", "/pools/orders/overrides"});
  Json changes = history();
  Json& sale = changes[4];
  EXPECT_EQ(sale["endings"][0]["how"], "kept");
  EXPECT_EQ(sale["endings"][0]["fields"].dump(), R"({"queueCapacity":99})");
  EXPECT_EQ(sale["endings"][1]["how"], "undone");
  EXPECT_EQ(sale["endings"][1]["revision"], 6);
  EXPECT_EQ(sale["endedAt"], changes[0]["time"]);
  EXPECT_EQ(changes[3]["endedAt"], changes[1]["time"]);
  EXPECT_EQ(changes[1]["lasting"].dump(), R"({"keepAlive":{"from":"60s","to":"5s"}})");
}

TEST_F(Changes, AChangeThatWouldOutlastWhatItReliesOnIsRefusedWithATimeThatFits) {
  patch(sizes(16, 16), "?revertAfter=10m");
  const Reply refused = patch(R"({"corePoolSize": 12})", "?revertAfter=1h");
  EXPECT_TRUE(isProblem(refused, 422));
  EXPECT_NEAR(refused.json()["longestSeconds"].get<double>(), 600, 60);
  EXPECT_EQ(refused.json()["revertWith"], 2);
  EXPECT_EQ(patch(R"({"corePoolSize": 12})", "?revertWith=2").status, 200);
  Json changes = get("/pools/orders").json()["temporaryChanges"];
  EXPECT_EQ(changes[1]["revertAt"], changes[0]["revertAt"]);
}

TEST_F(Changes, ARollbackIsPreviewedAndMadeByTheServer) {
  patch(R"({"queueCapacity": 99})");
  const Reply preview = patch("{}", "?rollbackTo=previous&dryRun&explain");
  EXPECT_EQ(preview.json()["changed"].dump(), R"({"queueCapacity":{"from":99,"to":10}})");
  EXPECT_EQ(patch("{}", "?rollbackTo=1&explain", {{"If-Match", preview.header("etag")}}).body,
            preview.body);
  EXPECT_EQ(orders.config().queueCapacity, 10);
  for (const char* query : {"?rollbackTo=0", "?rollbackTo=99", "?rollbackTo=", "?rollbackTo=-1",
                            "?rollbackTo=99999999999999999999999", "?keep=previous", "?keep=2"})
    EXPECT_TRUE(isProblem(patch("{}", query), 422)) << query;
  EXPECT_TRUE(isProblem(patch(sizes(3, 4), "?rollbackTo=1"), 422));
}

TEST_F(Changes, ARequestWhoseAnswerWasLostCanBeSentAgain) {
  const HttpHeaders headers{{"If-Match", get("/pools/orders/config").header("etag")},
                            {"Idempotency-Key", "f00d"}};
  for (const char* outcome : {"changed", "repeated"})
    EXPECT_EQ(patch(sizes(3, 4), "?explain&revertAfter=1h", headers).json()["outcome"], outcome);
  EXPECT_EQ(history().size(), 2);
  EXPECT_TRUE(isProblem(patch("{}", "", {{"Idempotency-Key", std::string(129, 'k')}}), 422));
}

TEST_F(Changes, ARefusalListsEveryFieldThatIsWrongByItself) {
  Json errors =
      patch(R"({"coreSize": 8, "maxSize": 99999, "keepAlive": "5", "rejectHandler": "x"})")
          .json()["errors"];
  ASSERT_EQ(errors.size(), 3);
  EXPECT_EQ(errors[0]["field"], "maximumPoolSize");
  EXPECT_EQ(errors[1]["field"], "keepAlive");
  EXPECT_EQ(errors[2]["field"], "rejectHandler");
}

}  // namespace
}  // namespace livepool::test
