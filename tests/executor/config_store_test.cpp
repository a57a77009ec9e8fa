#include <future>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

std::vector<std::string> namesOf(const FieldList& fields) {
  std::vector<std::string> names;
  for (const ConfigField* field : fields) names.emplace_back(field->name);
  return names;
}

struct ConfigStore : ::testing::Test {
  ConfigStatus change(ChangeSource source, const PoolConfig& set,
                      std::optional<Duration> revertAfter = {}) const {
    return managed->changeConfig({.set = set, .source = source, .revertAfter = revertAfter}).after;
  }

  Journal log;
  ThreadPoolExecutor pool{"orders",
                          {.corePoolSize = 2, .maximumPoolSize = 4},
                          {.log = [this](std::string_view line) { log.add(std::string(line)); }}};
  std::shared_ptr<ManagedPool> managed = pool.managed();
};

using enum ChangeSource;

TEST_F(ConfigStore, EachChangeIsARevisionAndALogLineUnlessItAltersNothing) {
  pool.setCorePoolSize(3);
  pool.setCorePoolSize(3);
  managed->changeConfig({.set = {.keepAlive = 5s}, .source = http, .dryRun = true});
  managed->changeConfig(
      {.set = {.queueCapacity = 7}, .source = http, .client = "me", .reason = "a\x1b[2Jb"});
  EXPECT_THAT(
      log.lines(),
      ElementsAre(
          "pool orders: revision 2 from code: corePoolSize 2 -> 3",
          "pool orders: revision 3 from http (me): queueCapacity 1024 -> 7; reason: a\\x1b[2Jb"));
  EXPECT_THAT(managed->history(), SizeIs(3));
  EXPECT_EQ(pool.config().keepAlive, 60s);
}

TEST_F(ConfigStore, HistoryKeepsTheLast256NewestFirst) {
  for (int i = 0; i < 300; ++i) pool.reconfigure({.queueCapacity = i});
  const std::vector<ConfigRevision> history = managed->history();
  ASSERT_THAT(history, SizeIs(256));
  EXPECT_EQ(history.front().revision, 301U);
  EXPECT_EQ(history.back().revision, 46U);
}

TEST_F(ConfigStore, OfConcurrentChangesToOneRevisionExactlyOneWins) {
  std::vector<std::future<ChangeResult>> changes(16);
  int capacity = 0;
  for (auto& attempt : changes) {
    attempt = std::async(std::launch::async, &ManagedPool::changeConfig, managed,
                         ConfigChange{.set = {.queueCapacity = ++capacity}, .ifRevision = 1});
  }
  int losers = 0;
  for (auto& attempt : changes) {
    try {
      attempt.get();
    } catch (const RevisionMismatch&) {
      ++losers;
    }
  }
  EXPECT_EQ(losers, 15);
}

TEST_F(ConfigStore, TheHousekeeperEndsEachTemporaryChangeAtItsOwnDeadline) {
  change(http, {.corePoolSize = 8, .maximumPoolSize = 16, .queueCapacity = 5}, 8h);
  EXPECT_THAT(namesOf(change(http, {.queueCapacity = 9}).temporary),
              ElementsAre("corePoolSize", "maximumPoolSize"));
  change(http, {.keepAlive = 1s}, 1ms);
  ASSERT_TRUE(eventually([&] { return log.lines().size() == 4; }));
  EXPECT_EQ(pool.config(), (ResolvedConfig{.corePoolSize = 8,
                                           .maximumPoolSize = 16,
                                           .queueCapacity = 9,
                                           .threadNamePrefix = "orders-"}));
  EXPECT_THAT(log.lines(),
              ::testing::Contains("pool orders: revision 5 from revert: keepAlive 1s -> 60s; "
                                  "revision 4's keepAlive (expired)"));
}

TEST(ConfigText, DurationsAreExact) {
  const std::vector<std::pair<Duration, std::string>> cases{
      {0s, "0s"},       {60s, "60s"}, {90s, "90s"}, {10min, "10m"}, {2h, "2h"},
      {1.5s, "1500ms"}, {7us, "7us"}, {1ns, "1ns"}, {off, "off"}};
  for (const auto& [duration, text] : cases) EXPECT_EQ(toString(duration), text);
}

TEST(ConfigText, TheHashFollowsEveryField) {
  const ResolvedConfig other{
      3, 9, 5s, unbounded, RejectHandler::block(), true, Growth::adaptive, 1s, 2s, 3s, 4s, "x-"};
  for (const ConfigField& field : configFields()) {
    ResolvedConfig changed;
    field.assign(changed, field.valueIn(other));
    EXPECT_NE(configHash(changed), configHash({})) << field.name;
  }
}

TEST(ConfigText, PrintableKeepsAnyScriptAndEscapesTheRest) {
  EXPECT_EQ(printable("Größe 線 🙂"), "Größe 線 🙂");
  EXPECT_EQ(printable("a\n\x7f\xc2\x9b"), "a\\x0a\\x7f\\xc2\\x9b");
  EXPECT_EQ(printable("\xc0\x80\xed\xa0\x80\xe2\x82"), "\\xc0\\x80\\xed\\xa0\\x80\\xe2\\x82");
}

}  // namespace
}  // namespace livepool::test
