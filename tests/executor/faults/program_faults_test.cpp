#include <pthread.h>
#include <unistd.h>

#include <future>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

/// A thread factory that gives `allowance` threads, and then throws.
ThreadFactory limitedTo(std::atomic<int>& allowance) {
  return {.create = [&allowance](std::function<void()> body) {
    if (allowance <= 0) throw std::length_error("no more threads");
    --allowance;
    return std::thread(std::move(body));
  }};
}

TEST(ThreadCreation, ThatFailsWithNoThreadRejectsTheTaskAndThePoolCanTerminate) {
  std::atomic<int> allowance = 0;
  ThreadPoolExecutor pool("barren", sized(2, 8, RejectHandler::block()),
                          quiet({.threadFactory = limitedTo(allowance)}));
  ScheduledThreadPoolExecutor timers(
      "timers", {},
      quiet({.threadFactory = {.create = [](const auto&) { return std::thread(); }}}));
  try {
    pool.execute([] { ADD_FAILURE(); });
    ADD_FAILURE() << "accepted";
  } catch (const RejectedExecution& error) {
    EXPECT_THAT(error.what(), HasSubstr("could not start a thread: no more threads"));
    EXPECT_THROW(std::rethrow_if_nested(error), std::length_error);
  }
  EXPECT_FALSE(pool.tryExecute(nothing));
  EXPECT_THROW(pool.prestartCoreThread(), std::length_error);
  EXPECT_THAT(messageOf<RejectedExecution>([&] { timers.execute(nothing); }),
              HasSubstr("returned no thread"));
  EXPECT_EQ(pool.stats().acceptedTaskCount + timers.stats().acceptedTaskCount, 0);
  pool.shutdown();
  EXPECT_TRUE(pool.isTerminated());
}

TEST(ThreadCreation, ThatFailsLaterLeavesTheWorkToTheThreadsThatExist) {
  const Journal errors;
  std::atomic<int> allowance = 1;
  std::atomic<int> ran = 0;
  ThreadPoolExecutor pool(
      "short", sized(4),
      quiet({.threadFactory = limitedTo(allowance), .onError = errors.onError()}));
  {
    const Occupation busy(pool);
    for (int i = 0; i < 10; ++i) EXPECT_EQ(pool.execute([&] { ++ran; }), Admission::accepted);
    pool.reconfigure(sized(8));
  }
  pool.awaitIdle();
  EXPECT_EQ(ran, 10);
  EXPECT_THAT(errors.lines(), AllOf(SizeIs(11), ::testing::Each("no more threads")));
  allowance = 1;
  pool.execute(nothing);
  EXPECT_EQ(pool.stats().poolSize, 2);
}

TEST(ThreadCreation, ThatFailsStrandsNoTaskOfAnotherSubmitter) {
  const Gate creating;
  std::atomic<int> calls = 0;
  const auto failsFirst = [&](std::function<void()> body) {
    if (++calls > 1) return std::thread(std::move(body));
    creating.pass();
    return std::thread();
  };
  ThreadPoolExecutor pool("racing", sized(1), quiet({.threadFactory = {.create = failsFirst}}));
  auto first = std::async(std::launch::async, [&] { return pool.tryExecute(nothing); });
  ASSERT_TRUE(creating.reachedBy(1));
  auto second = std::async(std::launch::async, [&] { return pool.submit(nothing); });
  ASSERT_TRUE(eventually([&] { return metricsOf(pool).blockedSubmitters == 1; }));
  creating.open();
  EXPECT_TRUE(second.get().waitFor(patience));
  const bool firstGotIn = first.get();  // by the other's thread, if that was there in time
  pool.awaitIdle();
  EXPECT_EQ(pool.stats().completedTaskCount, firstGotIn ? 2 : 1);
}

struct Fragile {
  Fragile() = default;
  Fragile(const Fragile& /*other*/) { boom(); }
  void operator()() const { ADD_FAILURE(); }
};

TEST(Callables, ACopyOrMoveThatThrowsReachesTheSubmitterAndHoldsNoPlace) {
  ThreadPoolExecutor pool("fragile", sized(1, 1));
  for (int threads = 0; threads < 2; ++threads) {
    const Fragile fragile;
    EXPECT_THROW(static_cast<void>(pool.tryExecute(Fragile())), std::runtime_error);
    EXPECT_THROW(static_cast<void>(pool.trySubmit(Fragile())), std::runtime_error);
    EXPECT_THROW(pool.execute(fragile), std::runtime_error);
    EXPECT_THROW(pool.submit(Fragile()), std::runtime_error);
  }
  EXPECT_EQ(pool.stats().acceptedTaskCount, 0);
  const Occupation busy(pool);
  EXPECT_TRUE(pool.tryExecute(nothing));
}

TEST(Callables, AResultWhoseMoveThrowsFailsTheFuture) {
  ThreadPoolExecutor pool("results");
  EXPECT_THROW(pool.submit([] { return Fragile(); }).get(), std::runtime_error);
}

struct ThrowsWhenDestroyed {
  ThrowsWhenDestroyed() = default;
  ThrowsWhenDestroyed(ThrowsWhenDestroyed&& other) noexcept
      : armed(std::exchange(other.armed, false)) {}
  ~ThrowsWhenDestroyed() noexcept(false) {
    if (armed) boom();
  }
  int operator()() const { return 1; }
  bool armed = true;
};

TEST(Callables, ADestructorThatThrowsIsReportedAndTheFutureStillResolves) {
  const Journal errors;
  ThreadPoolExecutor pool("dying", sized(1), {.onError = errors.onError()});
  pool.execute(ThrowsWhenDestroyed());
  EXPECT_EQ(pool.submit(ThrowsWhenDestroyed()).get(), 1);
  {
    const Occupation busy(pool);
    Future<int> cancelled = pool.submit(ThrowsWhenDestroyed());
    EXPECT_TRUE(cancelled.cancel() && cancelled.isCancelled());
  }
  pool.awaitIdle();
  EXPECT_THAT(errors.lines(), ElementsAre("boom", "boom", "boom"));
  EXPECT_EQ(metricsOf(pool).threadsStarted, 1);
}

TEST(ThreadExit, FromATaskFailsItKeepsTheLedgerAndReplacesTheWorker) {
  const Journal errors;
  const auto exits = [] { pthread_exit(nullptr); };
  ThreadPoolExecutor pool("exiting", sized(1), {.onError = errors.onError()});
  ScheduledThreadPoolExecutor timers("timers", {.corePoolSize = 1});
  pool.execute(exits);
  Future<void> nested = pool.submit([&] { pool.submit(exits).get(); });
  EXPECT_THAT(messageOf<std::runtime_error>([&] { nested.get(); }), HasSubstr("thread exited"));
  EXPECT_THROW(timers.scheduleAtFixedRate(exits, 0s, 1ms).get(), std::runtime_error);
  for (ExecutorService* survivor : std::initializer_list<ExecutorService*>{&pool, &timers}) {
    survivor->submit(nothing).get();
    survivor->awaitIdle();
  }
  EXPECT_TRUE(sizeBecomes(pool, 1));
  EXPECT_EQ(pool.stats().failedTaskCount, 3);
  EXPECT_EQ(timers.stats().failedTaskCount, 1);
  EXPECT_THAT(errors.lines(), SizeIs(2));
}

TEST(ThreadExit, WithNoReplacementToBeHadResolvesTheQueue) {
  std::atomic<int> allowance = 1;
  ThreadPoolExecutor pool("last", sized(1), quiet({.threadFactory = limitedTo(allowance)}));
  const Gate gate;
  pool.execute([&] {
    gate.pass();
    pthread_exit(nullptr);
  });
  Future<void> queued = pool.submit(nothing);
  gate.open();
  EXPECT_THROW(queued.get(), TaskCancelled);
}

}  // namespace
}  // namespace livepool::test
