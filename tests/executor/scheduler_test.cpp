#include <future>

#include "executor/fixtures.h"
#include "pool/next_tick.h"

namespace livepool::test {
namespace {

using Clock = std::chrono::steady_clock;

TEST(Scheduler, ATimerNeverStartsEarlyAndItsFutureHasTheResult) {
  ScheduledThreadPoolExecutor pool("timers", {.corePoolSize = 2});
  const Future<void> far = pool.schedule(nothing, std::chrono::hours::max());
  const Future<void> rare = pool.scheduleWithFixedDelay(nothing, 0s, std::chrono::hours::max());
  std::vector<std::pair<Clock::time_point, Future<Clock::time_point>>> timers;
  for (int i = 200; i >= -1; --i) {
    const auto due = Clock::now() + i * 100us;
    timers.emplace_back(due, pool.schedule(Clock::now, i * 100us));
  }
  for (auto& [due, started] : timers) EXPECT_GE(started.get(), due);
  EXPECT_FALSE(far.isDone() || rare.isDone());
  EXPECT_EQ(metricsOf(pool).scheduledOnce, 203);
  EXPECT_EQ(metricsOf(pool).scheduledRepetitively, 1);
}

TEST(Scheduler, RunsTimersInTheOrderInWhichTheyFallDueAndPlainTasksAtOnce) {
  const Journal journal;
  auto pool = executors::newSingleThreadScheduledExecutor("ordered");
  {
    const Occupation busy(*pool);
    pool->schedule(journal.task("never"), 1h);
    for (const char* line : {"a", "b", "c"}) pool->execute(journal.task(line));
  }
  pool->awaitIdle();
  EXPECT_THAT(journal.lines(), ElementsAre("a", "b", "c"));
  EXPECT_EQ(pool->stats().queueSize, 1);
}

TEST(Scheduler, ABlockedTimerHoldsUpNoOther) {
  ScheduledThreadPoolExecutor pool("parallel", {.corePoolSize = 3});
  const Gate gate;
  for (int i = 0; i < 3; ++i) pool.schedule(gate.task(), 2ms);
  EXPECT_TRUE(gate.reachedBy(3));
  gate.open();
}

TEST(Scheduler, PeriodicTasksKeepTheirDistanceAndNeverOverlap) {
  ScheduledThreadPoolExecutor pool("periodic", {.corePoolSize = 4});
  for (const bool fixedRate : {true, false}) {
    const auto start = Clock::now();
    Clock::time_point earliest = start + 5ms;
    std::atomic<int> runs = 0;
    const auto task = [&] {
      EXPECT_GE(Clock::now(), earliest);
      std::this_thread::sleep_for(3ms);
      earliest =
          fixedRate ? std::max(Clock::now(), start + 5ms + (runs + 1) * 2ms) : Clock::now() + 2ms;
      ++runs;
    };
    Future<void> future = fixedRate ? pool.scheduleAtFixedRate(task, 5ms, 2ms)
                                    : pool.scheduleWithFixedDelay(task, 5ms, 2ms);
    ASSERT_TRUE(eventually([&] { return runs >= 5; }));
    EXPECT_TRUE(future.cancel());
    EXPECT_THROW(future.get(), TaskCancelled);
    pool.awaitIdle();
    EXPECT_TRUE(balances(pool.stats()));
    EXPECT_EQ(pool.stats().queueSize, 0);
  }
  EXPECT_GE(metricsOf(pool).missedTicks, 4);
}

TEST(Scheduler, AFixedRateKeepsItsPhaseAndSkipsMissedTicksUnlessItCatchesUp) {
  const auto next = [](Duration ended, bool catchUp) {
    const auto tick = detail::nextTick(Timing::Repeat::atFixedRate, 10s, Clock::time_point(100s),
                                       Clock::time_point(ended), catchUp);
    return toString(Duration(tick.due.time_since_epoch())) + " " + std::to_string(tick.missed);
  };
  EXPECT_EQ(next(103s, false), "110s 0");
  EXPECT_EQ(next(135s, false), "140s 3");
  EXPECT_EQ(next(135s, true), "110s 0");
}

TEST(Scheduler, APeriodicTaskThatThrowsIsReportedAndGoesOn) {
  const Journal errors;
  const TaskDecorator decorator = [] { return [](Task& task) { task(); }; };
  ScheduledThreadPoolExecutor pool("heartbeat", {},
                                   {.taskDecorator = decorator, .onError = errors.onError()});
  Future<void> future = pool.scheduleAtFixedRate(boom, 0s, 1ms);
  ASSERT_TRUE(eventually([&] { return pool.stats().failedTaskCount >= 3; }));
  EXPECT_GE(errors.lines().size(), 3U);
  EXPECT_TRUE(future.cancel());
  EXPECT_THROW(future.get(), TaskCancelled);
}

TEST(Scheduler, WithStopOnErrorItEndsAndItsFutureHoldsTheError) {
  ScheduledThreadPoolExecutor pool("jdk", {}, {}, {.stopOnError = true});
  EXPECT_EQ(messageOf<std::runtime_error>([&] { pool.scheduleAtFixedRate(boom, 0s, 1ms).get(); }),
            "boom");
  pool.awaitIdle();
  EXPECT_EQ(pool.stats().acceptedTaskCount, 1);
}

TEST(Scheduler, CancellingARunningPeriodicTaskStopsThisRunAndTheRest) {
  ScheduledThreadPoolExecutor pool("running");
  const Gate gate;
  Future<void> future = pool.scheduleAtFixedRate(
      [&](const std::stop_token& token) {
        gate.pass();
        EXPECT_TRUE(token.stop_requested());
      },
      0s, 1ms);
  ASSERT_TRUE(gate.reachedBy(1));
  EXPECT_TRUE(future.cancel());
  EXPECT_FALSE(future.cancel() || future.isDone());
  gate.open();
  EXPECT_THROW(future.get(), TaskCancelled);
}

TEST(Scheduler, PendingTimersAreBoundedAndCancellingFreesAPlaceAtOnce) {
  const Journal journal;
  ScheduledThreadPoolExecutor pool("bounded", {.queueCapacity = 2}, quiet());
  Future<void> first = pool.schedule([capture = onDestruction(journal.task("freed"))] {}, 1h);
  Future<void> second = pool.schedule(nothing, 1h);
  EXPECT_THAT(messageOf<RejectedExecution>([&] { pool.schedule(nothing, 1h); }),
              HasSubstr("raise queueCapacity"));
  pool.setRejectHandler(RejectHandler::discard());
  EXPECT_TRUE(pool.schedule(nothing, 1h).isCancelled());
  pool.setRejectHandler(RejectHandler::block());
  auto blocked = std::async(std::launch::async, [&] { return pool.schedule(nothing, 1h); });
  ASSERT_TRUE(eventually([&] { return metricsOf(pool).blockedSubmitters == 1; }));
  EXPECT_TRUE(first.cancel());
  EXPECT_THAT(journal.lines(), ElementsAre("freed"));
  EXPECT_FALSE(blocked.get().isDone());
}

TEST(Scheduler, RefusesWhatMeansNothingForIt) {
  ScheduledThreadPoolExecutor pool("strict", {}, quiet());
  EXPECT_EQ(pool.config().queueCapacity, 1'048'576);
  const std::vector<PoolConfig> refused{{.maximumPoolSize = 8},
                                        {.queueCapacity = 0},
                                        {.rejectHandler = RejectHandler::callerRuns()},
                                        {.growth = Growth::adaptive},
                                        {.queueTimeout = 1s}};
  for (const PoolConfig& patch : refused) EXPECT_THROW(pool.reconfigure(patch), InvalidConfig);
  EXPECT_THROW(pool.scheduleAtFixedRate(nothing, 0s, 0s), std::invalid_argument);
  EXPECT_THROW(pool.scheduleWithFixedDelay(nothing, 0s, -1s), std::invalid_argument);
  EXPECT_THROW(pool.schedule(std::function<void()>(), 1s), std::invalid_argument);
}

TEST(Scheduler, ItsThreadsFollowTheCoreSizeAndTheLastStaysForATimer) {
  ScheduledThreadPoolExecutor pool("resized", {.corePoolSize = 1}, quiet());
  const Gate gate;
  for (int i = 0; i < 3; ++i) pool.execute(gate.task());
  Future<void> later = pool.schedule(nothing, 1h);
  pool.setCorePoolSize(3);
  EXPECT_TRUE(gate.reachedBy(3));
  gate.open();
  pool.reconfigure({.corePoolSize = 0, .keepAlive = 0s});
  EXPECT_TRUE(sizeBecomes(pool, 1));
  pool.schedule(nothing, 5ms).get();
  later.cancel();
  EXPECT_TRUE(sizeBecomes(pool, 0));
  pool.schedule(nothing, 1ms).get();
}

TEST(Scheduler, ARunTimeoutStopsOneRunOnly) {
  ScheduledThreadPoolExecutor pool("limited", {.runTimeout = 1ms}, quiet());
  const Journal journal;
  const Future<void> future = pool.scheduleWithFixedDelay(
      [&](const std::stop_token& token) {
        journal.add(journal.lines().empty() ? (awaitStop(token) ? "stopped" : "ignored")
                                            : (token.stop_requested() ? "stale" : "fresh"));
        if (journal.lines().size() == 1) pool.reconfigure({.runTimeout = off});
      },
      0s, 1ms);
  ASSERT_TRUE(eventually([&] { return journal.lines().size() >= 2; }));
  pool.shutdown();
  pool.awaitTermination();
  EXPECT_EQ(journal.lines()[0] + " " + journal.lines()[1], "stopped fresh");
}

TEST(Scheduler, APeriodicTaskThatStopsOnAnErrorGivesUpItsPlaceBeforeItsFutureResolves) {
  ScheduledThreadPoolExecutor pool("restarted", {.queueCapacity = 1}, {}, {.stopOnError = true});
  const Gate start;
  const Journal journal;
  const auto failing = [&] {
    start.pass();
    boom();
  };
  pool.scheduleAtFixedRate(failing, 0s, 1h).onComplete([&](Future<void> ended) {
    EXPECT_THROW(ended.get(), std::runtime_error);
    pool.execute(journal.task("again"));
  });
  start.open();
  pool.awaitIdle();
  EXPECT_THAT(journal.lines(), ElementsAre("again"));
}

TEST(SchedulerShutdown, CancelsWhatIsNotDueRunsWhatIsAndRejectsTheRest) {
  ScheduledThreadPoolExecutor pool("closing", {.corePoolSize = 1});
  const Gate gate;
  Future<void> running = pool.scheduleAtFixedRate(gate.task(), 0s, 1ms);
  ASSERT_TRUE(gate.reachedBy(1));
  std::vector<Future<void>> due;
  std::vector<Future<void>> ended;
  for (int i = 0; i < 100; ++i) {
    due.push_back(pool.submit(nothing));
    ended.push_back(pool.schedule(nothing, 1h));
    ended.push_back(pool.scheduleWithFixedDelay(nothing, 0s, 1ms));
  }
  pool.shutdown();
  EXPECT_TRUE(std::ranges::all_of(ended, &Future<void>::isCancelled));
  EXPECT_THROW(pool.execute(nothing), RejectedExecution);
  EXPECT_THROW(pool.schedule(nothing, 1s), RejectedExecution);
  EXPECT_THROW(pool.scheduleAtFixedRate(nothing, 0s, 1s), RejectedExecution);
  EXPECT_THROW(pool.scheduleWithFixedDelay(nothing, 0s, 1s), RejectedExecution);
  gate.open();
  pool.awaitTermination();
  EXPECT_THAT(messageOf<TaskCancelled>([&] { running.get(); }), HasSubstr("shutdown"));
  for (Future<void>& future : due) EXPECT_NO_THROW(future.get());
}

TEST(SchedulerShutdown, OptionsLetDelayedAndPeriodicTasksGoOn) {
  ScheduledThreadPoolExecutor pool("jdk", {.corePoolSize = 0}, {},
                                   {.runDelayedAfterShutdown = true, .repeatAfterShutdown = true});
  Future<int> delayed = pool.schedule([] { return 1; }, 10ms);
  Future<void> periodic = pool.scheduleAtFixedRate(nothing, 10ms, 1ms);
  pool.shutdown();
  EXPECT_EQ(delayed.get(), 1);
  EXPECT_TRUE(eventually([&] { return pool.stats().completedTaskCount > 5; }));
  periodic.cancel();
  EXPECT_TRUE(pool.awaitTermination(patience));
}

TEST(SchedulerShutdown, ShutdownNowReturnsPendingTimersWithTheirFuturesOpen) {
  ScheduledThreadPoolExecutor pool("now");
  Future<int> later = pool.schedule([] { return 2; }, 2h);
  const Future<void> sooner = pool.scheduleAtFixedRate(nothing, 1h, 1h);
  std::vector<Task> left = pool.shutdownNow();
  ASSERT_THAT(left, SizeIs(2));
  EXPECT_FALSE(later.isDone() || sooner.isDone());
  left[1]();
  EXPECT_EQ(later.get(), 2);
  left.clear();
  EXPECT_TRUE(sooner.isCancelled());
}

TEST(SchedulerShutdown, ItCanBeDestroyedFromItsOwnPeriodicTask) {
  const Journal events;
  auto pool = std::make_shared<ScheduledThreadPoolExecutor>(
      "own", PoolConfig{}, PoolOptions{.hooks = {journalHooks(events)}});
  const Gate gate;
  const Future<void> future = pool->scheduleAtFixedRate(
      [pool, gate]() mutable {
        gate.pass();
        pool.reset();
      },
      0s, 1ms);
  pool.reset();
  gate.open();
  future.wait();
  EXPECT_TRUE(eventually([&] { return events.lines().size() == 1; }));
}

TEST(SchedulerMetrics, ARunningPeriodicTaskStillUsesItsPlaceInTheQueue) {
  ScheduledThreadPoolExecutor timers("timers", {.corePoolSize = 1, .queueCapacity = 3});
  const Gate gate;
  Future<void> periodic = timers.scheduleAtFixedRate(gate.task(), 0s, 1h);
  ASSERT_TRUE(gate.reachedBy(1));
  EXPECT_EQ(timers.managed()->metrics().queueRemaining, 2);
  gate.open();
}

}  // namespace
}  // namespace livepool::test
