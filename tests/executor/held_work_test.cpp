// Keyed tasks in the ledger, and the time that a worker spends outside a task's own callable.

#include <livepool/keyed_executor.h>
#include <livepool/scheduled_executor.h>
#include <livepool/testing.h>
#include <unistd.h>

#include <thread>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

/// Takes `key` until the gate opens.
Gate occupy(KeyedExecutor<int>& keyed, int key) {
  const Gate gate;
  keyed.execute(key, gate.task());
  EXPECT_TRUE(gate.reachedBy(1));
  return gate;
}

/// One key as an executor of its own.
struct OnKey final : Executor {
  OnKey(KeyedExecutor<int>& executor, int number) : keyed(executor), key(number) {}
  Admission dispatch(Task&& task) override { return keyed.execute(key, std::move(task)); }

  KeyedExecutor<int>& keyed;
  int key;
};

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

TEST(HotKey, WithoutOneTheCapacityIsExact) {
  ThreadPoolExecutor pool("even", sized(1));
  KeyedExecutor<int> keyed(pool, {.capacity = 100, .blockWhenFull = false});
  const Occupation busy(pool);
  for (int key = 0; key < 100; ++key) keyed.execute(key, nothing);
  EXPECT_THROW(keyed.execute(100, nothing), RejectedExecution);
}

TEST(KeyIsFree, BeforeItsFuturesContinuationsRun) {
  ThreadPoolExecutor pool("continued", sized(2));
  KeyedExecutor<int> keyed(pool);
  const Gate start;
  const Gate continuation;
  keyed.submit(1, start.task()).onComplete(continuation.task());
  Future<void> next = keyed.submit(1, nothing);
  start.open();
  EXPECT_TRUE(next.waitFor(patience));
  continuation.open();
}

TEST(KeyIsFree, AlsoBeforeThoseThatAStageHadBeforeItCameToTheKey) {
  ThreadPoolExecutor pool("staged", sized(2));
  KeyedExecutor<int> keyed(pool);
  OnKey onKey(keyed, 1);
  const Gate start;
  const Gate continuation;
  pool.submit(start.task()).then(onKey, nothing).onComplete(continuation.task());
  start.open();
  ASSERT_TRUE(continuation.reachedBy(1));
  EXPECT_EQ(keyed.activeKeys(), 0U);
  continuation.open();
}

TEST(KeyIsFree, ForACoroutineThatItsTaskResumed) {
  ThreadPoolExecutor pool("resumed", sized(1));
  KeyedExecutor<int> keyed(pool);
  const Gate start;
  const Journal journal;
  const auto request = [&]() -> Detached {
    Future<void> first = keyed.submit(1, start.task());
    co_await first;
    keyed.submit(1, journal.task("again")).get();
  };
  request();
  start.open();
  pool.awaitIdle();
  EXPECT_THAT(journal.lines(), ElementsAre("again"));
}

TEST(KeyIsFree, AfterARefusalWhichLeavesATaskWithItsCaller) {
  const Journal journal;
  ThreadPoolExecutor pool("retried", sized(1, 0));
  KeyedExecutor<int> keyed(pool);
  Task task(journal.task("ran"));
  {
    const Occupation busy(pool);
    EXPECT_THROW(keyed.execute(1, std::move(task)), RejectedExecution);
    EXPECT_EQ(keyed.activeKeys(), 0U);
  }
  pool.awaitIdle();
  keyed.execute(1, std::move(task));  // NOLINT(bugprone-use-after-move)
  pool.awaitIdle();
  EXPECT_THAT(journal.lines(), ElementsAre("ran"));
}

TEST(KeyedWait, AWorkerRunsTheTasksAheadOfTheOneThatItWaitsFor) {
  const Journal journal;
  const Journal errors;
  ThreadPoolExecutor pool("helping", sized(1), {.onError = errors.onError()});
  KeyedExecutor<int> keyed(pool);
  const auto request = [&] {
    keyed.execute(1, journal.task("a"));
    keyed.execute(1, boom);
    pool.execute(journal.task("unrelated"));
    keyed.submit(1, journal.task("b")).then(pool, journal.task("c")).get();
  };
  pool.submit(request).get();
  pool.awaitIdle();
  EXPECT_THAT(journal.lines(), ElementsAre("a", "b", "c", "unrelated"));
  EXPECT_THAT(errors.lines(), ElementsAre("boom"));
}

TEST(KeyedWait, EveryWorkerMayWaitForOneKey) {
  ThreadPoolExecutor pool("requests", sized(4));
  KeyedExecutor<int> keyed(pool);
  int balance = 0;
  for (int i = 0; i < 500; ++i) {
    pool.execute([&] {
      keyed.execute(7, [&] { ++balance; });
      keyed.submit(7, [&] { ++balance; }).get();
    });
  }
  ASSERT_TRUE(pool.awaitIdle(patience));
  EXPECT_EQ(balance, 1000);
}

TEST(KeyedWait, TwoKeysThatWaitForEachOtherThrow) {
  ThreadPoolExecutor pool("transfers", sized(4));
  KeyedExecutor<int> keyed(pool);
  const Gate gate;
  std::atomic<int> thrown = 0;
  for (const int key : {0, 1}) {
    keyed.execute(key, [&, key] {
      gate.pass();
      try {
        keyed.submit(1 - key, nothing).get();
      } catch (const std::logic_error&) {
        ++thrown;
      }
    });
  }
  ASSERT_TRUE(gate.reachedBy(2));
  gate.open();
  ASSERT_TRUE(pool.awaitIdle(patience));
  EXPECT_EQ(thrown, 1);
}

TEST(KeyedWait, EndsAtACancelOrAStopThoughTheTaskAheadRunsOn) {
  for (const bool stops : {false, true}) {
    ThreadPoolExecutor pool("abandoned", sized(2));
    KeyedExecutor<int> keyed(pool);
    const Gate gate = occupy(keyed, 1);
    keyed.execute(1, nothing);
    Future<void> held = keyed.submit(1, nothing);
    std::atomic<int> threadId = 0;
    Future<void> waiter = pool.submit([&] {
      threadId = gettid();
      held.wait();
    });
    ASSERT_TRUE(eventually([&] { return threadId != 0; }));
    ASSERT_TRUE(fallsAsleep(threadId));
    std::vector<Task> returned;
    stops ? static_cast<void>(returned = pool.shutdownNow()) : static_cast<void>(held.cancel());
    EXPECT_TRUE(waiter.waitFor(patience));
    EXPECT_TRUE(held.isCancelled());
    gate.open();
  }
}

TEST(KeysOnOtherExecutors, RunInOrderWithFlatStackAndPassOnExceptions) {
  InlineExecutor direct;
  KeyedExecutor<int> keyed(direct, {.capacity = unbounded});
  EXPECT_THROW(keyed.execute(1, boom), std::runtime_error);
  int next = 0;
  keyed.execute(1, [&] {
    for (int i = 0; i < 100'000; ++i) keyed.execute(1, [&next, i] { next += next == i ? 1 : 0; });
  });
  EXPECT_EQ(next, 100'000);
  EXPECT_EQ(keyed.activeKeys(), 0U);
}

TEST(KeysOnOtherExecutors, AManualExecutorSeesOneTaskOfAKeyAtATime) {
  const Journal journal;
  ManualExecutor manual;
  KeyedExecutor<int> keyed(manual);
  Future<void> cancelled = keyed.submit(1, journal.task("a"));
  for (const char* line : {"b", "c"}) keyed.execute(1, journal.task(line));
  EXPECT_EQ(manual.pending(), 1U);
  cancelled.cancel();
  manual.shutdown();
  manual.runAll();
  EXPECT_THAT(journal.lines(), ElementsAre("b", "c"));
}

TEST(RunTime, IncludesACoroutineThatTheTaskResumed) {
  const ManualClock clock;
  ThreadPoolExecutor pool("resuming", sized(1));
  const Gate start;
  const auto request = [&]() -> Detached {
    Future<void> first = pool.submit(start.task());
    co_await first;
    clock.advance(2s);
  };
  request();
  start.open();
  pool.awaitIdle();
  const Histogram runs = metricsOf(pool).runTime;
  EXPECT_EQ(runs.count(), 1);
  EXPECT_EQ(runs.recentMax, 2s);
}

TEST(RunTime, OfANestedRunIsCountedOnce) {
  for (const bool hasHooks : {false, true}) {
    const ManualClock clock;
    PoolOptions options;
    if (hasHooks) options.hooks = {std::make_shared<ExecutorHooks>()};
    ThreadPoolExecutor pool("nesting", sized(1), options);
    const auto child = [&] { pool.submit([&] { clock.advance(4s); }).get(); };
    const Occupation busy(pool);
    pool.execute([&] {
      clock.advance(1s);
      pool.submit(child).get();
    });
    pool.submit(nothing).onComplete(child);
    busy.release();
    pool.awaitIdle();
    EXPECT_DOUBLE_EQ(metricsOf(pool).runTime.sumSeconds, 9);
  }
}

}  // namespace
}  // namespace livepool::test
