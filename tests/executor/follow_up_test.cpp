#include <livepool/task_group.h>
#include <livepool/testing.h>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

class FollowUp : public ::testing::TestWithParam<std::string_view> {
 protected:
  /// Starts `task` on the one thread, where it waits for `gate`, and fills the queue behind it.
  template <class F>
  auto startOnFullPool(F task) {
    auto future = pool.submit([this, task] {
      gate.pass();
      return task();
    });
    EXPECT_TRUE(gate.reachedBy(1));
    for (int i = 0; i < capacity; ++i) pool.execute(nothing);
    return future;
  }

  static constexpr int capacity = 2;
  const Gate gate;
  const Journal errors;
  ThreadPoolExecutor pool{"full",
                          sized(1, capacity, RejectHandler::named(std::string(GetParam()))),
                          {.onError = errors.onError()}};
};

INSTANTIATE_TEST_SUITE_P(Handler, FollowUp, ::testing::ValuesIn(builtInRejectHandlers),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(FollowUp, AStageIsATaskOfItsFullPoolAlsoDuringAnOrderlyShutdown) {
  InlineExecutor here;
  Future<int> last = startOnFullPool([] { return 1; })
                         .then(pool, [](int n) { return n + 1; })
                         .then(here, [](int n) { return n + 1; })
                         .then(pool, [](int) -> int { boom(); })
                         .then(pool, [](int) { return 0; })
                         .then(pool, [](const Future<int>&) { return 7; });
  pool.shutdown();
  gate.open();
  EXPECT_EQ(last.get(), 7);
  pool.awaitTermination();
  EXPECT_EQ(pool.stats().completedTaskCount, capacity + 4);
  EXPECT_EQ(pool.stats().rejectedTaskCount + pool.stats().droppedTaskCount, 0);
}

TEST_P(FollowUp, AStageThatIsWrittenAfterItsFirstHasRunIsAcceptedToo) {
  Future<int> first = pool.submit([] { return 1; });
  first.wait();
  startOnFullPool(nothing);
  Future<int> second = first.then(pool, [](int n) { return n + 1; });
  EXPECT_EQ(pool.stats().queueSize, capacity + 1);
  gate.open();
  EXPECT_EQ(second.get(), 2);
}

TEST_P(FollowUp, AStageIsKnownThroughAnExecutorThatPassesItOn) {
  struct Forwarder final : Executor {
    explicit Forwarder(Executor& next) : to(next) {}
    Admission dispatch(Task&& task) override { return to.dispatch(std::move(task)); }
    Executor& to;
  } forwarder(pool);
  Future<void> second = startOnFullPool(nothing).then(forwarder, nothing);
  gate.open();
  second.get();
  pool.awaitIdle();
  EXPECT_EQ(pool.stats().completedTaskCount, capacity + 2);
}

TEST_P(FollowUp, AChildRunsInlineOnAFullPoolAlsoDuringAnOrderlyShutdown) {
  Future<int> parent = startOnFullPool([&] {
    int ran = 0;
    TaskGroup children(pool);
    for (int i = 0; i < 100; ++i) children.run([&] { ++ran; });
    EXPECT_EQ(pool.stats().queueSize, capacity);
    children.wait();
    return ran;
  });
  pool.shutdown();
  gate.open();
  EXPECT_EQ(parent.get(), 100);
}

TEST_P(FollowUp, AfterShutdownNowAStageIsRefusedAndItsFutureSaysSo) {
  Future<void> second = startOnFullPool(nothing).then(pool, [] { ADD_FAILURE(); });
  pool.shutdownNow();
  gate.open();
  EXPECT_THAT(messageOf<std::runtime_error>([&] { second.get(); }), HasSubstr("shut"));
  EXPECT_EQ(pool.stats().rejectedTaskCount, 1);
}

TEST(FollowUpWork, IsNeverEvicted) {
  ThreadPoolExecutor pool("evicting", sized(1, 3000, RejectHandler::discardOldest()));
  std::vector<Future<void>> firsts(2000);
  for (Future<void>& first : firsts) first = pool.submit(nothing);
  pool.awaitIdle();
  std::atomic<int> stages = 0;
  std::atomic<int> newest = 0;
  {
    const Occupation busy(pool);
    for (Future<void>& first : firsts) {
      first.then(pool, [&] { ++stages; });
      for (int i = 0; i < 5; ++i) pool.execute(nothing);
    }
    for (int i = 0; i < 1000; ++i) pool.execute([&] { ++newest; });
  }
  pool.awaitIdle();
  EXPECT_EQ(stages, 2000);
  EXPECT_EQ(newest, 1000);
}

TEST(FollowUpWork, LeavesANewcomerNothingToEvict) {
  ThreadPoolExecutor pool("evicting", sized(1, 1, RejectHandler::discardOldest()));
  const Gate gate;
  Future<void> parent = pool.submit([&] {
    TaskGroup children(pool);
    children.run(nothing);
    gate.pass();
    children.wait();
  });
  ASSERT_TRUE(gate.reachedBy(1));
  EXPECT_EQ(pool.execute(nothing), Admission::discarded);
  gate.open();
  EXPECT_NO_THROW(parent.get());
}

TEST(FollowUpWork, DoesNotGrowTheQueueByOneForEachEviction) {
  ThreadPoolExecutor pool("evicting", sized(1, 4, RejectHandler::discardOldest()));
  const Occupation busy(pool);
  for (int i = 0; i < 100; ++i) pool.submit(nothing).then(pool, [](const Future<void>&) {});
  EXPECT_EQ(pool.stats().queueSize, 4);
}

TEST(FollowUpWork, AddsAThreadBeforeItGoesAboveCapacity) {
  ThreadPoolExecutor pool("growing", {.corePoolSize = 1, .maximumPoolSize = 2, .queueCapacity = 0});
  Future<void> first = pool.submit(nothing);
  pool.awaitIdle();
  const Occupation busy(pool);
  EXPECT_TRUE(first.then(pool, nothing).waitFor(patience));
}

TEST(FollowUpWork, KeepsTheOrderOfAPoolThatPromisesOne) {
  const Journal journal;
  ThreadPoolExecutor pool("ordered", sized(1, 1), {.strictOrder = true});
  TaskGroup group(pool);
  group.run([&] {
    for (const char* line : {"a", "b", "c"}) group.run(journal.task(line));
  });
  group.wait();
  EXPECT_THAT(journal.lines(), ElementsAre("a", "b", "c"));
}

TEST(FollowUpWork, IsAcceptedByASchedulerThatIsFullAndShutDown) {
  ScheduledThreadPoolExecutor pool("timers", {.corePoolSize = 1, .queueCapacity = 1});
  const Gate gate;
  TaskGroup group(pool);
  std::atomic<int> ran = 0;
  Future<void> last = pool.submit([&] {
                            gate.pass();
                            for (int i = 0; i < 3; ++i) group.run([&] { ++ran; });
                            pool.shutdown();
                          })
                          .then(pool, [&] { ++ran; });
  ASSERT_TRUE(gate.reachedBy(1));
  pool.execute(nothing);
  pool.shutdown();
  gate.open();
  last.get();
  group.wait();
  EXPECT_EQ(ran, 4);
}

TEST(FollowUpWork, IsAcceptedByAManualExecutorThatIsShutDown) {
  ManualExecutor executor;
  Future<int> last = executor.submit(nothing).then(executor, [] { return 1; });
  executor.shutdown();
  EXPECT_TRUE(executor.awaitTermination(0s));
  EXPECT_EQ(last.get(), 1);
}

Detached hopOnto(Executor& executor, Journal journal) {
  try {
    co_await executor.schedule();
  } catch (const RejectedExecution& error) {
    journal.add(error.what());
  }
}

TEST(BackPressure, StillMeetsANewSubmissionFromAWorker) {
  const Journal journal;
  ThreadPoolExecutor pool("full", sized(1, 0));
  pool.submit([&] {
        EXPECT_THROW(pool.execute(nothing), RejectedExecution);
        hopOnto(pool, journal);
      })
      .get();
  EXPECT_THAT(journal.lines(), ElementsAre(HasSubstr("saturated")));
}

TEST(BackPressure, StillMeetsAStageWhoseFirstRanInTheCaller) {
  ThreadPoolExecutor pool("full", sized(1, 0, RejectHandler::callerRuns()));
  const Occupation busy(pool);
  EXPECT_TRUE(pool.submit(nothing).then(pool, nothing).isDone());
}

class Hop : public ::testing::Test {
 protected:
  const Journal errors;
  ThreadPoolExecutor target{"target", sized(1, 0, RejectHandler::block()),
                            quiet({.onError = errors.onError()})};
  ThreadPoolExecutor source{"source", sized(1, 0, RejectHandler::block())};
};

TEST_F(Hop, WaitsForRoom) {
  const Occupation busy(target);
  const Gate gate;
  Future<void> second = source.submit(gate.task()).then(target, nothing);
  gate.open();
  EXPECT_TRUE(eventually([&] { return metricsOf(target).blockedSubmitters == 1; }));
  EXPECT_FALSE(second.isDone());
  busy.release();
  EXPECT_NO_THROW(second.get());
}

TEST_F(Hop, ThatIsRefusedAndNotReadReachesTheOnErrorOfThePoolThatRefused) {
  target.setRejectHandler(RejectHandler::abort());
  const Occupation busy(target);
  source.submit(nothing).then(target, nothing).then(source, nothing);
  source.awaitIdle();
  EXPECT_THAT(errors.lines(), ElementsAre(HasSubstr("\"target\" is saturated")));
}

TEST_F(Hop, NeverHoldsUpASchedulersThreadAndHasSomeRoomAboveCapacityInstead) {
  for (const RejectHandler& handler : {RejectHandler::block(), RejectHandler::callerRuns()}) {
    const Journal refusals;
    ThreadPoolExecutor full("full", sized(1, 2, handler), {.onError = refusals.onError()});
    ScheduledThreadPoolExecutor timers("timers", {.corePoolSize = 1});
    std::atomic<int> ran = 0;
    {
      const Occupation busy(full);
      for (int i = 0; i < 2; ++i) full.execute(nothing);
      const Occupation paused(timers);
      for (int i = 0; i < 4; ++i) timers.submit(nothing).then(full, [&] { ++ran; });
      paused.release();
      EXPECT_TRUE(timers.submit(nothing).waitFor(patience));
      EXPECT_EQ(ran, 0);
    }
    full.awaitIdle();
    EXPECT_EQ(ran, 3);
    EXPECT_THAT(refusals.lines(), ElementsAre(HasSubstr("a scheduler's thread does not wait")));
  }
}

TEST_F(Hop, StopsWaitingForRoomWhenItIsCancelledOrItsOwnPoolStops) {
  const Occupation busy(target);
  const auto blockedHop = [&] {
    const Gate gate;
    Future<int> second = source.submit(gate.task()).then(target, [] { return 1; });
    gate.open();
    EXPECT_TRUE(eventually([&] { return metricsOf(target).blockedSubmitters == 1; }));
    return second;
  };
  EXPECT_TRUE(blockedHop().cancel());
  EXPECT_TRUE(source.awaitIdle(patience));
  EXPECT_EQ(target.stats().queueSize, 0);

  Future<int> second = blockedHop();
  source.shutdownNow();
  EXPECT_TRUE(source.awaitTermination(patience));
  busy.release();
  EXPECT_EQ(second.get(), 1);
  EXPECT_THAT(errors.lines(), IsEmpty());
}

TEST_F(Hop, ThatIsWrittenLateOnItsTargetsOwnWorkerIsNotLost) {
  Future<void> first = source.submit(nothing);
  first.wait();
  EXPECT_NO_THROW(target.submit([&] { first.then(target, nothing).get(); }).get());
}

TEST_F(Hop, FromItsTargetsOwnWorkerIsBoundedAllTheSame) {
  InlineExecutor here;
  target
      .submit([&] {
        for (int i = 0; i < 10; ++i) here.submit(nothing).then(target, nothing);
        EXPECT_EQ(target.stats().queueSize, 1);
      })
      .get();
  EXPECT_THAT(errors.lines(), SizeIs(9));
}

TEST_F(Hop, BetweenTwoFullPoolsInBothDirectionsDoesNotDeadlock) {
  const Gate gate;
  Future<void> there = source.submit(gate.task()).then(target, nothing);
  Future<void> back = target.submit(gate.task()).then(source, nothing);
  gate.open();
  EXPECT_TRUE(there.waitFor(patience) && back.waitFor(patience));
  EXPECT_FALSE(there.isCancelled() || back.isCancelled());
}

TEST_F(Hop, BackToAFullPoolWhoseWorkersAllWaitForItDoesNotDeadlock) {
  for (const bool hopIsFirstToWait : {true, false}) {
    const Gate gate;
    Future<int> request = target.submit([&] {
      Future<int> chain = source.submit(gate.task()).then(target, [] { return 5; });
      if (hopIsFirstToWait) {
        gate.open();
        EXPECT_TRUE(eventually([&] { return metricsOf(target).blockedSubmitters == 1; }));
      }
      return chain.get();
    });
    ASSERT_TRUE(gate.reachedBy(1));
    if (!hopIsFirstToWait) gate.open();
    ASSERT_TRUE(request.waitFor(patience));
    EXPECT_EQ(request.get(), 5);
  }
}

TEST_F(Hop, StillWaitsWhenItsTargetIsOnlyHeldUpByAThirdPool) {
  ThreadPoolExecutor slow("slow", sized(1, 0, RejectHandler::block()));
  const Occupation busy(slow);
  const Gate gate;
  target.submit(gate.task()).then(slow, nothing);
  Future<void> second = source.submit(gate.task()).then(target, nothing);
  gate.open();
  EXPECT_TRUE(eventually([&] {
    return metricsOf(slow).blockedSubmitters + metricsOf(target).blockedSubmitters == 2;
  }));
  EXPECT_FALSE(second.waitFor(20ms));
  EXPECT_EQ(target.stats().queueSize, 0);
  busy.release();
  second.get();
  target.awaitIdle();
}

}  // namespace
}  // namespace livepool::test
