#include <livepool/testing.h>

#include <future>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

TEST(Future, GivesAnyKindOfValueOnce) {
  struct NoDefault {
    explicit NoDefault(int given) : value(given) {}
    int value;
  };
  ThreadPoolExecutor pool("values");
  EXPECT_EQ(*pool.submit([] { return std::make_unique<int>(3); }).get(), 3);
  EXPECT_EQ(pool.submit([] { return NoDefault(4); }).get().value, 4);
  Future<void> future = pool.submit(nothing);
  future.get();
  EXPECT_TRUE(future.isDone());
  EXPECT_THAT(messageOf<std::logic_error>([&] { future.get(); }), HasSubstr("twice"));
  EXPECT_THAT(messageOf<std::logic_error>([] { Future<int>().get(); }), HasSubstr("empty"));
}

TEST(Future, ThrowsTheTasksOwnExceptionEachTime) {
  ThreadPoolExecutor pool("errors");
  Future<int> future = pool.submit([]() -> int { throw std::out_of_range("far"); });
  EXPECT_THROW(future.get(), std::out_of_range);
  EXPECT_THROW(future.get(), std::out_of_range);
  EXPECT_FALSE(future.isCancelled() || future.cancel());
}

TEST(Future, AFailureThatNobodyReadsGoesToOnErrorEvenAfterThePool) {
  const Journal errors;
  Future<void> unread;
  {
    ThreadPoolExecutor pool("unread", sized(1), {.onError = errors.onError()});
    pool.submit(boom);
    unread = pool.submit(boom).then(pool, nothing);
    unread.wait();
  }
  EXPECT_THAT(errors.lines(), SizeIs(1));
  unread = {};
  EXPECT_THAT(errors.lines(), ElementsAre("boom", "boom"));
}

TEST(Future, ResolvesOnlyAfterTheCapturesAreDestroyed) {
  ThreadPoolExecutor pool("captures", sized(1));
  const Gate destroying;
  const Future<void> future = pool.submit([capture = onDestruction(destroying.task())] {});
  ASSERT_TRUE(destroying.reachedBy(1));
  EXPECT_FALSE(future.isDone());
  destroying.open();
  EXPECT_TRUE(future.waitFor(patience));
}

TEST(Future, ATimedWaitGivesUpNoEarlierThanAsked) {
  ManualExecutor executor;
  const Future<void> future = executor.submit(nothing);
  EXPECT_FALSE(future.isDone() || future.isCancelled());
  const auto start = std::chrono::steady_clock::now();
  EXPECT_FALSE(future.waitFor(10ms));
  EXPECT_GE(std::chrono::steady_clock::now() - start, 10ms);
  EXPECT_FALSE(future.waitFor(0s) || future.waitFor(-1s) ||
               future.waitFor(std::chrono::nanoseconds::min()));
}

TEST(Cancel, OfAQueuedTaskFreesItsPlaceAndCapturesAtOnceAndWakesWaiters) {
  const Journal journal;
  ThreadPoolExecutor pool("cancel", sized(1, 3));
  {
    const Occupation busy(pool);
    pool.execute(journal.task("first"));
    Future<void> future =
        pool.submit([capture = onDestruction(journal.task("freed"))] { ADD_FAILURE(); });
    pool.execute(journal.task("last"));
    auto waiter = std::async(std::launch::async, [&] { return future.waitFor(off); });
    EXPECT_TRUE(future.cancel());
    EXPECT_FALSE(future.cancel());
    EXPECT_TRUE(waiter.get() && future.isCancelled());
    EXPECT_THAT(messageOf<TaskCancelled>([&] { future.get(); }), HasSubstr("cancelled"));
    EXPECT_EQ(pool.stats().queueSize, 2);
    EXPECT_EQ(droppedAs(pool, DropReason::cancelled), 1);
    EXPECT_TRUE(pool.tryExecute(nothing));
  }
  pool.awaitIdle();
  EXPECT_THAT(journal.lines(), ElementsAre("freed", "first", "last"));
}

TEST(Cancel, OfARunningTaskAsksItToStopAndKeepsWhatItReturns) {
  ThreadPoolExecutor pool("running", sized(1));
  const Gate gate;
  Future<bool> future = pool.submit([&](const std::stop_token& token) {
    gate.pass();
    return token.stop_requested();
  });
  ASSERT_TRUE(gate.reachedBy(1));
  EXPECT_FALSE(future.cancel());
  EXPECT_FALSE(future.isDone());
  gate.open();
  EXPECT_TRUE(future.get());
  EXPECT_FALSE(
      pool.submit([](const std::stop_token& token) { return token.stop_requested(); }).get());
}

TEST(OnComplete, FiresOnceForAnyOutcomeAndAlreadySeesDone) {
  const Journal journal;
  ManualExecutor executor;
  std::array futures{executor.submit(nothing), executor.submit(boom), executor.submit(nothing)};
  for (Future<void>& future : futures) {
    future.onComplete([&] { journal.add(future.isDone() ? "done" : "early"); });
    future.onComplete(journal.task("second"));
  }
  futures[2].cancel();
  executor.runAll();
  futures[1].onComplete([&](Future<void> failed) {
    journal.add(messageOf<std::runtime_error>([&] { failed.get(); }));
  });
  EXPECT_FALSE(futures[1].valid());
  EXPECT_THAT(journal.lines(),
              ElementsAre("done", "second", "done", "second", "done", "second", "boom"));
}

TEST(OnComplete, ACallbackThatThrowsIsReported) {
  const Journal errors;
  ThreadPoolExecutor pool("callback", sized(1), {.onError = errors.onError()});
  {
    const Occupation busy(pool);
    pool.submit(nothing).onComplete(boom);
  }
  pool.awaitIdle();
  EXPECT_THAT(errors.lines(), ElementsAre("boom"));
}

TEST(Then, PassesValuesOnAndSkipsToWhoeverTakesTheFailure) {
  ThreadPoolExecutor pool("chain");
  EXPECT_EQ(pool.submit([] { return std::make_unique<int>(2); })
                .then(pool, [](std::unique_ptr<int> two) { return std::to_string(*two * 21); })
                .get(),
            "42");
  EXPECT_EQ(pool.submit(boom)
                .then(pool, [] { ADD_FAILURE(); })
                .then(pool,
                      [](Future<void> failed) {
                        return messageOf<std::runtime_error>([&] { failed.get(); });
                      })
                .get(),
            "boom");
}

TEST(Then, CancellationPassesDown) {
  ManualExecutor executor;
  Future<void> last = executor.submit(nothing).then(executor, nothing).then(executor, nothing);
  executor.shutdownNow();
  EXPECT_THAT(messageOf<TaskCancelled>([&] { last.get(); }), HasSubstr("shutdown"));
}

TEST(Then, CancelTravelsUpToTheTaskOrTimerAndNoCancelledStageRuns) {
  ThreadPoolExecutor pool("chain", sized(1));
  ScheduledThreadPoolExecutor timers("timers");
  const Occupation busy(pool);
  const auto never = [] { ADD_FAILURE(); };
  std::array firsts{pool.submit(never), timers.schedule(never, 1h),
                    timers.scheduleAtFixedRate(never, 1h, 1h)};
  for (Future<void>& first : firsts) {
    Future<void> last = first.then(pool, never).then(pool, [&](const Future<void>&) { never(); });
    EXPECT_TRUE(last.cancel());
    EXPECT_TRUE(last.isCancelled());
    EXPECT_FALSE(last.cancel());
  }
  EXPECT_EQ(droppedAs(pool, DropReason::cancelled), 1);
  EXPECT_EQ(droppedAs(timers, DropReason::cancelled), 2);
}

TEST(Then, ACancelledChainStopsItsRunningStageAndResolvesOnlyOnceThatHasEnded) {
  const Journal errors;
  ThreadPoolExecutor pool("chain", sized(1), {.onError = errors.onError()});
  const Gate started;
  const Gate stopped;
  started.open();
  Future<void> last = pool.submit(nothing)
                          .then(pool,
                                [&](const std::stop_token& token) {
                                  started.pass();
                                  EXPECT_TRUE(awaitStop(token));
                                  stopped.pass();
                                  boom();
                                })
                          .then(pool, [](const Future<void>&) { ADD_FAILURE(); });
  ASSERT_TRUE(started.reachedBy(1));
  EXPECT_TRUE(last.cancel());
  ASSERT_TRUE(stopped.reachedBy(1));
  EXPECT_FALSE(last.cancel() || last.isDone());
  stopped.open();
  EXPECT_THROW(last.get(), TaskCancelled);
  pool.awaitIdle();
  EXPECT_THAT(errors.lines(), ElementsAre("boom"));
}

TEST(Then, APoolThatRejectsOrIsGoneFailsTheFuture) {
  ManualExecutor executor;
  Future<void> future;
  {
    ThreadPoolExecutor gone("gone");
    future = executor.submit(nothing).then(gone, nothing);
  }
  executor.runAll();
  EXPECT_THAT(messageOf<RejectedExecution>([&] { future.get(); }),
              HasSubstr("\"gone\" is shut down"));
}

TEST(Then, AChainOf100000NeedsLittleStack) {
  InlineExecutor here;
  for (const bool fails : {false, true}) {
    ThreadPoolExecutor pool("small", sized(1),
                            {.threadFactory = {.stackSize = std::size_t{1} << 20}});
    const Occupation busy(pool);
    Future<int> chain = pool.submit([&] { return fails ? throw std::runtime_error("boom") : 0; });
    for (int i = 0; i < 100'000; ++i) chain = chain.then(here, [](int n) { return n + 1; });
    busy.release();
    if (fails) {
      EXPECT_THROW(chain.get(), std::runtime_error);
    } else {
      EXPECT_EQ(chain.get(), 100'000);
    }
  }
}

int fibonacci(ThreadPoolExecutor& pool, int n) {
  if (n < 2) return n;
  Future<int> left = pool.submit([&pool, n] { return fibonacci(pool, n - 1); });
  return fibonacci(pool, n - 2) + left.get();
}

TEST(InlineWait, ParentsThatFillThePoolRunTheirOwnChildren) {
  ThreadPoolExecutor pool("tree", sized(2));
  EXPECT_EQ(pool.submit([&] { return fibonacci(pool, 16); }).get(), 987);
  pool.awaitIdle();
  EXPECT_EQ(metricsOf(pool).runTime.count(), pool.stats().acceptedTaskCount);
}

TEST(InlineWait, RunsOnlyTheAwaitedTaskAsAFullTaskAndNeverInATimedWait) {
  const Journal events;
  ThreadPoolExecutor pool("nested", sized(1), {.hooks = {journalHooks(events)}});
  pool.submit([&] {
        pool.execute(nothing, {.name = "other"});
        Future<PoolMetrics> child = pool.submit([&] { return metricsOf(pool); }, {.name = "child"});
        EXPECT_FALSE(child.waitFor(1ms));
        const PoolMetrics during = child.get();
        EXPECT_EQ(during.stats.activeCount, 2);
        EXPECT_EQ(during.activeThreads, 1);
      })
      .get();
  pool.awaitIdle();
  EXPECT_THAT(events.lines(),
              ElementsAre("before child", "after child", "before other", "after other"));
}

TEST(FutureFailure, OneThatWasReadEndsWithItsFutureThoughAWaiterStillHoldsTheState) {
  ManualExecutor manual;
  int ended = 0;
  const auto fail = [&] { throw onDestruction([&] { ++ended; }); };
  Future<void> first = manual.submit(fail);
  const detail::FutureRef waiter(detail::FutureAccess::state(first));
  Future<void> second = first.then(manual, nothing);
  manual.runAll();
  EXPECT_THROW(second.get(), std::shared_ptr<void>);
  EXPECT_EQ(ended, 0);
  second = {};
  EXPECT_EQ(ended, 1);
  EXPECT_FALSE(waiter->isCancelled());
}

}  // namespace
}  // namespace livepool::test
