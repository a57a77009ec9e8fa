// What a task's run time includes, and what it leaves out.

#include <livepool/keyed_executor.h>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

TEST(RunTime, IncludesACoroutineThatTheTaskResumed) {
  const ManualClock clock;
  ThreadPoolExecutor pool("resuming", sized(1));
  const Gate start;
  const auto request = [&]() -> Detached {
    Future<void> first = pool.submit(start.task());
    co_await first;
    clock.advance(2s);
  };
  request();
  start.open();
  pool.awaitIdle();
  const Histogram runs = metricsOf(pool).runTime;
  EXPECT_EQ(runs.count(), 1);
  EXPECT_EQ(runs.recentMax, 2s);
}

TEST(RunTime, OfAKeyedTaskIsRecordedBeforeItsFutureResolves) {
  ThreadPoolExecutor pool("recording", sized(1));
  KeyedExecutor<std::shared_ptr<void>> keyed(pool);
  const Gate keyDies;
  const Occupation busy(pool);
  Future<void> future = keyed.submit(onDestruction(keyDies.task()), nothing);
  busy.release();
  future.get();
  EXPECT_EQ(metricsOf(pool).runTime.count(), 2);
  keyDies.open();
}

TEST(RunTime, OfANestedRunIsCountedOnce) {
  for (const bool hasHooks : {false, true}) {
    const ManualClock clock;
    PoolOptions options;
    if (hasHooks) options.hooks = {std::make_shared<ExecutorHooks>()};
    ThreadPoolExecutor pool("nesting", sized(1), options);
    const auto child = [&] { pool.submit([&] { clock.advance(4s); }).get(); };
    const Occupation busy(pool);
    pool.execute([&] {
      clock.advance(1s);
      pool.submit(child).get();
    });
    pool.submit(nothing).onComplete(child);
    busy.release();
    pool.awaitIdle();
    EXPECT_DOUBLE_EQ(metricsOf(pool).runTime.sumSeconds, 9);
  }
}

}  // namespace
}  // namespace livepool::test
