// The decisions that make a pool fast, as pure functions. What they gain is for the benchmark.

#include "executor/fixtures.h"
#include "pool/batching.h"
#include "pool/blocked_submitters.h"
#include "pool/rivalry.h"

namespace livepool::test {
namespace {

using detail::Batching;
using detail::BlockedSubmitters;
using detail::Rivalry;

constexpr os::Nanos tiny = 20;

/// A worker's `Rivalry`, with the pool's count of tasks and a clock.
struct Contest {
  /// Takes every `stride`th task, one each `pace`, until it should stand aside or `most` are gone.
  bool share(os::Nanos pace, int most, int stride = 2, os::Nanos runTime = tiny) {
    rivalry.forgetCollisions();
    for (int taken = 0; taken < most && !rivalry.shouldStandAside(); ++taken) {
      now = {now.left + stride, now.at + stride * pace};
      rivalry.tookTask(runTime, now.left);
    }
    return rivalry.shouldStandAside();
  }
  /// Naps while another takes a task each `pace`. Returns whether to nap again.
  bool nap(os::Nanos pace) {
    const Rivalry::Progress before = now;
    now = {now.left + Rivalry::napTime / pace, now.at + Rivalry::napTime};
    return rivalry.shouldNapAgain(before, now);
  }

  Rivalry rivalry;
  Rivalry::Progress now{};
};

TEST(Rivalry, OnlyCollisionsOverTinyTasksMakeAWorkerStandAside) {
  EXPECT_TRUE(Contest().share(tiny, 10));
  EXPECT_FALSE(Contest().share(tiny, 1000, 1));
  EXPECT_FALSE(Contest().share(tiny, 1000, 2, 1000));
}

TEST(Rivalry, ANapEndsAsSoonAsTheOtherWorkerBlocks) {
  Contest contest;
  EXPECT_TRUE(contest.nap(tiny));
  EXPECT_FALSE(contest.nap(Rivalry::napTime + 1));
}

TEST(Rivalry, ATrialOfSharingDecidesBetweenOneWorkerAndTwo) {
  constexpr os::Nanos alone = 250;
  for (const os::Nanos together : {150, 400}) {
    Contest contest;
    ASSERT_FALSE(contest.nap(alone));
    EXPECT_FALSE(contest.share(together, 1000));
    ASSERT_TRUE(contest.share(together, 100'000));
    EXPECT_EQ(contest.nap(alone), alone < together);
  }
}

TEST(Rivalry, AnOldTrialIsRepeated) {
  Contest contest;
  ASSERT_FALSE(contest.nap(400));
  ASSERT_TRUE(contest.share(10'000, 100'000));
  int naps = 0;
  while (naps < 10'000 && contest.nap(400)) ++naps;
  EXPECT_THAT(naps, AllOf(::testing::Gt(100), ::testing::Lt(10'000)));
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

TEST(BlockedSubmitters, ATurnAtSpinningEndsOnlyIfAnotherWaits) {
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
