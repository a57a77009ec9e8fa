#include <livepool/keyed_executor.h>
#include <livepool/registry.h>
#include <livepool/task_group.h>

#include "executor/faults/heap.h"
#include "executor/fixtures.h"

namespace livepool::test {
namespace {

/// Submits in every way, and notes what it was promised.
struct Probe {
  /// A task that counts its runs and its life, with `Bytes` more of captures.
  template <std::size_t Bytes = 1>
  auto task() {
    return [runs = &runs.at(next++), life = life, cargo = std::array<char, Bytes>{}] {
      *runs += 1 + cargo[0];
    };
  }

  /// An attempt that throws promises that its task never runs; one that returns, that it does.
  template <class Attempt>
  void attempt(Attempt action) {
    const std::size_t first = next;
    const bool threw = !succeeds(action);
    for (std::size_t i = first; i < next; ++i) forbidden.at(i) = threw;
  }
  template <class Action>
  static bool succeeds(Action action) {
    try {
      action();
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }
  void keep(Future<void> future) { futures.at(kept++) = std::move(future); }

  std::array<std::atomic<int>, 32> runs{};
  std::array<bool, 32> forbidden{};
  std::array<Future<void>, 32> futures;
  std::size_t next = 0;
  std::size_t kept = 0;
  std::shared_ptr<int> life = std::make_shared<int>();
  bool balanced = true;
};

void usePlainPool(Probe& probe, const Gate& gate, const PoolOptions& options) {
  ThreadPoolExecutor pool(
      "a-pool-with-a-long-name",
      {.corePoolSize = 1, .maximumPoolSize = 2, .queueCapacity = 8, .runTimeout = 1h}, options);
  const auto opener = std::unique_ptr<const Gate, void (*)(const Gate*)>(
      &gate, [](const Gate* held) { held->open(); });
  probe.attempt([&] { pool.execute(gate.task()); });
  probe.attempt([&] { pool.execute(probe.task(), {.name = "named", .priority = Priority::high}); });
  probe.attempt([&] { pool.execute(probe.task<400>()); });
  probe.attempt([&] { static_cast<void>(pool.tryExecute(probe.task<400>())); });
  probe.attempt([&] { probe.keep(pool.submit(probe.task<100>(), {.name = "named"})); });
  Probe::succeeds([&] { probe.keep(pool.submit(boom).then(pool, probe.task())); });
  Probe::succeeds(
      [&] { probe.keep(pool.submit(probe.task())), probe.futures.at(probe.kept - 1).cancel(); });
  Probe::succeeds([&] {
    KeyedExecutor<int> keyed(pool);
    for (int i = 0; i < 3; ++i) probe.attempt([&] { probe.keep(keyed.submit(0, probe.task())); });
  });
  const bool changed = Probe::succeeds(
      [&] { pool.reconfigure({.corePoolSize = 2, .threadNamePrefix = "another-long-prefix-"}); });
  Probe::succeeds([&] {
    probe.balanced &= pool.config().corePoolSize == (changed ? 2 : 1);
    pool.managed()->metrics();
    pool.managed()->tasks();
  });
  Probe::succeeds([&] { pool.shutdownNow(); });
  gate.open();
  pool.shutdown();
  pool.awaitTermination();
  const PoolStats stats = pool.stats();
  probe.balanced &= stats.acceptedTaskCount == stats.completedTaskCount + stats.droppedTaskCount;
}

void useSchedulerAndBatches(Probe& probe, const Gate& /*gate*/, const PoolOptions& options) {
  ScheduledThreadPoolExecutor pool("timers", {.corePoolSize = 2}, options);
  probe.attempt([&] { probe.keep(pool.schedule(probe.task(), 0s)); });
  probe.attempt([&] { probe.keep(pool.scheduleWithFixedDelay(probe.task(), 0s, 1h)); });
  probe.attempt([&] { probe.keep(pool.schedule(probe.task(), 1h, {.name = "later"})); });
  Probe::succeeds([&] { pool.invokeAll(std::array{probe.task(), probe.task()}); });
  Probe::succeeds([&] { pool.invokeAny(std::array{probe.task(), probe.task()}); });
  Probe::succeeds([&] {
    TaskGroup group(pool);
    for (int i = 0; i < 3; ++i) probe.attempt([&] { group.run(probe.task()); });
    group.wait();
  });
  Registry registry;
  registry.add(pool);
  registry.drain(patience);
}

TEST(Allocation, ThatFailsAtAnyPointLosesNoFutureCaptureOrCount) {
  const TaskDecorator decorator = [] { return [](Task& task) { task(); }; };
  ThreadPoolExecutor("statics").config();
  int failures = 0;
  for (const auto scenario : {usePlainPool, useSchedulerAndBatches}) {
    for (const int variant : {0, 1, 2, 3}) {
      const PoolOptions options = quiet({.taskDecorator = variant < 2 ? nullptr : decorator});
      for (std::int64_t count = 0; !HasFailure(); ++count, ++failures) {
        Probe probe;
        const Gate gate;
        heap::failAfter(count, variant % 2 == 1);
        Probe::succeeds([&] { scenario(probe, gate, options); });
        if (!heap::heal()) break;
        SCOPED_TRACE("variant " + std::to_string(variant) + ", allocation " +
                     std::to_string(count));
        for (std::size_t i = 0; i < probe.next; ++i)
          EXPECT_LE(probe.runs.at(i), probe.forbidden.at(i) ? 0 : 1) << i;
        for (std::size_t i = 0; i < probe.kept; ++i) {
          ASSERT_TRUE(probe.futures.at(i).isDone()) << i;
          Probe::succeeds([&] { probe.futures.at(i).get(); });
        }
        EXPECT_EQ(probe.life.use_count(), 1);
        EXPECT_TRUE(probe.balanced);
      }
    }
  }
  std::cout << failures << " failures injected\n";
  EXPECT_GT(failures, 400);
}

TEST(Allocation, ATaskNeedsNoneAndAFutureOne) {
  ThreadPoolExecutor pool("frugal", sized(1));
  const Occupation busy(pool);
  pool.execute(nothing);
  const std::int64_t before = heap::allocations();
  pool.execute([cargo = std::array<char, 200>{}] { static_cast<void>(cargo); },
               {.name = "a name of more than fifteen bytes"});
  EXPECT_EQ(heap::allocations() - before, 0);
  Future<int> first = pool.submit([cargo = std::array<int, 200>{}] { return cargo[0]; });
  EXPECT_EQ(heap::allocations() - before, 1);
  const Future<int> second = first.then(pool, [](int n) { return n; });
  EXPECT_EQ(heap::allocations() - before, 2);
}

}  // namespace
}  // namespace livepool::test
