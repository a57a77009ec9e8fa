#include <livepool/completion_service.h>
#include <livepool/task_group.h>
#include <livepool/testing.h>

#include <future>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

using Job = std::function<int(std::stop_token)>;

Job gives(int value) {
  return [value](const std::stop_token&) { return value; };
}
const Job fails = [](const std::stop_token&) -> int { boom(); };

/// Runs until it is asked to stop, and notes its end.
Job lingers(std::atomic<int>& running) {
  return [&running](const std::stop_token& token) {
    ++running;
    EXPECT_TRUE(awaitStop(token));
    --running;
    return -1;
  };
}

class OnEitherPool : public ::testing::TestWithParam<PoolKind> {
 protected:
  std::unique_ptr<ExecutorService> pool =
      GetParam() == PoolKind::scheduled
          ? std::unique_ptr<ExecutorService>(executors::newScheduledThreadPool("timers", 2))
          : executors::newFixedThreadPool("fixed", 2);
  std::atomic<int> running = 0;
};

INSTANTIATE_TEST_SUITE_P(Batch, OnEitherPool,
                         ::testing::Values(PoolKind::threadPool, PoolKind::scheduled),
                         [](const auto& test) {
                           return test.param == PoolKind::scheduled ? "scheduled" : "plain";
                         });

TEST_P(OnEitherPool, InvokeAllGivesFinishedFuturesInOrderWithFailuresInside) {
  for (const Duration timeout : {off, Duration(patience)}) {
    std::vector<Future<int>> futures =
        pool->invokeAll(std::vector{gives(1), fails, gives(3)}, timeout);
    ASSERT_THAT(futures, SizeIs(3));
    EXPECT_TRUE(std::ranges::all_of(futures, &Future<int>::isDone));
    EXPECT_EQ(futures[0].get() + 10 * futures[2].get(), 31);
    EXPECT_THROW(futures[1].get(), std::runtime_error);
  }
  EXPECT_THAT(pool->invokeAll(std::vector<Job>()), IsEmpty());
}

TEST_P(OnEitherPool, InvokeAllAtItsTimeoutCancelsTheRestAndWaitsForThem) {
  auto futures =
      pool->invokeAll(std::vector{gives(1), lingers(running), lingers(running), gives(4)}, 200ms);
  EXPECT_EQ(running, 0);
  EXPECT_TRUE(std::ranges::all_of(futures, &Future<int>::isDone));
  EXPECT_EQ(futures[0].get(), 1);
  EXPECT_TRUE(futures[3].isCancelled());
}

TEST_P(OnEitherPool, InvokeAnyGivesASuccessAndEndsTheOthers) {
  for (const Duration timeout : {off, Duration(1h)}) {
    EXPECT_EQ(
        pool->invokeAny(std::vector{fails, lingers(running), gives(3), lingers(running)}, timeout),
        3);
    EXPECT_EQ(running, 0);
  }
}

TEST_P(OnEitherPool, InvokeAnyThrowsIfNoneSucceedsInTime) {
  EXPECT_EQ(messageOf<std::runtime_error>([&] { pool->invokeAny(std::vector{fails, fails}); }),
            "boom");
  EXPECT_THROW(pool->invokeAny(std::vector{lingers(running)}, 5ms), TimedOut);
  EXPECT_EQ(running, 0);
  EXPECT_THROW(pool->invokeAny(std::vector<Job>()), std::invalid_argument);
}

TEST_P(OnEitherPool, AnEmptyCallableRefusesTheWholeBatch) {
  const std::vector<std::function<void()>> batch{[] { ADD_FAILURE(); }, nullptr};
  EXPECT_THROW(pool->invokeAll(batch), std::invalid_argument);
  EXPECT_THROW(pool->invokeAny(batch), std::invalid_argument);
}

TEST(Batch, ARejectionMidwayWaitsForTheTasksThatStarted) {
  ThreadPoolExecutor pool("small", sized(1, 0));
  std::atomic<int> running = 0;
  EXPECT_THROW(pool.invokeAll(std::vector{lingers(running), gives(2)}), RejectedExecution);
  EXPECT_EQ(running, 0);
}

TEST(Batch, OnAnInlineExecutorNothingStartsPastTheDeadlineOrTheWinner) {
  InlineExecutor here;
  const std::vector<std::function<void()>> batch{[] { std::this_thread::sleep_for(101ms); },
                                                 [] { ADD_FAILURE(); }};
  EXPECT_TRUE(here.invokeAll(batch, 100ms)[1].isCancelled());
  here.invokeAny(batch);
}

TEST(Batch, FromThePoolsOnlyWorkerItRunsInline) {
  ThreadPoolExecutor pool("one", sized(1));
  EXPECT_EQ(pool.submit([&] {
                  return pool.invokeAll(std::vector{gives(1)})[0].get() +
                         pool.invokeAny(std::vector{fails, gives(2)});
                })
                .get(),
            3);
}

TEST(TaskGroup, WaitsForRoomWhateverTheHandlerAndIncludesTasksThatTasksAdd) {
  ThreadPoolExecutor pool("narrow", sized(2, 4));
  std::atomic<int> ran = 0;
  TaskGroup group(pool);
  for (int i = 0; i < 5000; ++i) {
    group.run([&] { group.run([&] { ++ran; }); });
  }
  group.wait();
  EXPECT_EQ(ran, 5000);
  EXPECT_EQ(rejectedBy(pool, "abort"), 0);
}

TEST(TaskGroup, RethrowsTheFirstFailureInTimeAndCanBeUsedAgain) {
  const Journal errors;
  ThreadPoolExecutor pool("failing", sized(2), {.onError = errors.onError()});
  TaskGroup group(pool);
  const Gate gate;
  group.run([&] {
    gate.pass();
    throw std::runtime_error("later");
  });
  group.run(boom);
  ASSERT_TRUE(eventually([&] { return pool.stats().failedTaskCount == 1; }));
  gate.open();
  for (int i = 0; i < 1000; ++i) group.run(nothing);
  EXPECT_EQ(messageOf<std::runtime_error>([&] { group.wait(); }), "boom");
  group.run(nothing);
  EXPECT_NO_THROW(group.wait());
  EXPECT_THAT(errors.lines(), IsEmpty());
}

TEST(TaskGroup, ADroppedTaskIsAFailure) {
  ManualExecutor executor;
  TaskGroup group(executor);
  group.run(nothing);
  executor.shutdownNow();
  EXPECT_THROW(group.wait(), TaskCancelled);
}

TEST(TaskGroup, ItsDestructorCancelsWaitsAndReportsAnUnseenFailure) {
  const Journal errors;
  ThreadPoolExecutor pool("scoped", sized(1), {.onError = errors.onError()});
  std::atomic<int> running = 0;
  {
    TaskGroup group(pool);
    group.run(boom);
    group.run(lingers(running));
    group.run([] { ADD_FAILURE(); });
    ASSERT_TRUE(eventually([&] { return running == 1; }));
  }
  EXPECT_EQ(running, 0);
  EXPECT_THAT(errors.lines(), ElementsAre("boom"));
}

TEST(CompletionService, YieldsEachFutureOnceInTheOrderOfFinishing) {
  ThreadPoolExecutor pool("results", sized(2));
  CompletionService<int> results(pool);
  EXPECT_THROW(results.submit(Job()), std::invalid_argument);
  const Gate gate;
  results.submit([&] {
    gate.pass();
    return 1;
  });
  EXPECT_FALSE(results.poll() || results.poll(-1s));
  const auto start = std::chrono::steady_clock::now();
  EXPECT_FALSE(results.poll(10ms));
  EXPECT_GE(std::chrono::steady_clock::now() - start, 10ms);
  results.submit(fails);
  EXPECT_THROW(results.take().get(), std::runtime_error);
  gate.open();
  EXPECT_EQ(results.poll(patience)->get(), 1);
  EXPECT_EQ(results.pending(), 0U);
  EXPECT_FALSE(results.poll());
}

TEST(BlockingQueue, IsBoundedAndOrderedAndLeavesARefusedValueUntouched) {
  EXPECT_THROW(BlockingQueue<int>(0), std::invalid_argument);
  BlockingQueue<std::string> queue(3);
  EXPECT_FALSE(queue.peek() || queue.poll() || queue.poll(1ms));
  EXPECT_TRUE(queue.offer("a") && queue.put("b") && queue.offer("c", 1s));
  std::string refused = "d";
  EXPECT_FALSE(queue.offer(std::move(refused), 1ms));
  EXPECT_EQ(refused, "d");  // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(queue.peek(), "a");
  std::vector<std::string> drained;
  EXPECT_EQ(queue.drainTo(drained, 2), 2U);
  EXPECT_THAT(drained, ElementsAre("a", "b"));
  EXPECT_EQ(queue.remainingCapacity(), 2U);
  EXPECT_EQ(queue.take(), "c");
}

TEST(BlockingQueue, ClosingEndsEveryWaitAndKeepsWhatIsThere) {
  BlockingQueue<std::unique_ptr<int>> queue(2);
  auto producer = std::async(std::launch::async, [&] {
    int sent = 0;
    while (queue.put(std::make_unique<int>(sent))) ++sent;
    return sent;
  });
  int received = 0;
  while (const auto value = queue.take()) {
    ASSERT_EQ(**value, received);
    if (++received == 1000) queue.close();
  }
  EXPECT_EQ(producer.get(), received);
}

TEST(ManualExecutor, RunsTasksAndTimersOnlyWhenToldOnItsOwnClock) {
  const Journal journal;
  ManualExecutor executor;
  Future<void> ticks = executor.scheduleAtFixedRate(
      [&] { journal.add("tick " + toString(executor.now())); }, 1s, 2s);
  executor.schedule(journal.task("timer"), 2s);
  executor.schedule(nothing, 1s).cancel();
  executor.execute(journal.task("now"));
  EXPECT_EQ(executor.pending(), 3U);
  EXPECT_TRUE(executor.runOne());
  EXPECT_FALSE(executor.runOne());
  EXPECT_EQ(executor.advance(4s), 3U);
  EXPECT_THAT(journal.lines(), ElementsAre("now", "tick 1s", "timer", "tick 3s"));
  EXPECT_TRUE(ticks.cancel());
  executor.execute(boom);
  EXPECT_THROW(executor.advance(1h), std::runtime_error);
  executor.shutdown();
  EXPECT_THROW(executor.execute(nothing), RejectedExecution);
  EXPECT_TRUE(executor.awaitTermination(0s));
}

}  // namespace
}  // namespace livepool::test
