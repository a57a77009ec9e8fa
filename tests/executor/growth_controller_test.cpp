#include <random>

#include "control/adaptive_growth.h"
#include "control/growth_controller.h"
#include "executor/fixtures.h"

namespace livepool::test {
namespace {

/// A kind of work, and what a number of threads makes of it on eight CPUs.
struct Work {
  double cpuSeconds;
  double blockedSeconds;
  /// How many callers the downstream serves at once.
  double slots = 1e9;

  double throughput(int threads) const {
    return std::min(
        {threads / (cpuSeconds + blockedSeconds), 8 / cpuSeconds, slots / blockedSeconds});
  }
};

/// Feeds the controller 200 ms ticks of an endless backlog, with 2% of noise.
class Simulation {
 public:
  void run(const Work& work, double seconds, int waiting = 100) {
    for (int tick = 0; tick < seconds * 5; ++tick) {
      const double busy = waiting > 0 ? size : std::min(size, 2);
      const double done = 0.2 * work.throughput(static_cast<int>(busy)) * noise_(random_);
      const double cpu = done * work.cpuSeconds;
      const double blocked = work.throughput(size) * work.cpuSeconds < 7.99
                                 ? 0.2 * busy - cpu
                                 : done * work.blockedSeconds;
      totals_.seconds += 0.2;
      totals_.completions += done;
      totals_.time.cpuSeconds += cpu;
      totals_.time.blockedSeconds += blocked;
      totals_.time.runqueueSeconds += std::max(0.0, 0.2 * busy - cpu - blocked);
      if (!hasSchedstat) {
        totals_.time.blockedSeconds += std::exchange(totals_.time.runqueueSeconds, 0);
        totals_.time.unsplitSeconds = totals_.time.blockedSeconds;
      }
      const int next = controller_.step({totals_, waiting, size, 1, 256, 8}).size;
      EXPECT_TRUE(next >= 1 && next <= std::min(256, size + std::max(1, size / 2 + 1)))
          << size << " to " << next;
      sizes.push_back(size = next);
    }
  }

  /// Over the last two seconds: 90% of the best throughput, on at most twice the threads needed,
  /// plus two.
  void expectSettledOn(const Work& work) const {
    int needed = 1;
    while (work.throughput(needed) < 0.9 * work.throughput(256)) ++needed;
    double throughput = 0;
    double threads = 0;
    for (auto recent = sizes.end() - 10; recent != sizes.end(); ++recent) {
      throughput += work.throughput(*recent) / 10;
      threads += *recent / 10.0;
    }
    EXPECT_GE(throughput, 0.9 * work.throughput(256)) << ::testing::PrintToString(sizes);
    EXPECT_LE(threads, 2 * needed + 2) << ::testing::PrintToString(sizes);
  }

  bool hasSchedstat = true;
  int size = 1;
  std::vector<int> sizes;

 private:
  detail::GrowthController controller_;
  detail::WorkTotals totals_;
  std::mt19937 random_{1};
  std::uniform_real_distribution<double> noise_{0.98, 1.02};
};

const std::vector<Work> kindsOfWork{{1e-3, 1e-9},    {1e-6, 1e-2},    {1e-3, 9e-3},
                                    {1e-6, 1e-3, 1}, {1e-6, 2e-3, 8}, {1e-5, 5e-3, 50}};

TEST(GrowthController, SettlesWithinTenSecondsOnEachKindOfWorkAndStaysThere) {
  for (const Work& work : kindsOfWork) {
    Simulation simulation;
    for (const int seconds : {10, 600}) {
      simulation.run(work, seconds);
      simulation.expectSettledOn(work);
    }
  }
}

TEST(GrowthController, FollowsAChangeFromAnyKindOfWorkToAnyOther) {
  for (const Work& first : kindsOfWork) {
    for (const Work& second : kindsOfWork) {
      Simulation simulation;
      simulation.run(first, 20);
      simulation.run(second, 10);
      simulation.expectSettledOn(second);
    }
  }
}

TEST(GrowthController, WithoutSchedstatStillSettlesOnEachKindOfWork) {
  for (const Work& work : kindsOfWork) {
    Simulation simulation;
    simulation.hasSchedstat = false;
    for (const int seconds : {10, 600}) {
      simulation.run(work, seconds);
      simulation.expectSettledOn(work);
    }
  }
}

/// The size after each tick of a minute, for tasks that only compute. They share eight CPUs evenly
/// with `rivals` other threads, on a kernel with no schedstat.
std::vector<int> sizesForComputing(int rivals, double tasksPerCpuSecond) {
  detail::GrowthController controller;
  detail::WorkTotals totals;
  std::vector<int> sizes{1};
  for (int tick = 0; tick < 300; ++tick) {
    const int size = sizes.back();
    const double cpu = 0.2 * size * std::min(1.0, 8.0 / (size + rivals));
    totals.seconds += 0.2;
    totals.completions += cpu * tasksPerCpuSecond;
    totals.time.cpuSeconds += cpu;
    totals.time.unsplitSeconds = totals.time.blockedSeconds += 0.2 * size - cpu;
    sizes.push_back(controller.step({totals, 100, size, 1, 256, 8}).size);
  }
  return sizes;
}

TEST(GrowthController, WithoutSchedstatWaitingForACpuDoesNotGrowAPool) {
  for (const int rivals : {0, 8, 16}) {
    // It keeps no more than one thread above the CPUs, and from there may try half as many again.
    EXPECT_THAT(sizesForComputing(rivals, 1000), ::testing::Each(::testing::Le(13))) << rivals;
    EXPECT_EQ(sizesForComputing(rivals, 0).back(), 9) << rivals;
  }
}

TEST(GrowthController, ShrinksSlowlyOnceTheBacklogIsGone) {
  Simulation simulation;
  simulation.run(kindsOfWork[1], 10);
  simulation.run(kindsOfWork[1], 2, 0);
  EXPECT_GT(simulation.size, 128);
  simulation.run(kindsOfWork[1], 20, 0);
  EXPECT_LE(simulation.size, 5);
}

TEST(GrowthController, AddsOneThreadATickInATotalStall) {
  Simulation simulation;
  simulation.run({1e-6, 1, 0}, 1);
  EXPECT_THAT(simulation.sizes, ElementsAre(1, 2, 3, 4, 5));
}

/// Beside 900 held tasks, what each tick finds.
struct KeyedLoad {
  int keys = 1;
  int refusals = 0;
  int blockedSubmitters = 0;
  int queueCapacity = 1024;
  /// Whether every other tick catches a key's next task ready while the last still runs.
  bool seesHandovers = false;
};

/// The largest size in ten seconds of 1 ms tasks that block, from one thread.
int largestSizeUnder(const KeyedLoad& load) {
  detail::AdaptiveGrowth growth;
  PoolMetrics metrics{.stats = {.heldCount = 900}, .blockedSubmitters = load.blockedSubmitters};
  metrics.config.config.corePoolSize = 1;
  metrics.config.config.maximumPoolSize = 64;
  metrics.config.config.queueCapacity = load.queueCapacity;
  int size = 1;
  int largest = 1;
  for (int tick = 1; tick <= 50; ++tick) {
    const int busy = std::min(size, load.keys);
    const int ready = std::min(load.keys - busy, load.queueCapacity);
    metrics.stats.queueSize = 900 + ready + (load.seesHandovers ? tick % 2 : 0);
    metrics.stats.rejectedTaskCount += load.refusals;
    metrics.runTime.buckets[0] += std::int64_t{200} * busy;
    metrics.threadTime.blockedSeconds += 0.2 * busy;
    size = growth.step(metrics, size, std::chrono::nanoseconds(tick * 200ms).count());
    largest = std::max(largest, size);
  }
  return largest;
}

TEST(GrowthController, AddsNoThreadForAHotKey) {
  EXPECT_EQ(largestSizeUnder({}), 1);
  EXPECT_EQ(largestSizeUnder({.refusals = 100}), 1);
  EXPECT_EQ(largestSizeUnder({.blockedSubmitters = 3}), 1);
  EXPECT_EQ(largestSizeUnder({.refusals = 100, .seesHandovers = true}), 1);
}

TEST(GrowthController, AddsThreadsForManyKeys) {
  EXPECT_GE(largestSizeUnder({.keys = 20}), 20);
  EXPECT_GE(largestSizeUnder({.keys = 20, .refusals = 100, .queueCapacity = 0}), 20);
  EXPECT_GE(largestSizeUnder({.keys = 20, .blockedSubmitters = 3, .queueCapacity = 0}), 20);
}

}  // namespace
}  // namespace livepool::test
