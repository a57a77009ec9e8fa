#include "executor/fixtures.h"

namespace livepool::test {
namespace {

using os::TaskClock;

/// A steady clock that moves only by `advance`, and a counter that follows it but for its jumps.
class TaskClockWithCounter : public ::testing::Test {
 protected:
  TaskClockWithCounter() { steady = skew = pauseAfterSteadyReading = steadyReadings = 0; }

  static void advance(std::chrono::nanoseconds by) { steady += by.count(); }
  static void jump(std::chrono::nanoseconds by) { skew += by.count(); }

  static inline std::atomic<os::Nanos> steady;
  static inline std::atomic<os::Nanos> skew;
  static inline std::atomic<os::Nanos> pauseAfterSteadyReading;
  static inline std::atomic<std::int64_t> steadyReadings;

 private:
  static os::Nanos readSteady() noexcept {
    ++steadyReadings;
    return steady.fetch_add(pauseAfterSteadyReading.exchange(0));
  }
  static TaskClock::Count readCounter() noexcept {
    return static_cast<TaskClock::Count>(steady + skew);
  }

  TaskClock::Injection injection_{{.steady = readSteady, .counter = readCounter}};
};

TEST_F(TaskClockWithCounter, AJumpExpiresNothingStopsNothingAndAddsToNoFigure) {
  advance(2h);
  for (const std::chrono::nanoseconds by :
       std::initializer_list<std::chrono::nanoseconds>{1h, -1h, 2ms, -2ms, 24h * 365, -24h * 730}) {
    SCOPED_TRACE(by.count());
    const Gate gate;
    ThreadPoolExecutor pool("resumed", sized(1), quiet());
    Future<bool> wasStopped = pool.submit([&](const std::stop_token& token) {
      gate.pass();
      return token.stop_requested();
    });
    ASSERT_TRUE(gate.reachedBy(1));
    Future<void> stale = pool.submit(nothing);
    advance(50s);
    Future<void> before = pool.submit(nothing);
    jump(by);
    Future<void> after = pool.submit(nothing);
    advance(20s);

    const PoolMetrics during = metricsOf(pool);
    EXPECT_EQ(during.longestRunningAge, 70s);
    EXPECT_EQ(during.oldestQueuedAge, 70s);
    // The round that expires this task has looked at `runTimeout` too.
    pool.reconfigure({.queueTimeout = 60s, .runTimeout = 80s});
    EXPECT_TRUE(stale.waitFor(patience));
    gate.open();
    EXPECT_FALSE(wasStopped.get());
    EXPECT_THROW(stale.get(), TaskCancelled);
    EXPECT_NO_THROW(before.get());
    EXPECT_NO_THROW(after.get());

    const PoolMetrics metrics = metricsOf(pool);
    EXPECT_EQ(metrics.runTimeouts, 0);
    EXPECT_DOUBLE_EQ(metrics.runTime.sumSeconds, 70);
    EXPECT_DOUBLE_EQ(metrics.queueWait.sumSeconds, 40);
  }
}

TEST_F(TaskClockWithCounter, ReadsTheSteadyClockOnceAMillisecondAndOnceForAJump) {
  const TaskClock clock = TaskClock::forNewPool();
  for (int step = 0; step < 100; ++step) {
    if (step == 55) jump(-1h);
    EXPECT_EQ(clock.now(), steady);
    advance(100us);
  }
  EXPECT_EQ(steadyReadings, 11);
}

TEST_F(TaskClockWithCounter, AThreadThatIsHeldUpInARebaseDoesNotSetTheClockBack) {
  const TaskClock clock = TaskClock::forNewPool();
  pauseAfterSteadyReading = std::chrono::nanoseconds(1s).count();
  EXPECT_EQ(clock.now(), 0);
  EXPECT_EQ(clock.now(), steady);
}

TEST(TaskClock, TheRealOneStaysWithinAMillisecondOfTheSteadyClock) {
  constexpr os::Nanos millisecond = 1'000'000;
  const TaskClock clock = TaskClock::forNewPool();
  for (int reading = 0; reading < 100'000; ++reading) {
    const os::Nanos before = os::steadyNanos();
    const os::Nanos time = clock.now();
    ASSERT_GE(time, before - millisecond);
    ASSERT_LE(time, os::steadyNanos() + millisecond);
  }
}

}  // namespace
}  // namespace livepool::test
