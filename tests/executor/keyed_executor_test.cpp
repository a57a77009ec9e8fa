#include <livepool/keyed_executor.h>
#include <livepool/testing.h>

#include <future>
#include <numeric>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

TEST(KeyedExecutor, RunsEachKeyInOrderOneAtATimeAndForgetsIdleKeys) {
  ThreadPoolExecutor pool("keys", sized(4, 8, RejectHandler::block()));
  KeyedExecutor<std::string> keyed(pool, {.capacity = 100});
  std::vector<std::vector<int>> seen(16);
  for (int i = 0; i < 500; ++i) {
    for (std::vector<int>& ofKey : seen) {
      keyed.execute(std::to_string(&ofKey - seen.data()), [&ofKey, i] { ofKey.push_back(i); });
    }
  }
  pool.awaitIdle();
  std::vector<int> expected(500);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_THAT(seen, ::testing::Each(expected));
  EXPECT_EQ(keyed.activeKeys(), 0U);
  EXPECT_EQ(pool.stats().completedTaskCount, 8000);
}

TEST(KeyedExecutor, ABlockedOrFailingKeyHoldsUpNoOther) {
  ThreadPoolExecutor pool("parallel", sized(2));
  KeyedExecutor<int> keyed(pool);
  const Gate gate;
  keyed.execute(1, gate.task());
  Future<void> behind = keyed.submit(1, nothing);
  EXPECT_THROW(keyed.submit(2, boom).get(), std::runtime_error);
  keyed.submit(2, nothing).get();
  EXPECT_FALSE(behind.isDone());
  gate.open();
  behind.get();
}

TEST(KeyedExecutor, IsBoundedAndCancellingMakesRoomAnywhereInTheLine) {
  const Journal journal;
  ThreadPoolExecutor pool("bounded", sized(1));
  KeyedExecutor<int> keyed(pool, {.capacity = 3, .blockWhenFull = false});
  {
    const Occupation busy(pool);
    Future<void> first = keyed.submit(0, journal.task("a"));
    Future<void> second = keyed.submit(0, journal.task("b"));
    keyed.execute(0, journal.task("c"));
    EXPECT_THAT(messageOf<RejectedExecution>([&] { keyed.execute(1, nothing); }),
                HasSubstr("3 unfinished"));
    EXPECT_TRUE(second.cancel() && first.cancel());
    keyed.execute(0, journal.task("d"));
    keyed.execute(0, journal.task("e"));
  }
  pool.awaitIdle();
  EXPECT_THAT(journal.lines(), ElementsAre("c", "d", "e"));
}

TEST(KeyedExecutor, AcceptedTasksOutliveItAndSurviveAFullPoolAndAnOrderlyShutdown) {
  const Journal journal;
  ThreadPoolExecutor pool("closing", sized(1, 0));
  const Gate gate;
  {
    KeyedExecutor<int> keyed(pool);
    keyed.execute(0, gate.task());
    for (const char* line : {"a", "b"}) keyed.execute(0, journal.task(line));
    EXPECT_THROW(keyed.execute(1, nothing), RejectedExecution);
    EXPECT_EQ(keyed.activeKeys(), 1U);
  }
  pool.shutdown();
  gate.open();
  pool.awaitTermination();
  EXPECT_THAT(journal.lines(), ElementsAre("a", "b"));
}

TEST(KeyedExecutor, ShutdownNowResolvesEveryFutureOfALongLine) {
  ThreadPoolExecutor pool("stopped", sized(1));
  KeyedExecutor<int> keyed(pool);
  Future<bool> running = keyed.submit(0, awaitStop);
  Future<void> last;
  for (int i = 0; i < 50'000; ++i) last = keyed.submit(0, [] { ADD_FAILURE(); });
  pool.shutdownNow();
  EXPECT_TRUE(running.get());
  EXPECT_THAT(messageOf<TaskCancelled>([&] { last.get(); }), HasSubstr("shutdown"));
}

TEST(KeyedExecutor, AWaitForALaterTaskOfOnesOwnKeyThrows) {
  ThreadPoolExecutor pool("self", sized(1));
  KeyedExecutor<int> keyed(pool);
  EXPECT_EQ(keyed.submit(0, [&] { return keyed.submit(1, [] { return 5; }).get(); }).get(), 5);
  Future<void> future = keyed.submit(0, [&] { keyed.submit(0, nothing).get(); });
  EXPECT_THAT(messageOf<std::logic_error>([&] { future.get(); }), HasSubstr("own key"));
}

}  // namespace
}  // namespace livepool::test
