#include <future>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

TEST(Shutdown, AskingForTheStateTakesNoLock) {
  // A callable's move is the one piece of a program's code that runs under the pool's lock.
  struct AsksWhenMoved {
    AsksWhenMoved(const ExecutorService& asked, int& count) noexcept
        : pool(asked), answers(count) {}
    AsksWhenMoved(AsksWhenMoved&& other) noexcept : pool(other.pool), answers(other.answers) {
      answers += pool.isShutdown() || pool.isTerminated() ? 0 : 1;
    }
    void operator()() const {}

    const ExecutorService& pool;
    int& answers;
  };
  int answers = 0;
  ThreadPoolExecutor pool("asked", sized(1));
  const Occupation busy(pool);
  pool.execute(AsksWhenMoved(pool, answers));
  EXPECT_EQ(answers, 1);
}

TEST(Shutdown, StillRunsTheQueueAndThenTerminatesOnce) {
  const Journal events;
  ThreadPoolExecutor pool("orderly", sized(1), {.hooks = {journalHooks(events)}});
  const Occupation busy(pool);
  pool.execute([](const std::stop_token& token) { EXPECT_FALSE(token.stop_requested()); },
               {.name = "queued"});
  pool.shutdown();
  EXPECT_EQ(pool.stats().state, RunState::shutdown);
  EXPECT_TRUE(pool.isShutdown() && !pool.isTerminated());
  busy.release();
  pool.awaitTermination();
  pool.shutdown();
  EXPECT_THAT(pool.shutdownNow(), IsEmpty());
  const PoolStats stats = pool.stats();
  EXPECT_EQ(stats.state, RunState::terminated);
  EXPECT_EQ(stats.poolSize + stats.queueSize, 0);
  EXPECT_EQ(stats.completedTaskCount, stats.acceptedTaskCount);
  EXPECT_EQ(stats.largestPoolSize, 1);
  EXPECT_THAT(events.lines(), ElementsAre("before queued", "after queued", "terminated"));
}

TEST(Shutdown, WithoutThreadsTheHookRunsWhileTidyingBeforeItReturns) {
  struct Hooks : ExecutorHooks {
    void terminated() override { seen = pool->stats().state; }
    const Pool* pool = nullptr;
    RunState seen = RunState::running;
  };
  const auto hooks = std::make_shared<Hooks>();
  ThreadPoolExecutor pool("unused", {}, {.hooks = {hooks}});
  hooks->pool = &pool;
  pool.shutdown();
  EXPECT_EQ(hooks->seen, RunState::tidying);
  EXPECT_TRUE(pool.isTerminated());
}

TEST(ShutdownNow, StopsRunningTasksAndReturnsQueuedOnesThatOutliveThePool) {
  std::vector<Task> left;
  Future<int> run;
  Future<void> destroyed;
  Future<void> cancelled;
  const Journal journal;
  {
    ThreadPoolExecutor pool("now", sized(1));
    Future<bool> running = pool.submit(awaitStop);
    run = pool.submit([] { return 7; }, {.name = "first"});
    destroyed = pool.submit(nothing);
    cancelled = pool.submit(journal.task("cancelled"));
    pool.execute(journal.task("plain"));
    left = pool.shutdownNow();
    EXPECT_TRUE(running.get());
    EXPECT_EQ(pool.stats().queueSize, 0);
    EXPECT_EQ(droppedAs(pool, DropReason::shutdown), 4);
  }
  ASSERT_THAT(left, SizeIs(4));
  EXPECT_EQ(left[0].name(), "first");
  EXPECT_FALSE(run.isDone());
  EXPECT_TRUE(cancelled.cancel());
  for (const std::size_t i : {0U, 2U, 3U, 3U}) left[i]();
  left.clear();
  EXPECT_EQ(run.get(), 7);
  EXPECT_THAT(messageOf<TaskCancelled>([&] { destroyed.get(); }), HasSubstr("shutdown"));
  EXPECT_THAT(journal.lines(), ElementsAre("plain"));
}

TEST(ShutdownNow, ATaskThatIgnoresTheStopDelaysTermination) {
  ThreadPoolExecutor pool("stubborn", sized(1));
  const Occupation busy(pool);
  pool.shutdownNow();
  EXPECT_EQ(pool.stats().state, RunState::stop);
  const auto start = std::chrono::steady_clock::now();
  EXPECT_FALSE(pool.awaitTermination(20ms));
  EXPECT_GE(std::chrono::steady_clock::now() - start, 20ms);
  EXPECT_FALSE(pool.awaitTermination(0s));
  EXPECT_FALSE(pool.awaitTermination(std::chrono::hours::min()));
  busy.release();
  EXPECT_TRUE(pool.awaitTermination(std::chrono::hours::max()));
}

TEST(ShutdownNow, ASubmissionThatIsBeingBoxedStillRunsBeforeTermination) {
  struct SlowToMove {
    SlowToMove(Gate moving, std::atomic<bool>& flag) : gate(std::move(moving)), stopped(&flag) {}
    SlowToMove(const SlowToMove& other) : gate(other.gate), stopped(other.stopped) { gate.pass(); }
    void operator()(const std::stop_token& token) const { *stopped = token.stop_requested(); }
    Gate gate;
    std::atomic<bool>* stopped;
  };
  for (const bool prestarted : {false, true}) {
    ThreadPoolExecutor pool("racing", sized(1));
    if (prestarted) pool.prestartAllCoreThreads();
    const Gate moving;
    std::atomic<bool> stopped = false;
    auto accepted = std::async(std::launch::async,
                               [&] { return pool.tryExecute(SlowToMove(moving, stopped)); });
    ASSERT_TRUE(moving.reachedBy(1));
    EXPECT_THAT(pool.shutdownNow(), IsEmpty());
    EXPECT_FALSE(pool.awaitTermination(5ms));
    moving.open();
    pool.awaitTermination();
    EXPECT_TRUE(accepted.get() && stopped);
  }
}

TEST(Waiting, EveryWaiterWakes) {
  ThreadPoolExecutor pool("watched", sized(1));
  const Gate gate;
  const Future<void> task = pool.submit(gate.task());
  std::vector<std::future<bool>> waiters;
  for (int i = 0; i < 3; ++i) {
    waiters.push_back(std::async(std::launch::async, [&] { return pool.awaitIdle(off); }));
    waiters.push_back(std::async(std::launch::async, [&] { return pool.awaitTermination(off); }));
    waiters.push_back(std::async(std::launch::async, [&] { return task.waitFor(off); }));
  }
  EXPECT_FALSE(pool.awaitIdle(10ms));
  pool.shutdown();
  gate.open();
  for (auto& waiter : waiters) EXPECT_TRUE(waiter.get());
}

TEST(Waiting, AWorkerThatWaitsForItsOwnPoolGetsAnError) {
  ThreadPoolExecutor pool("self");
  EXPECT_THAT(
      messageOf<std::logic_error>([&] { pool.submit([&] { pool.awaitTermination(); }).get(); }),
      HasSubstr("wait for itself"));
  EXPECT_THROW(pool.submit([&] { pool.awaitIdle(); }).get(), std::logic_error);
}

TEST(Destructor, RunsTheWholeQueue) {
  std::atomic<int> ran = 0;
  {
    ThreadPoolExecutor pool("scoped", sized(2));
    for (int i = 0; i < 1000; ++i) pool.execute([&] { ++ran; });
  }
  EXPECT_EQ(ran, 1000);
}

TEST(Destructor, StopsWhatIsLeftAtTheDrainTimeout) {
  Future<bool> running;
  Future<void> queued;
  {
    ThreadPoolExecutor pool("hasty", {.corePoolSize = 1, .drainTimeout = 5ms});
    running = pool.submit(awaitStop);
    queued = pool.submit(nothing);
  }
  ASSERT_TRUE(running.isDone());
  EXPECT_TRUE(running.get());
  EXPECT_TRUE(queued.isCancelled());
}

TEST(Destructor, OnThePoolsOwnWorkerItDrainsTheQueue) {
  for (const int threads : {1, 3}) {
    const Journal events;
    auto pool = std::make_shared<ThreadPoolExecutor>("own", sized(threads),
                                                     PoolOptions{.hooks = {journalHooks(events)}});
    const Gate gate;
    const auto ran = std::make_shared<std::atomic<int>>(0);
    Future<int> ranByThen = pool->submit([pool, gate, ran]() mutable {
      gate.pass();
      pool.reset();
      return ran->load();
    });
    for (int i = 0; i < 50; ++i) pool->execute([ran] { ++*ran; });
    pool.reset();
    gate.open();
    EXPECT_EQ(ranByThen.get(), 50);
    EXPECT_TRUE(eventually([&] { return events.lines().size() == 1; }));
  }
}

TEST(Destructor, OnThePoolsOwnWorkerItKeepsTheDrainTimeout) {
  auto pool = std::make_shared<ThreadPoolExecutor>(
      "own", PoolConfig{.corePoolSize = 1, .drainTimeout = 200ms});
  const Gate gate;
  pool->execute([pool, gate] { gate.pass(); });
  Future<bool> endless = pool->submit(awaitStop);
  Future<void> behind = pool->submit(nothing);
  pool.reset();
  gate.open();
  EXPECT_TRUE(endless.get());
  EXPECT_THROW(behind.get(), TaskCancelled);
}

TEST(Destructor, WorksFromTheCapturesOfATaskThatRanWasCancelledOrExpired) {
  for (const std::string way : {"runs", "is cancelled", "expires"}) {
    const Journal events;
    auto pool = std::make_shared<ThreadPoolExecutor>("owned", sized(1),
                                                     quiet({.hooks = {journalHooks(events)}}));
    const Occupation busy(*pool);
    // The members of this pair are destroyed in reverse: the worker is let go, then the pool ends.
    const std::shared_ptr<ManagedPool> managed = pool->managed();
    ThreadPoolExecutor& handle = *pool;
    Future<void> owner = handle.submit(
        [held = std::pair(std::move(pool), onDestruction([&] { busy.release(); }))] {});
    if (way == "runs") busy.release();
    if (way == "is cancelled") owner.cancel();
    if (way == "expires") managed->reconfigure({.queueTimeout = 1ms});
    owner.wait();
    EXPECT_TRUE(eventually([&] { return events.lines().size() == 1; })) << way;
  }
}

}  // namespace
}  // namespace livepool::test
