#include <livepool/registry.h>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

TEST(Registry, HoldsPoolsWeaklyAndRefusesTwoLiveOnesOfOneName) {
  Registry registry;
  auto first = std::make_unique<ThreadPoolExecutor>("orders");
  ThreadPoolExecutor second("orders");
  registry.add(*first);
  EXPECT_THAT(messageOf<std::invalid_argument>([&] { registry.add(second); }),
              HasSubstr("\"orders\""));
  EXPECT_FALSE(registry.remove(second));
  first.reset();
  EXPECT_EQ(registry.find("orders"), nullptr);
  registry.add(second);
  EXPECT_THAT(registry.pools(), ElementsAre(second.managed()));
  EXPECT_TRUE(registry.remove("orders"));
  EXPECT_THAT(registry.pools(), IsEmpty());
}

TEST(Registry, DrainLetsPoolsHandWorkToEachOther) {
  ThreadPoolExecutor ping("ping", sized(1));
  ThreadPoolExecutor pong("pong", sized(1));
  ScheduledThreadPoolExecutor timers("timers");
  Registry registry;
  for (Pool* pool : std::initializer_list<Pool*>{&ping, &pong, &timers}) registry.add(*pool);
  const Future<void> hourly = timers.scheduleAtFixedRate(nothing, 1h, 1h);
  int hops = 0;
  std::function<void()> hop = [&] {
    if (++hops < 2000) (hops % 2 == 0 ? ping : pong).execute(hop);
  };
  ping.execute(hop);
  EXPECT_THAT(registry.drain(patience), IsEmpty());
  EXPECT_EQ(hops, 2000);
  EXPECT_TRUE(ping.isTerminated() && pong.isTerminated() && timers.isTerminated() &&
              hourly.isCancelled());
}

TEST(Registry, DrainStopsEveryPoolAtTheDeadlineAndSaysWhatStillRan) {
  ThreadPoolExecutor pool("slow", sized(1));
  Registry registry;
  registry.add(pool);
  Future<bool> running = pool.submit(awaitStop, {.name = "export"});
  const Future<void> queued = pool.submit(nothing);
  const std::vector<UnfinishedTask> left = registry.drain(10ms);
  ASSERT_THAT(left, SizeIs(1));
  EXPECT_EQ(left[0].pool + "/" + left[0].task.name, "slow/export");
  EXPECT_TRUE(running.get());
  EXPECT_TRUE(queued.isCancelled());
}

class Drain : public ::testing::Test {
 protected:
  Drain() {
    registry.add(work);
    registry.add(timers);
  }

  const Journal log;
  ThreadPoolExecutor work{"work", sized(1), {.log = log.log()}};
  ScheduledThreadPoolExecutor timers{"timers", {.corePoolSize = 2}, {.log = log.log()}};
  Registry registry;
};

TEST_F(Drain, StopsPeriodicTimersBeforeItWaitsForThePoolsThatTheyFeed) {
  const Gate ticking;
  const Future<void> running = timers.scheduleAtFixedRate(ticking.task(), 0s, 1ms);
  Future<void> pending = timers.scheduleAtFixedRate(nothing, 1h, 1h);
  ASSERT_TRUE(ticking.reachedBy(1));
  pending.onComplete([&] { ticking.open(); });
  work.execute([&] { EXPECT_TRUE(running.waitFor(patience) && pending.isCancelled()); });
  EXPECT_THAT(registry.drain(2 * patience), IsEmpty());
  EXPECT_EQ(timers.stats().completedTaskCount, 1);
  EXPECT_THAT(log.lines(), IsEmpty());
}

TEST_F(Drain, LeavesTheTimersThatRepeatAfterShutdown) {
  ScheduledThreadPoolExecutor lasting("lasting", {}, {}, {.repeatAfterShutdown = true});
  registry.add(lasting);
  const Gate known;
  Future<void> ticks;
  std::atomic<bool> outlivedShutdown = false;
  ticks = lasting.scheduleAtFixedRate(
      [&] {
        known.pass();
        if (lasting.isShutdown()) outlivedShutdown = ticks.cancel();
      },
      0s, 1ms);
  known.open();
  EXPECT_THAT(registry.drain(patience), IsEmpty());
  EXPECT_TRUE(outlivedShutdown);
}

TEST_F(Drain, WaitsForTimersThatFallDueInTimeAndLogsTheOthers) {
  Future<int> retried = timers.schedule(nothing, 50ms).then(work, [] { return 200; });
  Future<bool> fallback = timers.schedule(nothing, 1h).then(work, [](const Future<void>& dropped) {
    return dropped.isCancelled();
  });
  EXPECT_THAT(registry.drain(patience), IsEmpty());
  EXPECT_EQ(retried.get(), 200);
  EXPECT_TRUE(fallback.get());
  EXPECT_THAT(log.lines(),
              ElementsAre(AllOf(HasSubstr("pool timers: dropped 1 task at"), HasSubstr("1 from "),
                                HasSubstr("registry_test.cpp:"))));
}

TEST_F(Drain, StopsEachPoolThoughCodeBlocksForATaskThatAnotherDropped) {
  const Gate stopped;
  work.execute([stopped](const std::stop_token& token) {
    EXPECT_TRUE(awaitStop(token));
    stopped.open();
  });
  const Occupation busy(timers, 2);
  timers.execute([held = onDestruction(stopped.task())] { ADD_FAILURE(); });
  EXPECT_THAT(registry.drain(1ms), SizeIs(3));
}

TEST_F(Drain, LogsTheQueueThatItDropsAtTheDeadline) {
  work.execute(awaitStop);
  for (int i = 0; i < 3; ++i) work.execute([] { ADD_FAILURE(); });
  EXPECT_THAT(registry.drain(1ms), SizeIs(1));
  EXPECT_THAT(log.lines(),
              ElementsAre(AllOf(HasSubstr("pool work: dropped 3 tasks at the deadline"),
                                HasSubstr("3 from "))));
}

}  // namespace
}  // namespace livepool::test
