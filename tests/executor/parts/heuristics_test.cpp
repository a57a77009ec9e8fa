// The decisions that make a pool fast, as pure functions. What they gain is for the benchmark.

#include "executor/fixtures.h"
#include "pool/batching.h"
#include "pool/blocked_submitters.h"
#include "pool/contention_backoff.h"

namespace livepool::test {
namespace {

using detail::Batching;
using detail::BlockedSubmitters;
using detail::ContentionBackoff;

constexpr os::Nanos tiny = 20;

/// A worker's `ContentionBackoff`, with the pool's count of tasks and a clock.
struct Contest {
  /// Takes every `stride`th task, one each `pace`, until it should back off or `most` are gone.
  bool share(os::Nanos pace, int most, int stride = 2, os::Nanos runTime = tiny) {
    backoff.forgetCollisions();
    for (int taken = 0; taken < most && !backoff.isDue(); ++taken) {
      now = {now.left + stride, now.at + stride * pace,
             now.runTime + static_cast<std::uint64_t>(stride * runTime)};
      backoff.tookTask(runTime, now.left);
    }
    return backoff.isDue();
  }
  /// Backs off while another takes a task each `pace`. Returns whether to go on.
  bool backOff(os::Nanos pace, os::Nanos runTime = tiny) {
    const ContentionBackoff::Progress before = now;
    const std::int64_t tasks = ContentionBackoff::interval / pace;
    now = {now.left + tasks, now.at + ContentionBackoff::interval,
           now.runTime + static_cast<std::uint64_t>(tasks * runTime)};
    return backoff.shouldGoOn(before, now);
  }

  ContentionBackoff backoff;
  ContentionBackoff::Progress now{};
};

TEST(ContentionBackoff, OnlyCollisionsOverTinyTasksMakeAWorkerBackOff) {
  EXPECT_TRUE(Contest().share(tiny, 10));
  EXPECT_FALSE(Contest().share(tiny, 1000, 1));
  EXPECT_FALSE(Contest().share(tiny, 1000, 2, 1000));
}

TEST(ContentionBackoff, ItEndsAsSoonAsTheOtherWorkerBlocks) {
  Contest contest;
  EXPECT_TRUE(contest.backOff(tiny));
  EXPECT_FALSE(contest.backOff(ContentionBackoff::interval + 1));
}

TEST(ContentionBackoff, ManyWorkersOnLongTasksDoNotLookLikeOneOnTinyTasks) {
  constexpr os::Nanos runTime = 3'000;
  constexpr os::Nanos paceOf32Workers = runTime / 32;
  EXPECT_TRUE(Contest().backOff(paceOf32Workers, tiny));
  EXPECT_FALSE(Contest().backOff(paceOf32Workers, runTime));
}

TEST(ContentionBackoff, ATrialOfSharingDecidesBetweenOneWorkerAndTwo) {
  constexpr os::Nanos alone = 250;
  for (const os::Nanos together : {150, 400}) {
    Contest contest;
    ASSERT_FALSE(contest.backOff(alone));
    EXPECT_FALSE(contest.share(together, 1000));
    ASSERT_TRUE(contest.share(together, 100'000));
    EXPECT_EQ(contest.backOff(alone), alone < together);
  }
}

TEST(ContentionBackoff, AnOldTrialIsRepeated) {
  Contest contest;
  ASSERT_FALSE(contest.backOff(400));
  ASSERT_TRUE(contest.share(10'000, 100'000));
  int intervals = 0;
  while (intervals < 10'000 && contest.backOff(400)) ++intervals;
  EXPECT_THAT(intervals, AllOf(::testing::Gt(100), ::testing::Lt(10'000)));
}

/// Of 10,000 times that a worker catches up, how often it waits.
int waitsOf(Batching& batching, std::int64_t batch, bool stillComing, os::Nanos runTime = tiny) {
  int waits = 0;
  for (int i = 0; i < 10'000; ++i) {
    if (!batching.shouldWait(runTime)) continue;
    batching.waited(batch, stillComing);
    ++waits;
  }
  return waits;
}

TEST(Batching, GoesOnOnlyWhileShortTasksKeepPilingUp) {
  Batching batching;
  EXPECT_EQ(waitsOf(batching, 50, true, 10'000), 0);
  EXPECT_LT(waitsOf(batching, 50, false), 50) << "the submitter waits for room or results";
  EXPECT_LT(waitsOf(batching, 1, true), 50) << "another worker takes them as they come";
  EXPECT_GT(waitsOf(batching, 50, true), 9000);
}

TEST(Batching, WaitsLongerForASlowSubmitterWithinABound) {
  Batching batching;
  waitsOf(batching, 10, true);
  EXPECT_EQ(batching.waitTime(), 16'000);
  waitsOf(batching, 1000, true);
  EXPECT_EQ(batching.waitTime(), 4'000);
}

TEST(BlockedSubmitters, TheSpinnerHearsFirstAndThenEachSleeperInTurnOnce) {
  BlockedSubmitters blocked;
  std::array<BlockedSubmitters::Sleeper, 3> line;
  for (BlockedSubmitters::Sleeper& sleeper : line) blocked.add(sleeper);
  blocked.signalAll([](os::Futex&) {});
  for (const std::size_t wokenInVain : {0U, 2U, 1U}) {
    blocked.remove(line.at(wokenInVain));
    blocked.add(line.at(wokenInVain));
  }
  blocked.beginSpin();
  EXPECT_EQ(blocked.count(), 4);
  EXPECT_EQ(blocked.signalOne(), nullptr);
  EXPECT_TRUE(blocked.spinnerIsSignalled());
  blocked.endSpin();
  for (BlockedSubmitters::Sleeper& sleeper : line) {
    EXPECT_EQ(blocked.signalOne(), &sleeper.signal);
    EXPECT_EQ(blocked.signalOne(), nullptr);
    blocked.remove(sleeper);
  }
  EXPECT_EQ(blocked.count(), 0);
}

TEST(BlockedSubmitters, ASpinnerGivesWayOnlyIfAnotherWaits) {
  BlockedSubmitters blocked;
  const auto spinsInARow = [&] {
    int spins = 0;
    while (spins < 1000 && blocked.maySpin()) ++spins;
    return spins;
  };
  EXPECT_EQ(spinsInARow(), 1000);
  BlockedSubmitters::Sleeper sleeper;
  blocked.add(sleeper);
  EXPECT_THAT(spinsInARow(), AllOf(::testing::Gt(0), ::testing::Lt(100)));
  blocked.beginSpin();
  EXPECT_EQ(spinsInARow(), 0);
}

}  // namespace
}  // namespace livepool::test
