// When a key passes to its next task, and waits for that.

#include <livepool/testing.h>
#include <unistd.h>

#include <thread>

#include "executor/keys.h"

namespace livepool::test {
namespace {

/// One key as an executor of its own.
struct OnKey final : Executor {
  OnKey(KeyedExecutor<int>& executor, int number, std::function<void()> first = nothing)
      : keyed(executor), key(number), beforeEach(std::move(first)) {}
  Admission dispatch(Task&& task) override {
    beforeEach();
    return keyed.execute(key, std::move(task));
  }

  KeyedExecutor<int>& keyed;
  int key;
  std::function<void()> beforeEach;
};

TEST(KeyIsFree, BeforeItsFuturesContinuationsRun) {
  for (const auto& pool :
       {executors::newFixedThreadPool("fixed", 2), executors::newCachedThreadPool("cached")}) {
    KeyedExecutor<int> keyed(*pool);
    const Gate start;
    const Gate continuation;
    keyed.submit(1, start.task()).onComplete(continuation.task());
    Future<void> next = keyed.submit(1, nothing);
    start.open();
    EXPECT_TRUE(next.waitFor(patience / 2));
    continuation.open();
  }
}

TEST(KeyIsFree, WithNoLockHeldWhileTheKeyItselfIsDestroyed) {
  ThreadPoolExecutor pool("sessions", sized(1));
  KeyedExecutor<std::shared_ptr<void>> keyed(pool);
  const Journal journal;
  {
    const Occupation busy(pool);
    keyed.execute(onDestruction([&] { keyed.execute(nullptr, journal.task("closed")); }), nothing);
  }
  ASSERT_TRUE(pool.awaitIdle(patience));
  EXPECT_THAT(journal.lines(), ElementsAre("closed"));
}

TEST(KeyIsFree, ForItsOwnTaskThatARejectHandlerSubmitsAgain) {
  KeyedExecutor<int>* keyed = nullptr;
  std::optional<Occupation> busy;
  const auto retry = [&](Task task, const TaskInfo&, ThreadPoolExecutor& pool) {
    busy.reset();
    pool.awaitIdle();
    return keyed->execute(1, std::move(task));
  };
  ThreadPoolExecutor pool("retrying", sized(1, 0, RejectHandler::named("retry")),
                          {.rejectHandlers = {{"retry", retry}}});
  KeyedExecutor<int> executor(pool, {.capacity = 1});
  keyed = &executor;
  busy.emplace(pool);
  EXPECT_TRUE(executor.submit(1, nothing).waitFor(patience));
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
    // More often than a future can count references.
    for (int i = 0; i < 70'000; ++i) {
      // NOLINTNEXTLINE(bugprone-use-after-move)
      ASSERT_THROW(keyed.execute(1, std::move(task)), RejectedExecution);
    }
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

TEST(KeyedWait, GoesOnWhenTheTaskAheadIsRefusedAndStaysWithItsCaller) {
  ThreadPoolExecutor pool("refused", sized(1, 0, RejectHandler::block()), quiet());
  KeyedExecutor<int> keyed(pool);
  std::atomic<int> threadId = 0;
  Future<void> waiter = pool.submit([&] {
    EXPECT_TRUE(eventually([&] { return metricsOf(pool).blockedSubmitters == 1; }));
    Future<void> behind = keyed.submit(1, nothing);
    threadId = gettid();
    behind.get();
  });
  Task task(nothing);
  pool.reconfigure({.blockTimeout = 1h});
  const std::jthread submitter(
      [&] { EXPECT_THROW(keyed.execute(1, std::move(task)), RejectedExecution); });
  EXPECT_TRUE(eventually([&] { return threadId != 0; }));
  EXPECT_TRUE(fallsAsleep(threadId));
  pool.reconfigure({.blockTimeout = 1ns});
  EXPECT_TRUE(waiter.waitFor(patience));
}

TEST(KeyedWait, NoticesThatAStageHasBeenHeld) {
  ThreadPoolExecutor pool("waiting", sized(1));
  ThreadPoolExecutor other("earlier", sized(1));
  KeyedExecutor<int> keyed(pool);
  const Gate gate;
  OnKey onKey(keyed, 1, gate.task());
  std::atomic<int> threadId = 0;
  Future<void> waiter = pool.submit([&] {
    keyed.execute(1, nothing);
    const Gate start;
    Future<void> stage = other.submit(start.task()).then(onKey, nothing);
    start.open();
    EXPECT_TRUE(gate.reachedBy(1));
    threadId = gettid();
    stage.get();
  });
  EXPECT_TRUE(eventually([&] { return threadId != 0; }));
  EXPECT_TRUE(fallsAsleep(threadId));
  gate.open();
  EXPECT_TRUE(waiter.waitFor(patience));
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

TEST(KeysThatOwn, TheLastKeyMayDestroyThePoolOnTheThreadThatCancelsItsLastTask) {
  auto owner = std::make_shared<ThreadPoolExecutor>("owned", sized(1), quiet());
  const std::weak_ptr<ThreadPoolExecutor> watched = owner;
  const std::shared_ptr<ManagedPool> pool = owner->managed();
  KeyedExecutor<std::shared_ptr<ThreadPoolExecutor>> keyed(*owner);
  const Gate first;
  keyed.execute(owner, first.task());
  ASSERT_TRUE(first.reachedBy(1));
  // The first task ends in the middle of the cancel, and so passes the key to the cancelled one.
  Future<void> second = keyed.submit(
      owner, [capture = onDestruction([&] {
                first.open();
                EXPECT_TRUE(eventually([&] { return pool->stats().completedTaskCount == 1; }));
              })] {});
  owner.reset();
  EXPECT_TRUE(second.cancel());
  EXPECT_TRUE(watched.expired());
  EXPECT_EQ(pool->stats().state, RunState::terminated);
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

}  // namespace
}  // namespace livepool::test
