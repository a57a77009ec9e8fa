#include <livepool/keyed_executor.h>

#include <iostream>

#include "executor/fixtures.h"
#include "executor/properties/random_schedule.h"

namespace livepool::test {
namespace {

PoolConfig randomConfig(Dice& dice) {
  const int core = dice.between(0, 4);
  return {.corePoolSize = core,
          .maximumPoolSize = std::max(1, core + dice.between(0, 3)),
          .keepAlive = dice.among<Duration>({50us, 2ms, 1h}),
          .queueCapacity = dice.among({0, 1, 16, 1024, 1024, unbounded}),
          .rejectHandler = RejectHandler::named(
              std::string(builtInRejectHandlers.at(static_cast<std::size_t>(dice.between(0, 4))))),
          .allowCoreThreadTimeOut = dice.oneIn(3),
          .growth = dice.among({Growth::queueFirst, Growth::threadsFirst, Growth::adaptive}),
          .blockTimeout = dice.among<Duration>({0s, 100us, off}),
          .queueTimeout = dice.among<Duration>({100us, off, off}),
          .runTimeout = dice.among<Duration>({50us, off, off}),
          .threadNamePrefix = dice.oneIn(16) ? "other-" : "storm-"};
}

/// Submitters, changes, scrapes and a shutdown, all at once. Each task's name is its number, and
/// each way in which it can end adds one to its count of outcomes.
class Storm final : public ExecutorHooks {
 public:
  static constexpr int submitters = 3;
  static constexpr int tasksEach = 4000;

  explicit Storm(Dice& dice)
      : pool_("storm", randomConfig(dice), quiet({.hooks = {{std::shared_ptr<void>(), this}}})) {
    std::vector<std::jthread> threads;
    threads.reserve(submitters);
    for (int i = 0; i < submitters; ++i)
      threads.emplace_back([this, i, own = dice.fork()]() mutable { submit(i * tasksEach, own); });
    const int shutdownAt = dice.among({submitters * tasksEach * 9 / 10, submitters * tasksEach});
    for (int changeAt = 0; submitted_ < shutdownAt; std::this_thread::sleep_for(20us)) {
      for (; changeAt <= submitted_; changeAt += 800, ++changes)
        pool_.reconfigure(randomConfig(dice));
      EXPECT_TRUE(balances(dice.oneIn(4) ? metricsOf(pool_).stats : pool_.stats()));
      if (dice.oneIn(16)) pool_.managed()->tasks();
    }
    if (shutdownAt == submitters * tasksEach) {
      EXPECT_TRUE(pool_.awaitIdle(patience));
    }
    dice.oneIn(2) ? pool_.shutdown() : static_cast<void>(pool_.shutdownNow());
    EXPECT_TRUE(pool_.awaitTermination(patience));
    threads.clear();
    check();
  }

  void rejected(const TaskInfo& task) override { note(task, rejected_); }
  void dropped(const TaskInfo& task, DropReason /*reason*/) override { note(task, dropped_); }
  void afterExecute(const TaskInfo& task, std::exception_ptr /*error*/) override {
    note(task, completed_);
  }
  void terminated() override { ++terminations_; }

  int changes = 0;

 private:
  void note(const TaskInfo& task, std::atomic<int>& kind) {
    EXPECT_TRUE(&kind == &rejected_ || terminations_ == 0);
    outcomes_[std::stoul(std::string(task.name))].fetch_add(1, std::memory_order_relaxed);
    kind.fetch_add(1, std::memory_order_relaxed);
  }

  void submit(int first, Dice& dice) {
    std::vector<std::pair<int, Future<int>>> futures;
    for (int id = first; id < first + tasksEach;
         ++id, submitted_.fetch_add(1, std::memory_order_relaxed)) {
      const TaskOptions options{
          std::to_string(id),
          dice.oneIn(8) ? dice.among({Priority::low, Priority::high}) : Priority::normal};
      const auto run = [this, id, capture = captures_] {
        runs_[static_cast<std::size_t>(id)].fetch_add(1, std::memory_order_relaxed);
        return id % 512 == 0 ? throw std::runtime_error("boom") : id;
      };
      try {
        const int way = dice.between(0, 7);
        if (way < 3) pool_.execute(run, options);
        if (way == 3) static_cast<void>(pool_.tryExecute(run, options));
        if (way == 4)
          static_cast<void>(pool_.tryExecute(
              [run, big = std::array<char, 300>{}] { return run() + big[0]; }, options));
        if (way == 5) pool_.execute([run](const std::stop_token&) { run(); }, options);
        if (way > 5) futures.emplace_back(id, pool_.submit(run, options));
      } catch (const RejectedExecution&) {
        continue;
      }
      if (!futures.empty() && dice.oneIn(16)) futures.back().second.cancel();
    }
    for (auto& [id, future] : futures) {
      ASSERT_TRUE(future.waitFor(patience));
      ASSERT_EQ(runs_[static_cast<std::size_t>(id)], future.isCancelled() ? 0 : 1);
      if (!future.isCancelled() && id % 512 != 0) {
        ASSERT_EQ(future.get(), id);
      }
    }
  }

  void check() {
    for (std::size_t id = 0; id < outcomes_.size(); ++id)
      ASSERT_TRUE(outcomes_[id] == 1 && runs_[id] <= 1) << "task " << id;
    const PoolMetrics metrics = metricsOf(pool_);
    EXPECT_EQ(metrics.stats.completedTaskCount, completed_);
    EXPECT_EQ(metrics.stats.droppedTaskCount, dropped_);
    EXPECT_EQ(metrics.stats.rejectedTaskCount, rejected_);
    EXPECT_EQ(metrics.stats.acceptedTaskCount, completed_ + dropped_);
    EXPECT_EQ(metrics.runTime.count(), completed_);
    EXPECT_EQ(metrics.queueWait.count(), completed_);
    const auto ran = std::count(runs_.begin(), runs_.end(), 1);
    EXPECT_TRUE(ran >= completed_ && ran <= completed_ + rejectedBy(pool_, "callerRuns"));
    EXPECT_EQ(terminations_, 1);
    EXPECT_EQ(captures_.use_count(), 1);
  }

  using PerTask = std::array<std::atomic<int>, std::size_t{submitters} * tasksEach>;
  PerTask outcomes_{};
  PerTask runs_{};
  std::shared_ptr<int> captures_ = std::make_shared<int>();
  std::atomic<int> submitted_ = 0;
  std::atomic<int> completed_ = 0;
  std::atomic<int> dropped_ = 0;
  std::atomic<int> rejected_ = 0;
  std::atomic<int> terminations_ = 0;
  ThreadPoolExecutor pool_;
};

TEST(Properties, EachTaskHasOneOutcomeAndTheLedgerBalancesInEverySnapshot) {
  const std::int64_t wanted = numberFromEnvironment("LIVEPOOL_TASKS", 300'000);
  std::int64_t tasks = 0;
  std::int64_t changes = 0;
  forEachSeedWhile([&] { return tasks < wanted; },
                   [&](Dice& dice) {
                     changes += Storm(dice).changes;
                     tasks += std::int64_t{Storm::submitters} * Storm::tasksEach;
                   });
  std::cout << tasks << " tasks, " << changes << " reconfigurations\n";
}

// No change and no hook here: a change wakes every worker, and would hide a lost wake-up.
TEST(Properties, NoTaskIsStrandedAndNoSubmitterSleepsBesideRoom) {
  forEachSeed(60, [](Dice& dice) {
    PoolConfig config = randomConfig(dice);
    config.rejectHandler = RejectHandler::block();
    config.blockTimeout = patience;
    config.queueTimeout = off;
    config.growth = Growth::threadsFirst;
    ThreadPoolExecutor pool("lively", config, quiet());
    const auto submitter = [&](Dice own) {
      for (int burst = 0; burst < 10; ++burst) {
        for (int i = own.among({0, 1, 3, 200}); i > 0; --i) pool.execute([] {});
        ASSERT_TRUE(pool.submit(nothing).waitFor(patience));
      }
    };
    std::array{std::jthread(submitter, dice.fork()), std::jthread(submitter, dice.fork())}
        .back()
        .join();
    // Every thread that the pool may have must start, though those before it never end.
    const Gate gate;
    pool.awaitIdle();
    for (int i = 0; i < config.maximumPoolSize; ++i) pool.execute(gate.task());
    EXPECT_TRUE(gate.reachedBy(*config.maximumPoolSize));
    gate.open();
  });
}

TEST(Properties, CancellingRacesSafelyWithAPoolThatATaskDestroys) {
  forEachSeed(1000, [](Dice& dice) {
    const Journal events;
    auto pool = std::make_shared<ThreadPoolExecutor>("doomed", sized(dice.between(1, 2)),
                                                     PoolOptions{.hooks = {journalHooks(events)}});
    const Gate gate;
    pool->execute([pool, gate] { gate.pass(); });
    std::array futures{pool->submit(nothing), pool->submit(nothing), pool->submit(nothing)};
    pool.reset();
    gate.open();
    for (Future<void>& future : futures) future.cancel();
    ASSERT_TRUE(eventually([&] { return events.lines().size() == 1; }));
  });
}

TEST(Properties, OneWorkerRunsEachSubmittersTasksInOrder) {
  forEachSeed(20, [](Dice& dice) {
    std::array<int, 3> next{};
    ThreadPoolExecutor pool("ordered", {.corePoolSize = dice.between(0, 1),
                                        .keepAlive = 0s,
                                        .queueCapacity = dice.among({0, 4, 4096}),
                                        .rejectHandler = RejectHandler::block()});
    std::vector<std::jthread> threads;
    threads.reserve(next.size());
    for (int& own : next) {
      threads.emplace_back([&] {
        for (int i = 0; i < 300; ++i) pool.execute([&own, i] { EXPECT_EQ(own++, i); });
      });
    }
  });
}

TEST(Properties, KeysStayInOrderAndFuturesResolveUnderCancellationAndShutdown) {
  forEachSeed(30, [](Dice& dice) {
    std::array<int, 4> last{};
    std::vector<Future<void>> futures;
    ThreadPoolExecutor pool(
        "keys",
        sized(3, 2, dice.among({RejectHandler::callerRuns(), RejectHandler::discardOldest()})),
        quiet());
    KeyedExecutor<std::size_t> keyed(pool, {.capacity = 64});
    for (int i = 1; i <= 1000; ++i) {
      const auto key = static_cast<std::size_t>(dice.between(0, 3));
      futures.push_back(
          keyed.submit(key, [&last, key, i] { EXPECT_LT(std::exchange(last.at(key), i), i); }));
      if (dice.oneIn(4))
        futures[static_cast<std::size_t>(dice.between(std::max(0, i - 4), i - 1))].cancel();
    }
    dice.oneIn(2) ? pool.shutdown() : static_cast<void>(pool.shutdownNow());
    ASSERT_TRUE(pool.awaitTermination(patience));
    EXPECT_TRUE(std::ranges::all_of(futures, &Future<void>::isDone));
    EXPECT_EQ(keyed.activeKeys(), 0U);
  });
}

TEST(Properties, TimersRunOnceNeverEarlyOrAreCancelledWhileThePoolIsResized) {
  using Clock = std::chrono::steady_clock;
  forEachSeed(30, [](Dice& dice) {
    ScheduledThreadPoolExecutor pool(
        "timers",
        {.keepAlive = 100us, .queueCapacity = 64, .rejectHandler = RejectHandler::block()},
        quiet());
    const auto submitter = [&](Dice own) {
      for (int i = 0; i < 100; ++i) {
        const auto delay = std::chrono::microseconds(own.between(0, 100));
        std::atomic<int> runs = 0;
        const auto task = [&runs, due = Clock::now() + delay] {
          EXPECT_GE(Clock::now(), due);
          ++runs;
        };
        const bool repeats = own.oneIn(4);
        Future<void> future =
            repeats ? pool.scheduleAtFixedRate(task, delay, 10us) : pool.schedule(task, delay);
        if (repeats || own.oneIn(2)) {
          future.waitFor(delay);
          future.cancel();
        }
        ASSERT_TRUE(future.waitFor(patience));
        EXPECT_TRUE(repeats || runs == (future.isCancelled() ? 0 : 1));
        EXPECT_TRUE(balances(pool.stats()));
        if (own.oneIn(25))
          pool.reconfigure(
              {.corePoolSize = own.between(0, 3), .allowCoreThreadTimeOut = own.oneIn(2)});
      }
    };
    std::array{std::jthread(submitter, dice.fork()), std::jthread(submitter, dice.fork())}
        .back()
        .join();
    ASSERT_TRUE(pool.awaitIdle(patience));
    EXPECT_EQ(pool.stats().queueSize, 0);
  });
}

}  // namespace
}  // namespace livepool::test
