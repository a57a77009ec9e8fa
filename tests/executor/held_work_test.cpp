// Keyed tasks in a pool's ledger, and in its capacity.

#include <livepool/scheduled_executor.h>

#include <span>
#include <thread>

#include "executor/keys.h"

namespace livepool::test {
namespace {

TEST(HeldWork, IsCountedListedAndTimedFromItsSubmission) {
  const ManualClock clock;
  ThreadPoolExecutor pool("ledger", sized(4, 2));
  KeyedExecutor<int> keyed(pool);
  const Gate gate = occupy(keyed, 1);
  for (int i = 0; i < 1000; ++i) keyed.execute(1, nothing);
  clock.advance(3s);

  const PoolMetrics metrics = metricsOf(pool);
  EXPECT_TRUE(balances(metrics.stats));
  EXPECT_EQ(metrics.stats.queueSize, 1000);
  EXPECT_EQ(metrics.stats.heldCount, 1000);
  EXPECT_EQ(metrics.stats.poolSize, 1) << "a held task needs no thread";
  EXPECT_EQ(metrics.oldestQueuedAge, 3s);
  const std::vector<QueuedTasks> listed = pool.managed()->tasks().queued;
  ASSERT_THAT(listed, SizeIs(1));
  EXPECT_EQ(listed[0].count, 1000);
  EXPECT_EQ(listed[0].oldestAge, 3s);
  EXPECT_NO_THROW(pool.submit(nothing).get()) << "they use none of the pool's capacity";
  EXPECT_FALSE(pool.awaitIdle(0s));

  gate.open();
  pool.awaitIdle();
  EXPECT_EQ(pool.stats().acceptedTaskCount, 1002);
  EXPECT_EQ(pool.stats().completedTaskCount, 1002);
  EXPECT_DOUBLE_EQ(metricsOf(pool).queueWait.sumSeconds, 3000);
}

TEST(HeldWork, KeepsItsAgeOnceReadyButExpiresOnlyByItsWaitForAThread) {
  const ManualClock clock;
  PoolConfig config = sized(1);
  config.queueTimeout = 1h;
  ThreadPoolExecutor pool("aged", config);
  KeyedExecutor<int> keyed(pool);
  const Gate first = occupy(keyed, 1);
  Future<void> late = keyed.submit(1, nothing);
  clock.advance(2h);
  const Gate other;
  pool.execute(other.task());
  first.open();
  ASSERT_TRUE(other.reachedBy(1));
  EXPECT_EQ(pool.stats().heldCount, 0);
  EXPECT_EQ(metricsOf(pool).oldestQueuedAge, 2h);
  EXPECT_EQ(pool.managed()->tasks().queued.at(0).oldestAge, 2h);
  other.open();
  EXPECT_NO_THROW(late.get());
}

TEST(HeldWork, AKeyGoesOnPastATaskThatExpires) {
  const ManualClock clock;
  PoolConfig config = sized(1);
  config.queueTimeout = 1h;
  ThreadPoolExecutor pool("expiring", config);
  KeyedExecutor<int> keyed(pool);
  const Occupation busy(pool);
  Future<void> ready = keyed.submit(1, nothing);
  Future<void> held = keyed.submit(1, nothing);
  clock.advance(2h);
  busy.release();
  EXPECT_THAT(messageOf<TaskCancelled>([&] { ready.get(); }), HasSubstr("expired"));
  EXPECT_NO_THROW(held.get());
}

TEST(HeldWork, RefusalsAndBlockedSubmittersAreCounted) {
  const Journal events;
  ThreadPoolExecutor pool("refusing", sized(2), {.hooks = {journalHooks(events)}});
  KeyedExecutor<int> refusing(pool, {.capacity = 1, .blockWhenFull = false});
  KeyedExecutor<int> blocking(pool, {.capacity = 1});
  const Gate first = occupy(refusing, 1);
  EXPECT_THROW(refusing.execute(1, nothing, {.name = "refused"}), RejectedExecution);
  EXPECT_EQ(rejectedBy(pool, "abort"), 1);
  EXPECT_THAT(events.lines(), ::testing::Contains("rejected refused"));
  first.open();

  const Gate second = occupy(blocking, 1);
  EXPECT_THROW(pool.submit([&] { blocking.execute(1, nothing); }).get(), RejectedExecution);
  EXPECT_EQ(rejectedBy(pool, "block"), 1);
  const std::jthread submitter([&] { blocking.execute(1, nothing); });
  EXPECT_TRUE(eventually([&] { return metricsOf(pool).blockedSubmitters == 1; }));
  second.open();
}

TEST(HeldWork, ACancelledTaskIsDroppedAtOnce) {
  const Journal events;
  ThreadPoolExecutor pool("cancelling", sized(1), {.hooks = {journalHooks(events)}});
  KeyedExecutor<int> keyed(pool);
  const Gate gate = occupy(keyed, 1);
  EXPECT_TRUE(keyed.submit(1, [] { ADD_FAILURE(); }, {.name = "unwanted"}).cancel());
  EXPECT_EQ(pool.stats().queueSize, 0);
  EXPECT_EQ(droppedAs(pool, DropReason::cancelled), 1);
  EXPECT_THAT(events.lines(), ::testing::Contains("cancelled unwanted"));
  gate.open();
}

TEST(HeldWork, NoKeyedTaskIsEvicted) {
  const Journal journal;
  ThreadPoolExecutor pool("evicting", sized(1, 2, RejectHandler::discardOldest()));
  KeyedExecutor<int> keyed(pool);
  {
    const Occupation busy(pool);
    keyed.execute(1, journal.task("first"));
    keyed.execute(1, journal.task("second"));
    for (const char* line : {"a", "b", "c"}) pool.execute(journal.task(line));
  }
  pool.awaitIdle();
  EXPECT_THAT(journal.lines(), ElementsAre("first", "c", "second"));
}

TEST(HeldWork, ShutdownNowReturnsEachKeysTasksInOrder) {
  const Journal journal;
  ThreadPoolExecutor pool("stopping", sized(1));
  KeyedExecutor<int> keyed(pool);
  const Gate gate = occupy(keyed, 1);
  keyed.execute(1, journal.task("1b"));
  keyed.execute(2, journal.task("2a"));
  Future<void> future = keyed.submit(2, journal.task("2b"));
  keyed.execute(1, boom, {.name = "1c"});
  std::vector<Task> returned = pool.shutdownNow();
  gate.open();
  pool.awaitTermination();
  EXPECT_EQ(droppedAs(pool, DropReason::shutdown), 4);
  EXPECT_TRUE(balances(pool.stats()));

  ASSERT_THAT(returned, SizeIs(4));
  EXPECT_FALSE(future.isDone());
  for (Task& task : std::span(returned).first(3)) task();
  EXPECT_THAT(journal.lines(), ElementsAre("2a", "1b", "2b"));
  EXPECT_NO_THROW(future.get());
  EXPECT_EQ(returned.back().name(), "1c");
  EXPECT_THROW(returned.back()(), std::runtime_error);
  EXPECT_EQ(keyed.activeKeys(), 0U);
}

TEST(HeldWork, ADrainTimeoutDropsItAndSaysSo) {
  const Journal log;
  Future<void> held;
  {
    PoolConfig config = sized(1);
    config.drainTimeout = 1ms;
    ThreadPoolExecutor pool("draining", config, {.log = log.log()});
    KeyedExecutor<int> keyed(pool);
    keyed.execute(1, awaitStop);
    keyed.execute(1, nothing);
    held = keyed.submit(1, nothing);
  }
  EXPECT_THAT(messageOf<TaskCancelled>([&] { held.get(); }), HasSubstr("shutdown"));
  EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("dropped 2 tasks")));
}

TEST(HeldWork, AShutDownPoolTakesNoMoreForABusyKeyAndStartsNoThreadForTheRest) {
  ThreadPoolExecutor pool("closing", sized(3));
  pool.prestartAllCoreThreads();
  KeyedExecutor<int> keyed(pool);
  const Gate gate = occupy(keyed, 1);
  for (int i = 0; i < 100; ++i) keyed.execute(1, nothing);
  pool.shutdown();
  EXPECT_THAT(messageOf<RejectedExecution>([&] { keyed.execute(1, nothing); }),
              HasSubstr("shut down"));
  gate.open();
  pool.awaitTermination();
  EXPECT_EQ(pool.stats().completedTaskCount, 101);
  EXPECT_EQ(metricsOf(pool).threadsStarted, 3);
}

TEST(HeldWork, APoolCanBeDestroyedByATaskThatHasOthersBehindIt) {
  auto pool = std::make_unique<ThreadPoolExecutor>("own", sized(2));
  pool->prestartAllCoreThreads();
  KeyedExecutor<int> keyed(*pool);
  const Gate gate = occupy(keyed, 1);
  keyed.execute(1, [&] { pool.reset(); });
  Future<void> behind = keyed.submit(1, nothing);
  gate.open();
  EXPECT_NO_THROW(behind.get());
}

TEST(HeldWork, APoolCanBeDestroyedByTheCapturesOfOneThatIsCancelled) {
  auto pool = std::make_shared<ThreadPoolExecutor>("captured", sized(1));
  const std::shared_ptr<ManagedPool> managed = pool->managed();
  KeyedExecutor<int> keyed(*pool);
  const Gate gate = occupy(keyed, 1);
  Future<void> owner = keyed.submit(1, [last = std::move(pool)] {});
  Future<void> behind = keyed.submit(1, nothing);
  const std::jthread canceller([&] { EXPECT_TRUE(owner.cancel()); });
  EXPECT_TRUE(eventually([&] { return managed->stats().state != RunState::running; }));
  gate.open();
  EXPECT_NO_THROW(behind.get());
  EXPECT_TRUE(eventually([&] { return managed->stats().state == RunState::terminated; }));
}

TEST(HeldWork, APoolCanBeDestroyedByAKeysTaskThatRunsInItsCaller) {
  auto pool =
      std::make_unique<ThreadPoolExecutor>("calling", sized(1, 0, RejectHandler::callerRuns()));
  KeyedExecutor<int> keyed(*pool);
  const Occupation busy(*pool);
  Future<void> behind;
  keyed.execute(1, [&] {
    behind = keyed.submit(1, nothing);
    busy.release();
    pool.reset();
  });
  EXPECT_NO_THROW(behind.get());
}

TEST(HeldWork, OnlyTheTasksThatFoundNoThreadAreDropped) {
  KeyedExecutor<int>* keyed = nullptr;
  std::vector<Future<void>> behind;
  const Gate gate;
  int attempts = 0;
  const auto create = [&](std::function<void()> body) {
    if (++attempts > 2) return std::thread(std::move(body));
    while (behind.size() < 3) behind.push_back(keyed->submit(1, nothing));
    return std::thread();
  };
  ThreadPoolExecutor pool("starved", sized(1),
                          {.threadFactory = {.onStart = gate.task(), .create = create},
                           .onError = Journal().onError(),
                           .log = Journal().log()});
  KeyedExecutor<int> executor(pool);
  keyed = &executor;
  EXPECT_THROW(executor.execute(1, nothing), RejectedExecution);
  gate.open();
  ASSERT_THAT(behind, SizeIs(3));
  EXPECT_THROW(behind[0].get(), TaskCancelled);
  EXPECT_NO_THROW(behind[1].get());
  EXPECT_NO_THROW(behind[2].get());
}

TEST(HeldWork, StartsAThreadIfItsKeyWasWithTheCallerAndTheLastHasGone) {
  ThreadPoolExecutor pool("lapsing", {.corePoolSize = 0,
                                      .maximumPoolSize = 1,
                                      .keepAlive = 1ms,
                                      .queueCapacity = 0,
                                      .rejectHandler = RejectHandler::callerRuns()});
  KeyedExecutor<int> keyed(pool);
  const Occupation busy(pool);
  Future<void> behind;
  const auto first = [&] {
    behind = keyed.submit(1, nothing);
    busy.release();
    EXPECT_TRUE(sizeBecomes(pool, 0));
    EXPECT_FALSE(pool.awaitIdle(0s));
  };
  EXPECT_EQ(keyed.execute(1, first), Admission::ranInCaller);
  EXPECT_TRUE(behind.waitFor(patience));
}

TEST(HeldWork, ASchedulerCountsItToo) {
  ScheduledThreadPoolExecutor pool("timers", {.corePoolSize = 2});
  KeyedExecutor<int> keyed(pool);
  const Gate gate = occupy(keyed, 1);
  Future<void> behind = keyed.submit(1, nothing);
  EXPECT_EQ(pool.stats().heldCount, 1);
  pool.shutdown();
  gate.open();
  EXPECT_NO_THROW(behind.get());
}

TEST(HotKey, MayUseAllTheCapacityYetKeepsNoOtherOut) {
  ThreadPoolExecutor pool("hot", sized(1));
  KeyedExecutor<int> keyed(pool, {.capacity = 400, .blockWhenFull = false});
  const Occupation busy(pool);
  const auto accepted = [&](int key, int tasks) {
    const std::int64_t before = pool.stats().acceptedTaskCount;
    EXPECT_THROW(for (int i = 0; i <= tasks; ++i) keyed.execute(key, nothing), RejectedExecution);
    return pool.stats().acceptedTaskCount - before;
  };
  EXPECT_EQ(accepted(0, 400), 400);
  EXPECT_THAT(accepted(1, 400), AllOf(::testing::Gt(1), ::testing::Lt(25))) << "a second hot key";
  for (int key = 2; key < 52; ++key) EXPECT_NO_THROW(keyed.execute(key, nothing));
  EXPECT_THROW(for (int key = 52; key < 200; ++key) keyed.execute(key, nothing), RejectedExecution);
  EXPECT_EQ(pool.stats().queueSize, 500);
}

TEST(HotKey, BusyKeysDoNotKeepThePoolsQueueFull) {
  ThreadPoolExecutor pool("crowded", sized(1, 2));
  KeyedExecutor<int> keyed(pool);
  const Gate second;
  {
    const Occupation busy(pool);
    for (const int key : {0, 1}) {
      keyed.execute(key, nothing);
      keyed.execute(key, second.task());
    }
  }
  ASSERT_TRUE(second.reachedBy(1));
  ASSERT_EQ(pool.stats().queueSize, 1);
  keyed.execute(2, nothing);
  pool.execute(nothing);
  EXPECT_THROW(pool.execute(nothing), RejectedExecution);
  second.open();
  pool.awaitIdle();
  const Occupation busy(pool);
  EXPECT_THROW(for (int i = 0; i < 3; ++i) pool.execute(nothing), RejectedExecution);
}

TEST(HotKey, AShutdownRefusesTheSubmittersThatWaitForItsCapacity) {
  for (const bool stops : {false, true}) {
    ThreadPoolExecutor pool("releasing", sized(1));
    KeyedExecutor<int> keyed(pool, {.capacity = 1});
    const Gate gate = occupy(keyed, 1);
    std::thread submitter([&] {
      EXPECT_THAT(messageOf<RejectedExecution>([&] { keyed.execute(1, nothing); }),
                  HasSubstr("shut down"));
    });
    EXPECT_TRUE(eventually([&] { return metricsOf(pool).blockedSubmitters == 1; }));
    stops ? static_cast<void>(pool.shutdownNow()) : pool.shutdown();
    submitter.join();
    gate.open();
  }
}

TEST(HotKey, WithoutOneTheCapacityIsExact) {
  ThreadPoolExecutor pool("even", sized(1));
  KeyedExecutor<int> keyed(pool, {.capacity = 100, .blockWhenFull = false});
  const Occupation busy(pool);
  for (int key = 0; key < 100; ++key) keyed.execute(key, nothing);
  EXPECT_THROW(keyed.execute(100, nothing), RejectedExecution);
}

}  // namespace
}  // namespace livepool::test
