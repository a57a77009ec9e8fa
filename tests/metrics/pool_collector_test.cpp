#include <gmock/gmock.h>
#include <livepool/keyed_executor.h>
#include <livepool/scheduled_executor.h>
#include <livepool/thread_pool_executor.h>

#include <atomic>
#include <optional>
#include <set>
#include <sstream>
#include <thread>

#include "executor/fixtures.h"
#include "metrics/scrape.h"
#include "support/process.h"

namespace livepool::test {
namespace {

using ::testing::Ge;
using ::testing::Lt;
using ::testing::ThrowsMessage;

class Collector : public ::testing::Test {
 protected:
  Scrape scrape() const { return Scrape(PoolCollector(registry)); }

  std::shared_ptr<SourceHealth> addSource(const std::string& label) {
    auto health = std::make_shared<SourceHealth>();
    health->source = label;
    registry.track(health);
    return health;
  }

  Registry registry;
  Gate gate;
};

/// The rows of the manual's tables that start with a series: "| `name{labels}` | type | ...".
std::map<std::string, std::string> documentedTypes() {
  std::map<std::string, std::string> types;
  std::istringstream lines(readFile(LIVEPOOL_SOURCE_DIR "/docs/metrics.md"));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("| `executor_")) continue;
    std::string bar, series, type;
    std::istringstream(line) >> bar >> series >> bar >> type;
    types[series.substr(1, series.find_first_of("{`", 1) - 1)] = type;
  }
  return types;
}

TEST_F(Collector, ServesTheFamiliesThatTheManualListsAndPromtoolFindsNoFault) {
  ThreadPoolExecutor plain("plain");
  ScheduledThreadPoolExecutor timers("timers", {});
  registry.add(plain);
  registry.add(timers);
  const auto source = addSource("pools.yaml");

  const Scrape seen = scrape();
  EXPECT_EQ(seen.types, documentedTypes());
  const auto check = run({"promtool", "check", "metrics"}, {.input = seen.text});
  EXPECT_EQ(check.status, 0) << check;
}

TEST_F(Collector, ServesNothingForAnEmptyRegistry) { EXPECT_THAT(scrape().text, IsEmpty()); }

TEST_F(Collector, EveryCounterExistsAtZeroBeforeTheFirstTask) {
  const auto spill = [](Task, const TaskInfo&, ThreadPoolExecutor&) {
    return Admission::discarded;
  };
  ThreadPoolExecutor pool("p", {}, {.rejectHandlers = {{"spill", spill}}});
  registry.add(pool);

  const Scrape seen = scrape();
  for (const auto& [series, value] : seen.samples) {
    if (series.contains("_total{")) {
      EXPECT_EQ(value, 0) << series;
    }
  }
  for (const std::string handler :
       {"abort", "callerRuns", "discard", "discardOldest", "block", "none", "spill"}) {
    EXPECT_EQ(seen.of("p", "executor_rejected_tasks_total", "handler=\"" + handler + '"'), 0);
  }
  for (const std::string reason : {"cancelled", "evicted", "expired", "shutdown"}) {
    EXPECT_EQ(seen.of("p", "executor_dropped_tasks_total", "reason=\"" + reason + '"'), 0);
  }
}

TEST_F(Collector, ShowsASaturatedPoolWithoutWaitingForItsWorkers) {
  ThreadPoolExecutor pool(
      "p", {.corePoolSize = 1, .maximumPoolSize = 2, .keepAlive = 1500ms, .queueCapacity = 3});
  registry.add(pool);
  for (int i = 0; i < 5; ++i) pool.execute(gate.task());
  ASSERT_TRUE(gate.reachedBy(2));
  EXPECT_THROW(pool.execute([] {}), RejectedExecution);
  EXPECT_FALSE(pool.tryExecute([] {}));
  EXPECT_FALSE(pool.tryExecute([] {}));

  const Scrape seen = scrape();
  gate.open();
  const std::map<std::string, double> expected{
      {"executor_pool_size_threads", 2},     {"executor_active_threads", 2},
      {"executor_pool_core_threads", 1},     {"executor_pool_max_threads", 2},
      {"executor_pool_largest_threads", 2},  {"executor_threads_started_total", 2},
      {"executor_queued_tasks", 3},          {"executor_queue_remaining_tasks", 0},
      {"executor_queue_capacity_tasks", 3},  {"executor_accepted_tasks_total", 5},
      {"executor_completed_tasks_total", 0}, {"executor_keep_alive_seconds", 1.5}};
  for (const auto& [series, value] : expected) EXPECT_EQ(seen.of("p", series), value) << series;
  EXPECT_EQ(seen.of("p", "executor_rejected_tasks_total", R"(handler="abort")"), 1);
  EXPECT_EQ(seen.of("p", "executor_rejected_tasks_total", R"(handler="none")"), 2);
  EXPECT_GT(seen.of("p", "executor_oldest_queued_task_age_seconds"), 0);
  EXPECT_GT(seen.of("p", "executor_longest_running_task_age_seconds"), 0);
}

TEST_F(Collector, CountsFailuresDropsTimeoutsAndBlockedSubmitters) {
  ThreadPoolExecutor pool(
      "p", {.corePoolSize = 1, .queueCapacity = 1, .rejectHandler = RejectHandler::block()});
  registry.add(pool);
  EXPECT_THROW(pool.submit([] { throw std::runtime_error("no"); }).get(), std::runtime_error);
  pool.awaitIdle();
  pool.reconfigure({.runTimeout = 1ms});
  pool.execute(gate.task());
  ASSERT_TRUE(gate.reachedBy(1));
  EXPECT_TRUE(pool.submit([] {}).cancel());
  pool.execute([] {});
  const std::jthread submitter([&] { pool.execute([] {}); });

  EXPECT_TRUE(eventually([&] { return scrape().of("p", "executor_blocked_submitters") == 1; }));
  EXPECT_TRUE(eventually([&] { return scrape().of("p", "executor_run_timeouts_total") == 1; }));
  EXPECT_EQ(scrape().of("p", "executor_failed_tasks_total"), 1);
  EXPECT_EQ(scrape().of("p", "executor_dropped_tasks_total", R"(reason="cancelled")"), 1);
  EXPECT_GT(scrape().of("p", "executor_thread_seconds_total", R"(mode="blocked")") +
                scrape().of("p", "executor_thread_seconds_total", R"(mode="cpu")"),
            0);
  gate.open();
}

TEST_F(Collector, EachKindOfThreadTimeIsUnderItsOwnMode) {
  const ManualClock clock;
  ThreadPoolExecutor pool("p", {.corePoolSize = 1});
  registry.add(pool);
  const Occupation busy(pool);
  clock.advance(1000s);

  // The clock stands still, so both readings are of one moment.
  const ThreadTime time = metricsOf(pool).threadTime;
  const Scrape seen = scrape();
  const auto seconds = [&](const std::string& mode) {
    return seen.of("p", "executor_thread_seconds_total", "mode=\"" + mode + '"');
  };
  ASSERT_GT(time.blockedSeconds, 900);
  EXPECT_NEAR(seconds("cpu"), time.cpuSeconds, 1e-10);
  EXPECT_NEAR(seconds("runqueue"), time.runqueueSeconds, 1e-10);
  EXPECT_NEAR(seconds("blocked"), time.blockedSeconds, 1e-10);
}

TEST_F(Collector, AQueueShrunkBelowItsLengthHasNoRoomLeftRatherThanLessThanNone) {
  ThreadPoolExecutor pool("p", {.corePoolSize = 1, .queueCapacity = unbounded});
  registry.add(pool);
  EXPECT_EQ(scrape().of("p", "executor_queue_remaining_tasks"), 2147483647);
  for (int i = 0; i < 6; ++i) pool.execute(gate.task());
  ASSERT_TRUE(gate.reachedBy(1));

  pool.reconfigure({.queueCapacity = 2});
  EXPECT_EQ(scrape().of("p", "executor_queued_tasks"), 5);
  EXPECT_EQ(scrape().of("p", "executor_queue_remaining_tasks"), 0);
  gate.open();
}

TEST_F(Collector, TasksBehindAKeyAreQueuedButLeaveTheQueueItsRoom) {
  ThreadPoolExecutor pool("p", sized(1, 3), quiet());
  registry.add(pool);
  KeyedExecutor<int> keyed(pool, {.capacity = 11, .blockWhenFull = false});
  for (int i = 0; i < 11; ++i) keyed.execute(7, gate.task());
  ASSERT_TRUE(gate.reachedBy(1));
  EXPECT_THROW(keyed.execute(7, nothing), RejectedExecution);
  pool.execute(nothing);

  const Scrape seen = scrape();
  gate.open();
  EXPECT_EQ(seen.of("p", "executor_queued_tasks"), 11);
  EXPECT_EQ(seen.of("p", "executor_held_tasks"), 10);
  EXPECT_EQ(seen.of("p", "executor_queue_remaining_tasks"), 2);
  EXPECT_EQ(seen.of("p", "executor_rejected_tasks_total", R"(handler="abort")"), 1);
  pool.awaitIdle();
  EXPECT_EQ(scrape().of("p", "executor_held_tasks"), 0);
}

TEST_F(Collector, TasksWhoseKeysHaveComeFreeStillLeaveTheQueueItsRoom) {
  ThreadPoolExecutor pool("p", sized(1, 4), quiet());
  registry.add(pool);
  KeyedExecutor<int> keyed(pool);
  Gate start;
  pool.execute(start.task());
  for (int key = 0; key < 4; ++key) {
    keyed.execute(key, nothing);
    keyed.execute(key, gate.task());
  }
  EXPECT_EQ(scrape().of("p", "executor_queue_remaining_tasks"), 0);
  start.open();
  ASSERT_TRUE(gate.reachedBy(1));

  const Scrape seen = scrape();
  gate.open();
  EXPECT_EQ(seen.of("p", "executor_queued_tasks"), 3);
  EXPECT_EQ(seen.of("p", "executor_held_tasks"), 0);
  EXPECT_EQ(seen.of("p", "executor_queue_remaining_tasks"), 4);
  pool.awaitIdle();
}

TEST_F(Collector, HistogramsAreCumulativeWithBoundsThatPrintAsTheyAreWritten) {
  const ManualClock clock;
  ThreadPoolExecutor pool("p", {.corePoolSize = 1});
  registry.add(pool);
  pool.execute([&] { clock.advance(3ms); });
  for (int i = 0; i < 9; ++i) pool.execute([] {});
  pool.awaitIdle();

  const Scrape seen = scrape();
  for (const std::string histogram : {"executor_seconds", "executor_idle_seconds"}) {
    double below = 0;
    std::size_t position = 0;
    for (const std::string bound :
         {"1e-06", "1e-05", "0.0001", "0.00025", "0.0005", "0.001", "0.0025", "0.005",
          "0.01",  "0.025", "0.05",   "0.1",     "0.25",   "0.5",   "1",      "2.5",
          "5",     "10",    "30",     "60",      "300",    "+Inf"}) {
      const std::string label = "le=\"" + bound + '"';
      const double upTo = seen.of("p", histogram + "_bucket", label);
      EXPECT_GE(upTo, below) << histogram << label;
      below = upTo;
      position = seen.text.find(label, position);
      ASSERT_NE(position, std::string::npos) << label << " is out of order";
    }
    EXPECT_EQ(below, 10) << histogram;
    EXPECT_EQ(seen.of("p", histogram + "_count"), 10);
  }
  EXPECT_EQ(seen.of("p", "executor_seconds_bucket", R"(le="0.0025")"), 9);
  EXPECT_EQ(seen.of("p", "executor_seconds_bucket", R"(le="0.005")"), 10);
  EXPECT_DOUBLE_EQ(seen.of("p", "executor_seconds_sum"), 0.003);
  EXPECT_DOUBLE_EQ(seen.of("p", "executor_seconds_max"), 0.003);
  EXPECT_EQ(scrape().of("p", "executor_seconds_max"), seen.of("p", "executor_seconds_max"))
      << "a scrape must not reset it";
}

TEST_F(Collector, FollowsEachChangeOfTheConfig) {
  ThreadPoolExecutor pool("p", {.threadNamePrefix = "w"});
  ThreadPoolExecutor twin("twin", {.threadNamePrefix = "w"});
  registry.add(pool);
  registry.add(twin);
  const auto hash = [&](const char* name) { return scrape().of(name, "executor_config_hash"); };
  EXPECT_EQ(hash("p"), hash("twin"));

  registry.find("p")->changeConfig(
      {.set = {.rejectHandler = RejectHandler::discard(), .growth = Growth::threadsFirst},
       .source = ChangeSource::http});
  const Scrape seen = scrape();
  EXPECT_NE(hash("p"), hash("twin"));
  EXPECT_EQ(hash("p"), configHash(pool.config())) << "every digit must survive the text";
  EXPECT_EQ(seen.of("p", "executor_config_revision"), 2);
  EXPECT_EQ(seen.of("p", "executor_config_overridden_fields"), 2);
  EXPECT_EQ(
      seen.of("p", "executor_config_info", R"(reject_handler="discard",growth="threadsFirst")"), 1);
}

TEST_F(Collector, OnlyScheduledPoolsCountTimers) {
  ThreadPoolExecutor plain("plain");
  ScheduledThreadPoolExecutor timers("timers", {});
  registry.add(plain);
  registry.add(timers);
  timers.schedule([] {}, 1h);
  timers.schedule([] {}, 1h);
  timers.scheduleAtFixedRate([] {}, 1h, 1h);

  const Scrape seen = scrape();
  EXPECT_EQ(seen.of("timers", "executor_scheduled_once_total"), 2);
  EXPECT_EQ(seen.of("timers", "executor_scheduled_repetitively_total"), 1);
  EXPECT_EQ(seen.of("timers", "executor_queued_tasks"), 3);
  EXPECT_FALSE(seen.samples.contains(R"(executor_scheduled_once_total{name="plain"})"));
}

TEST_F(Collector, SeriesFollowTheLivePoolThroughItsDrainAndItsReplacement) {
  const PoolCollector collector(registry);
  std::optional<ThreadPoolExecutor> pool(std::in_place, "p", PoolConfig{.corePoolSize = 1});
  registry.add(*pool);
  for (int i = 0; i < 3; ++i) pool->execute(gate.task());
  ASSERT_TRUE(gate.reachedBy(1));

  pool->shutdown();
  const Scrape draining(collector);
  EXPECT_EQ(draining.of("p", "executor_state", R"(state="running")"), 0);
  EXPECT_EQ(draining.of("p", "executor_state", R"(state="shutdown")"), 1);
  EXPECT_EQ(draining.of("p", "executor_queued_tasks"), 2);

  gate.open();
  pool->awaitTermination();
  EXPECT_EQ(Scrape(collector).of("p", "executor_state", R"(state="terminated")"), 1);
  EXPECT_EQ(Scrape(collector).of("p", "executor_completed_tasks_total"), 3);

  pool.reset();
  EXPECT_THAT(Scrape(collector).text, IsEmpty());
  pool.emplace("p", PoolConfig{.corePoolSize = 7});
  registry.add(*pool);
  EXPECT_EQ(Scrape(collector).of("p", "executor_pool_core_threads"), 7);
  EXPECT_EQ(Scrape(collector).of("p", "executor_completed_tasks_total"), 0);
}

TEST_F(Collector, AScrapeIsWholeAndItsLedgerBalancesWhilePoolsComeAndGo) {
  std::atomic<int> poolsSeen = 0;
  const std::jthread scraper([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const Scrape seen = scrape();
      if (seen.text.empty()) continue;
      const double running = seen.of("p", "executor_accepted_tasks_total") -
                             seen.of("p", "executor_queued_tasks") -
                             seen.of("p", "executor_completed_tasks_total");
      EXPECT_THAT(running, AllOf(Ge(0), Lt(3)));
      ++poolsSeen;
    }
  });
  EXPECT_TRUE(eventually([&] {
    for (int round = 0; round < 20; ++round) {
      ThreadPoolExecutor pool("p", {.corePoolSize = 2});
      registry.add(pool);
      for (int i = 0; i < 200; ++i) pool.execute([] { std::this_thread::yield(); });
    }
    return poolsSeen >= 100;
  }));
}

TEST_F(Collector, OutlivesTheRegistryThatItWasMadeFrom) {
  ThreadPoolExecutor pool("p");
  std::optional<Registry> shortLived(std::in_place);
  shortLived->add(pool);
  const PoolCollector collector(*shortLived);
  shortLived.reset();
  EXPECT_EQ(Scrape(collector).of("p", "executor_config_revision"), 1);
}

TEST_F(Collector, SourcesOfOneNameAreOneSeriesThatShowsTheWorse) {
  const auto good = addSource("app.yaml");
  auto bad = addSource("app.yaml");
  good->unmatchedSections = 1;
  bad->unmatchedSections = 2;
  bad->ok = false;
  using Samples = std::map<std::string, double>;
  const std::string ok = R"(executor_config_source_ok{source="app.yaml"})";
  const std::string unmatched = R"(executor_config_unmatched_sections{source="app.yaml"})";
  EXPECT_EQ(scrape().samples, (Samples{{ok, 0}, {unmatched, 3}}));
  bad.reset();
  EXPECT_EQ(scrape().samples, (Samples{{ok, 1}, {unmatched, 1}}));
}

TEST_F(Collector, LabelValuesStayTextWhateverBytesTheyHold) {
  ThreadPoolExecutor pool("p");
  registry.add(pool);
  const auto source = addSource("caf\xe9 \"1\"\n.yaml");
  const Scrape seen(PoolCollector(registry, {{"zone", "zürich"}, {"raw", "\xff\\"}}));

  for (const auto& [series, value] : seen.samples)
    EXPECT_THAT(series, HasSubstr("zone=\"zürich\""));
  const auto check = run({"promtool", "check", "metrics"}, {.input = seen.text});
  EXPECT_EQ(check.status, 0) << check;
}

TEST_F(Collector, RefusesAConstantLabelThatWouldSpoilTheScrape) {
  ThreadPoolExecutor pool("p");
  registry.add(pool);
  const auto source = addSource("pools.yaml");
  std::set<std::string> names{"", "1st", "my-label", "a:b", "__name__", "zoné", "le"};
  for (const auto& family : PoolCollector(registry).Collect()) {
    for (const auto& label : family.metric.front().label) names.insert(label.name);
  }
  for (const std::string& name : names) {
    EXPECT_THAT([&] { (void)PoolCollector(registry, {{name, "x"}}); },
                ThrowsMessage<std::invalid_argument>(HasSubstr('"' + name + '"')));
  }
}

}  // namespace
}  // namespace livepool::test
