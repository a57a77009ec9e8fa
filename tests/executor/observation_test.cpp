#include <sys/resource.h>
#include <unistd.h>

#include <numeric>

#include "base/scope_exit.h"
#include "base/thread.h"
#include "executor/fixtures.h"
#include "pool/recorder.h"

namespace livepool::test {
namespace {

TEST(Histograms, BoundsAreInclusiveAndTheMaximumAgesOut) {
  constexpr os::Nanos minute = 60'000'000'000;
  detail::Recorder recorder;
  const auto observe = [&](os::Nanos value, os::Nanos now) {
    recorder.observeRunTime(std::chrono::nanoseconds(value), now);
  };
  for (const os::Nanos value : {0L, 1000L, 1001L, 10'000L, 5L, 5 * minute, 5 * minute + 1})
    observe(value, minute);
  observe(7, 3 * minute);
  detail::Recorder heir;
  heir.absorb(recorder);
  const auto runTimeAt = [&](os::Nanos now) {
    PoolMetrics metrics;
    heir.addTo(metrics, now);
    return metrics.runTime;
  };
  const Histogram soon = runTimeAt(3 * minute);
  const Histogram later = runTimeAt(5 * minute);
  EXPECT_THAT((std::vector{soon.buckets[0], soon.buckets[1], soon.buckets[20], soon.buckets[21]}),
              ElementsAre(4, 2, 1, 1));
  EXPECT_EQ(soon.count(), 8);
  EXPECT_NEAR(soon.sumSeconds, 600.000012014, 1e-9);
  EXPECT_EQ(soon.recentMax.count(), 5 * minute + 1);
  EXPECT_EQ(later.recentMax.count(), 7);
}

TEST(Histograms, SumsOfCenturiesDoNotOverflow) {
  constexpr std::chrono::years century(100);
  detail::Recorder worker;
  worker.observeRunTime(century, 0);
  for (int i = 0; i < 10; ++i) worker.observeQueueWait(century, 0);
  detail::Recorder departed;
  for (int i = 0; i < 10; ++i) departed.absorb(worker);
  PoolMetrics metrics;
  departed.addTo(metrics, 0);
  const double seconds = std::chrono::duration<double>(century).count();
  EXPECT_DOUBLE_EQ(metrics.runTime.sumSeconds, 10 * seconds);
  EXPECT_DOUBLE_EQ(metrics.queueWait.sumSeconds, 100 * seconds);
}

TEST(Histograms, ASumStaysTheSameWhenItsWorkersLeave) {
  const ManualClock clock;
  ThreadPoolExecutor pool("sums", sized(2));
  const std::array<Gate, 2> gates;
  for (const Gate& gate : gates) {
    pool.execute(gate.task());
    ASSERT_TRUE(gate.reachedBy(1));
  }
  // As doubles, 4.4 + 4.7 is more than 9.1.
  clock.advance(4400ms);
  gates[0].open();
  ASSERT_TRUE(eventually([&] { return pool.stats().completedTaskCount == 1; }));
  clock.advance(300ms);
  gates[1].open();
  pool.awaitIdle();
  EXPECT_EQ(pool.managed()->metrics().runTime.sumSeconds, 9.1);
  pool.shutdown();
  pool.awaitTermination();
  EXPECT_EQ(pool.managed()->metrics().runTime.sumSeconds, 9.1);
}

TEST(Histograms, ASlowDestructorOrContinuationIsChargedToItsOwnTask) {
  const ManualClock clock;
  const auto slow = [&] { clock.advance(260ms); };
  ThreadPoolExecutor pool("fair", sized(1));
  {
    const Occupation busy(pool);
    pool.submit(nothing).onComplete(slow);
    pool.execute(nothing);
    pool.execute([capture = onDestruction(slow)] {});
    pool.execute(nothing);
  }
  pool.awaitIdle();
  const Histogram runs = metricsOf(pool).runTime;
  EXPECT_EQ(std::accumulate(runs.buckets.begin() + 13, runs.buckets.end(), 0L), 2);  // above 250 ms
  EXPECT_DOUBLE_EQ(runs.sumSeconds, 0.52);
}

TEST(Histograms, TheRealTaskClockKeepsPaceWithTheSteadyClock) {
  const auto secondsIn = [](const auto& action) {
    const os::Nanos start = os::steadyNanos();
    action();
    return static_cast<double>(os::steadyNanos() - start) / 1e9;
  };
  ThreadPoolExecutor pool("paced", sized(1));
  double inside = 0;
  const double outside =
      secondsIn([&] { pool.submit([&] { inside = secondsIn([] { burnCpu(20ms); }); }).get(); });
  // A delay only widens the bounds. The 1% is for the error in the clock's measured rate.
  const double measured = metricsOf(pool).runTime.sumSeconds;
  EXPECT_GE(measured, 0.99 * inside);
  EXPECT_LE(measured, 1.01 * outside);
}

TEST(Tasks, ListsRunningOnesWithTheirThreadAndCountsQueuedOnesBySite) {
  ThreadPoolExecutor pool("listed", sized(1, unbounded));
  const Gate gate;
  std::atomic<int> thread = 0;
  const TaskOptions longName{std::string(254, 'x') + "é and more"};
  const auto line = std::source_location::current().line();
  pool.execute([&] { thread = gettid(), gate.pass(); }, longName);
  for (int i = 0; i < 2000; ++i) pool.execute(nothing, {.priority = static_cast<Priority>(i % 3)});
  for (int i = 0; i < 10; ++i) pool.submit(nothing).cancel();
  pool.execute(nothing, {.name = "last"});
  ASSERT_TRUE(gate.reachedBy(1));
  const TaskListing listing = pool.managed()->tasks();
  const PoolMetrics metrics = metricsOf(pool);
  gate.open();
  ASSERT_THAT(listing.running, SizeIs(1));
  EXPECT_EQ(listing.running[0].threadId, thread);
  EXPECT_EQ(listing.running[0].name, std::string(254, 'x'));
  EXPECT_EQ(listing.running[0].site.line(), line + 1);
  EXPECT_GE(metrics.longestRunningAge, listing.running[0].age);
  ASSERT_THAT(listing.queued, SizeIs(2));
  EXPECT_EQ(listing.queued[0].count, 2000);
  EXPECT_EQ(listing.queued[0].site.line(), line + 2);
  EXPECT_EQ(listing.queued[1].count, 1);
  EXPECT_GE(metrics.oldestQueuedAge, listing.queued[0].oldestAge);
  pool.awaitIdle();
}

TEST(ThreadTime, SplitsUnfinishedTasksAndSurvivesTheThreadsExit) {
  const auto total = [](const ThreadTime& time) {
    return time.cpuSeconds + time.runqueueSeconds + time.blockedSeconds;
  };
  const ManualClock clock;
  ThreadPoolExecutor pool("split", {.corePoolSize = 0, .keepAlive = 0s});
  const Gate gate;
  Future<std::chrono::nanoseconds> cpuAtEnd = pool.submit([&] {
    burnCpu(50ms);
    gate.pass();
    return cpuTimeOfThisThread();
  });
  ASSERT_TRUE(gate.reachedBy(1));
  clock.advance(1000s);
  const ThreadTime during = metricsOf(pool).threadTime;
  clock.advance(500s);
  gate.open();
  EXPECT_GE(during.cpuSeconds, 0.05);
  EXPECT_LE(during.cpuSeconds, std::chrono::duration<double>(cpuAtEnd.get()).count());
  EXPECT_GT(during.blockedSeconds, 900);
  EXPECT_DOUBLE_EQ(total(during), 1000);

  ASSERT_TRUE(sizeBecomes(pool, 0));
  const PoolMetrics after = metricsOf(pool);
  EXPECT_GT(after.threadTime.blockedSeconds, during.blockedSeconds);
  EXPECT_DOUBLE_EQ(total(after.threadTime), 1500);
  EXPECT_DOUBLE_EQ(after.runTime.sumSeconds, 1500);
}

TEST(ThreadTime, ThreadsThatShareOneCpuWaitForIt) {
  ThreadPoolExecutor pool("crowded", sized(4), {.threadFactory = {.cpus = {sched_getcpu()}}});
  pool.invokeAll(std::vector(4, [] { burnCpu(50ms); }));
  const ThreadTime time = metricsOf(pool).threadTime;
  EXPECT_GT(time.runqueueSeconds, time.cpuSeconds);
  EXPECT_LT(time.blockedSeconds, time.runqueueSeconds / 2);
  EXPECT_EQ(time.unsplitSeconds, 0);
}

TEST(ThreadTime, WithoutSchedstatTheTimeOffACpuIsUnsplit) {
  const ManualClock clock;
  ThreadPoolExecutor pool("sandboxed", sized(1));
  const Occupation busy(pool);
  // With no descriptor to be had, the file cannot be opened.
  rlimit descriptors{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &descriptors), 0);
  const detail::ScopeExit restore([&] { setrlimit(RLIMIT_NOFILE, &descriptors); });
  const rlimit none{.rlim_cur = 0, .rlim_max = descriptors.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
  for (int sample = 1; sample <= 3; ++sample) {
    clock.advance(1000s);
    const ThreadTime time = metricsOf(pool).threadTime;
    EXPECT_GT(time.unsplitSeconds, 900 * sample);
    EXPECT_EQ(time.unsplitSeconds, time.blockedSeconds);
  }
}

TEST(ThreadTime, ASchedstatOfZerosSaysNothing) {
  EXPECT_EQ(os::waitInSchedstat("5000 700 3\n"), 700);
  EXPECT_EQ(os::waitInSchedstat("0 0 1\n"), 0);
  EXPECT_EQ(os::waitInSchedstat("0 0 0\n"), std::nullopt);
  EXPECT_EQ(os::waitInSchedstat(""), std::nullopt);
}

}  // namespace
}  // namespace livepool::test
