#include <livepool/task_group.h>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

TEST(Timeouts, AQueuedTaskExpiresWhileEveryWorkerIsStuck) {
  const Journal events;
  const ManualClock clock;
  ThreadPoolExecutor pool("stale", sized(1), quiet({.hooks = {journalHooks(events)}}));
  const Occupation busy(pool);
  Future<void> before = pool.submit(nothing, {.name = "before", .priority = Priority::low});
  clock.advance(20ms - 1us);
  pool.reconfigure({.queueTimeout = 20ms});
  EXPECT_FALSE(before.waitFor(10ms)) << "it expired early";
  clock.advance(2us);
  EXPECT_THAT(messageOf<TaskCancelled>([&] { before.get(); }), HasSubstr("queueTimeout"));
  Future<void> after = pool.submit(nothing, {.name = "after"});
  clock.advance(20ms + 1us);
  EXPECT_THROW(after.get(), TaskCancelled);
  EXPECT_THAT(events.lines(), ElementsAre("expired before", "expired after"));
  EXPECT_EQ(droppedAs(pool, DropReason::expired), 2);
}

TEST(Timeouts, AWorkerThatIsThereBeforeTheHousekeeperStartsNoExpiredTask) {
  ThreadPoolExecutor pool("late", {.corePoolSize = 1, .queueTimeout = 1ns});
  pool.prestartCoreThread();
  for (int i = 0; i < 200; ++i) EXPECT_THROW(pool.submit(nothing).get(), TaskCancelled);
}

TEST(Timeouts, ALongTaskIsAskedToStopAndCountedOnceWhileItRuns) {
  ThreadPoolExecutor pool("slow", {.corePoolSize = 1, .runTimeout = 5ms}, quiet());
  for (int round = 1; round <= 2; ++round) {
    const Gate gate;
    Future<bool> stopped = pool.submit([&](const std::stop_token& token) {
      const bool asked = awaitStop(token);
      gate.pass();
      return asked;
    });
    ASSERT_TRUE(gate.reachedBy(1));
    ASSERT_TRUE(eventually([&] { return metricsOf(pool).longestRunningAge > 20ms; }));
    EXPECT_EQ(metricsOf(pool).runTimeouts, round);
    gate.open();
    EXPECT_TRUE(stopped.get());
    ASSERT_TRUE(sleepUntilWoken("slow-keeper"));  // the second round must end its doze
  }
  pool.reconfigure({.runTimeout = 1h});
  EXPECT_FALSE(
      pool.submit([](const std::stop_token& token) { return token.stop_requested(); }).get());
}

TEST(Timeouts, AFirstTaskIsTimedFromWhenItsThreadIsReady) {
  const Gate starting;
  ThreadPoolExecutor pool("late", {.corePoolSize = 1, .runTimeout = 1ms},
                          {.threadFactory = {.onStart = starting.task()}});
  Future<bool> stopped = pool.submit(awaitStop);
  ASSERT_TRUE(eventually([&] { return metricsOf(pool).longestRunningAge > 20ms; }));
  starting.open();
  EXPECT_TRUE(stopped.get());
  EXPECT_EQ(metricsOf(pool).runTimeouts, 1);
}

ConfigChange forAMoment(PoolConfig patch) { return {.set = std::move(patch), .revertAfter = 20ms}; }

TEST(Timeouts, CodeThatBlocksForADroppedTaskDelaysNoOtherTimeoutOrRevert) {
  const Gate blocked;
  ThreadPoolExecutor pool("keeper", {.corePoolSize = 1, .queueTimeout = 1ms}, quiet());
  Future<bool> running = pool.submit(awaitStop);
  constexpr int drops = 20;
  for (int i = 0; i < drops; ++i) pool.execute([held = onDestruction(blocked.task())] {});
  EXPECT_TRUE(blocked.reachedBy(drops));

  EXPECT_THAT(messageOf<TaskCancelled>([&] { pool.submit(nothing).get(); }), HasSubstr("expired"));
  pool.managed()->changeConfig(forAMoment({.queueCapacity = 7}));
  EXPECT_TRUE(eventually([&] { return pool.config().queueCapacity == 1024; }));
  pool.reconfigure({.runTimeout = 1ms});
  EXPECT_TRUE(running.get());

  blocked.open();
  EXPECT_TRUE(eventually([] { return threadsNamed("keeper-keeper") == 2; }));
}

TEST(Timeouts, AStopCallbackThatBlocksDelaysNoOtherTimeout) {
  const Gate started;
  const Gate blocked;
  ThreadPoolExecutor pool("callbacks", sized(3), quiet());
  for (int i = 0; i < 3; ++i) {
    pool.execute([&](const std::stop_token& token) {
      const std::stop_callback callback(token, blocked.task());
      started.pass();
    });
  }
  ASSERT_TRUE(started.reachedBy(3));
  pool.reconfigure({.runTimeout = 1ms});
  EXPECT_TRUE(blocked.reachedBy(3));
  blocked.open();
  started.open();
}

TEST(Timeouts, ALogThatBlocksInARevertDelaysNoTimeout) {
  const Gate logging;
  std::atomic<int> lines = 0;
  ThreadPoolExecutor pool("logged", {.corePoolSize = 1, .queueTimeout = 1ms},
                          {.log = [&](std::string_view) {
                            if (++lines == 2) logging.pass();
                          }});
  const Occupation busy(pool);
  pool.managed()->changeConfig(forAMoment({.queueCapacity = 7}));
  ASSERT_TRUE(logging.reachedBy(1));
  EXPECT_THROW(pool.submit(nothing).get(), TaskCancelled);
  pool.managed()->changeConfig(forAMoment({.queueCapacity = 8}));
  logging.open();
  EXPECT_TRUE(eventually([&] { return pool.config().queueCapacity == 1024; }));
}

TEST(Timeouts, CodeThatBlocksForADroppedTaskDoesNotDelayTheStopAtTheDrainTimeout) {
  const Gate stopped;
  ThreadPoolExecutor pool("hasty", {.corePoolSize = 1, .drainTimeout = 1ms}, quiet());
  pool.execute([stopped](const std::stop_token& token) {
    EXPECT_TRUE(awaitStop(token));
    stopped.open();
  });
  pool.execute([held = onDestruction(stopped.task())] { ADD_FAILURE(); });
}

TEST(Timeouts, ATimedBatchDoesNotWaitForRoomPastItsTimeout) {
  ThreadPoolExecutor plain("plain", sized(1, 1, RejectHandler::block()));
  ScheduledThreadPoolExecutor timers(
      "timers", {.corePoolSize = 1, .queueCapacity = 1, .rejectHandler = RejectHandler::block()});
  const std::vector<std::function<void()>> batch(3, [] { ADD_FAILURE(); });
  for (Executor* pool : std::initializer_list<Executor*>{&plain, &timers}) {
    const Occupation busy(*pool);
    pool->execute(nothing);
    const std::vector<Future<void>> futures = pool->invokeAll(batch, 5ms);
    EXPECT_THAT(futures, SizeIs(3));
    EXPECT_TRUE(std::ranges::all_of(futures, &Future<void>::isCancelled));
    EXPECT_THROW(pool->invokeAny(batch, 5ms), TimedOut);
  }
}

TEST(Timeouts, ABatchWithdrawsItsQueuedTasksBeforeItStopsARunningOne) {
  ThreadPoolExecutor pool("ordered", sized(1));
  const Journal journal;
  const Gate started;
  started.open();
  {
    TaskGroup group(pool);
    group.run([&](const std::stop_token& token) {
      const std::stop_callback callback(
          token, [&] { journal.add(std::to_string(pool.stats().queueSize) + " queued"); });
      started.pass();
      awaitStop(token);
    });
    for (int i = 0; i < 3; ++i) group.run(nothing);
    ASSERT_TRUE(started.reachedBy(1));
  }
  EXPECT_THAT(journal.lines(), ElementsAre("0 queued"));
}

TEST(Timeouts, ABatchStartsNothingAfterItsTimeoutEvenIfItsCallerIsLate) {
  /// Runs each task when the timeout has passed, and before the caller can cancel it.
  struct Tardy final : Executor {
    Admission dispatch(Task&& task) override {
      EXPECT_TRUE(eventually([deadline = std::chrono::steady_clock::now() + 20ms] {
        return std::chrono::steady_clock::now() > deadline;
      }));
      task();
      return Admission::ranInCaller;
    }
  } tardy;
  const std::vector<std::function<void()>> batch{[] { ADD_FAILURE(); }};
  EXPECT_TRUE(tardy.invokeAll(batch, 20ms)[0].isCancelled());
  EXPECT_THROW(tardy.invokeAny(batch, 20ms), TimedOut);
}

TEST(Timeouts, ADueTimerGetsAThreadBackAfterCoreThreadsHaveTimedOut) {
  ScheduledThreadPoolExecutor pool(
      "sparse", {.corePoolSize = 3, .keepAlive = 1ms, .allowCoreThreadTimeOut = true});
  const Gate gate;
  std::atomic<bool> blocks = false;
  std::vector<Future<void>> timers(3);
  for (Future<void>& timer : timers) {
    timer = pool.scheduleAtFixedRate([&] { blocks ? gate.pass() : nothing(); }, 50ms, 50ms);
  }
  Future<void> far = pool.schedule(nothing, 1h);
  ASSERT_TRUE(sizeBecomes(pool, 1));
  blocks = true;
  EXPECT_TRUE(gate.reachedBy(3));
  gate.open();
  for (Future<void>& timer : timers) timer.cancel();
  EXPECT_TRUE(sizeBecomes(pool, 1));
  far.cancel();
  EXPECT_TRUE(sizeBecomes(pool, 0));
}

}  // namespace
}  // namespace livepool::test
