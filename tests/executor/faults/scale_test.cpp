#include <livepool/keyed_executor.h>
#include <livepool/registry.h>
#include <livepool/task_group.h>

#include <deque>
#include <fstream>
#include <latch>

#include "executor/faults/heap.h"
#include "executor/fixtures.h"

namespace livepool::test {
namespace {

#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
constexpr int divisor = 20;  // a sanitizer multiplies the cost of every thread and byte
#else
constexpr int divisor = 1;
#endif
constexpr int million = 1'000'000 / divisor;
constexpr std::int64_t kib = 1024;

/// The heap's growth since its construction.
class Footprint {
 public:
  std::int64_t bytes() const { return heap::bytesInUse() - before_; }

 private:
  std::int64_t before_ = heap::bytesInUse();
};

TEST(Scale, TenMillionQueuedTasksTake33BytesEachAndGiveThemBack) {
  std::int64_t ran = 0;
  ThreadPoolExecutor pool("deep", sized(1, unbounded));
  const Occupation busy(pool);
  const Footprint footprint;
  for (int i = 0; i < 10 * million; ++i) pool.execute([&ran] { ++ran; });
  EXPECT_LE(footprint.bytes(), std::int64_t{33} * 10 * million);
  EXPECT_EQ(pool.managed()->tasks().queued.at(0).count, 10 * million);
  busy.release();
  pool.awaitIdle();
  EXPECT_EQ(ran, 10 * million);
  EXPECT_LE(footprint.bytes(), 96 * kib);
}

TEST(Scale, ALongTaskKeepsOnlyItsOwnChunk) {
  ThreadPoolExecutor pool("pinned", sized(2));
  pool.prestartAllCoreThreads();
  const Occupation busy(pool);
  const Footprint footprint;
  TaskGroup group(pool);
  for (int i = 0; i < million; ++i) group.run([] {});
  EXPECT_LE(footprint.bytes(), 512 * kib);
  group.wait();
}

TEST(Scale, AMillionCancellationsAgainstStuckWorkersKeepMemoryFlat) {
  ThreadPoolExecutor pool("stuck", sized(2));
  ScheduledThreadPoolExecutor timers("timers", {.corePoolSize = 1});
  const Occupation busy(pool, 2);
  pool.execute(nothing);  // a live task at the head, which the dead ones cannot pass
  const Footprint footprint;
  for (int i = 0; i < million; ++i)
    ASSERT_TRUE(pool.submit(nothing).cancel() && timers.schedule(nothing, 1h).cancel());
  EXPECT_LE(footprint.bytes(), 96 * kib);
  EXPECT_EQ(pool.stats().queueSize + timers.stats().queueSize + timers.stats().completedTaskCount,
            1);
}

TEST(Scale, AMillionPendingTimersGiveTheirMemoryBack) {
  ScheduledThreadPoolExecutor timers("timers", {.corePoolSize = 1});
  const Footprint footprint;
  std::vector<Future<void>> futures(million);
  std::int64_t scatter = 0;
  for (Future<void>& future : futures)
    future = timers.schedule(nothing, 1h + (scatter += 7919) % 100'000 * 1ms);
  EXPECT_LE(footprint.bytes(), std::int64_t{300} * million);
  EXPECT_EQ(timers.managed()->tasks().queued.at(0).count, million);
  futures = std::vector<Future<void>>();
  timers.shutdown();
  EXPECT_EQ(timers.stats().droppedTaskCount, million);
  EXPECT_LE(footprint.bytes(), 32 * kib);
}

TEST(Scale, APlainLoopOfAMillionRunsInOrderInFlatMemory) {
  int next = 0;
  const auto pool = executors::newSingleThreadExecutor("loop");
  const Footprint footprint;
  std::int64_t peak = 0;
  for (int i = 0; i < million; ++i) {
    pool->execute([&next, i] { next += next == i ? 1 : 0; });
    peak = std::max(peak, footprint.bytes());
  }
  pool->awaitIdle();
  EXPECT_EQ(next, million);
  EXPECT_LE(peak, 3 * kib * kib);
}

TEST(Scale, IdleKeysKeepNoMemory) {
  ThreadPoolExecutor pool("keys", sized(2, unbounded));
  KeyedExecutor<int> keyed(pool);
  const Footprint footprint;
  for (int key = 0; key < million / 5; ++key) keyed.execute(key, nothing);
  pool.awaitIdle();
  EXPECT_LE(footprint.bytes(), 128 * kib);
}

TEST(Scale, AThousandPoolsWorkDrainAndLeaveNothing) {
  ThreadPoolExecutor("statics").config();
  const Footprint footprint;
  {
    constexpr int count = 1000 / divisor;
    std::deque<ThreadPoolExecutor> pools;
    Registry registry;
    for (int i = 0; i < count; ++i)
      registry.add(pools.emplace_back("pool-" + std::to_string(i), sized(1)));
    for (ThreadPoolExecutor& pool : pools) pool.invokeAll(std::array{&nothing, &nothing});
    EXPECT_LE(footprint.bytes(), count * (32 * kib));
    EXPECT_THAT(registry.drain(patience), IsEmpty());
  }
  EXPECT_LE(footprint.bytes(), kib);
}

TEST(Scale, TwoThousandThreadsComeAndGo) {
  constexpr int threads = 2000 / divisor;
  std::latch together(threads);
  const auto pool = executors::newCachedThreadPool("wide", quiet());
  const Footprint footprint;
  for (int i = 0; i < threads; ++i) pool->execute([&] { together.arrive_and_wait(); });
  pool->awaitIdle();
  EXPECT_LE(footprint.bytes(), threads * (2 * kib));
  EXPECT_EQ(pool->stats().largestPoolSize, threads);
  pool->setKeepAlive(0s);
  EXPECT_TRUE(sizeBecomes(*pool, 0));
  EXPECT_TRUE(eventually([&] { return footprint.bytes() <= 16 * kib; }));
  EXPECT_EQ(metricsOf(*pool).runTime.count(), threads);
}

TEST(Scale, AHundredThousandThreadStartsLeaveNoStacksBehind) {
  const auto mappings = [] {
    std::ifstream maps("/proc/self/maps");
    return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
  };
  constexpr int starts = 100'000 / divisor;
  ThreadPoolExecutor pool("churn",
                          {.corePoolSize = 8, .keepAlive = 1ns, .allowCoreThreadTimeOut = true});
  const auto before = mappings();
  const Footprint footprint;
  for (int started = 0; started < starts;) {
    started += pool.prestartAllCoreThreads();
    std::this_thread::yield();
  }
  EXPECT_GE(metricsOf(pool).threadsStarted, starts);
  EXPECT_TRUE(eventually([&] { return footprint.bytes() <= 16 * kib; }));
  EXPECT_TRUE(eventually([&] { return mappings() < before + starts / 5; }));
}

}  // namespace
}  // namespace livepool::test
