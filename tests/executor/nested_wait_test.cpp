// A worker's untimed wait for work of its own pool makes progress or throws.

#include <livepool/completion_service.h>
#include <livepool/task_group.h>

#include <future>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

/// Has every worker of `pool` call `wait` at once, and checks that each gets 1.
void expectAllWorkersGetOne(Executor& pool, int threads, const std::function<int()>& wait) {
  const Gate allBusy;
  std::vector<Future<int>> parents(static_cast<std::size_t>(threads));
  for (Future<int>& parent : parents) {
    parent = pool.submit([&] {
      allBusy.pass();
      return wait();
    });
  }
  ASSERT_TRUE(allBusy.reachedBy(threads));
  allBusy.open();
  for (Future<int>& parent : parents) {
    ASSERT_TRUE(parent.waitFor(patience));
    EXPECT_EQ(parent.get(), 1);
  }
}

int one() { return 1; }
int same(int value) { return value; }

class NestedWait : public ::testing::TestWithParam<PoolKind> {
 protected:
  void expectOne(const std::function<int()>& wait) { expectAllWorkersGetOne(*pool, 2, wait); }

  ThreadPoolExecutor other{"other", sized(1)};
  std::unique_ptr<ExecutorService> pool =
      GetParam() == PoolKind::scheduled
          ? std::unique_ptr<ExecutorService>(executors::newScheduledThreadPool("timers", 2))
          : executors::newFixedThreadPool("fixed", 2);
};

INSTANTIATE_TEST_SUITE_P(Pool, NestedWait,
                         ::testing::Values(PoolKind::threadPool, PoolKind::scheduled),
                         [](const auto& test) {
                           return test.param == PoolKind::scheduled ? "scheduled" : "plain";
                         });

TEST_P(NestedWait, RunsEachStageOfAChain) {
  expectOne([&] { return pool->submit(one).then(*pool, same).then(*pool, same).get(); });
  expectOne([&] { return pool->submit(one).then(*pool, same).waitFor(off) ? 1 : 0; });
}

TEST_P(NestedWait, RunsAStageThatComesBackFromAnotherPool) {
  expectOne([&] {
    const auto slowly = [](int value) {
      burnCpu(1ms);  // longer than a waiter spins
      return value;
    };
    return pool->submit(one).then(other, slowly).then(*pool, same).get();
  });
}

TEST_P(NestedWait, RunsTheTasksOfABatchOrACompletionService) {
  expectOne([&] { return pool->invokeAny(std::array{one, one}); });
  expectOne([&] {
    CompletionService<int> children(*pool);
    for (int i = 0; i < 3; ++i) children.submit(one);
    return children.take().get() * children.take().get() * children.take().get();
  });
}

TEST_P(NestedWait, ATakerRunsATaskThatAnotherThreadSubmitsLater) {
  CompletionService<int> results(*pool);
  const Gate taking;
  const std::jthread submitter([&] {
    EXPECT_TRUE(taking.reachedBy(2));
    burnCpu(1ms);
    for (int i = 0; i < 2; ++i) results.submit(one);
  });
  taking.open();
  expectOne([&] {
    taking.pass();
    return results.take().get();
  });
}

TEST_P(NestedWait, RunsATaskThatAnotherPoolsWorkerNeedsOnItsBehalf) {
  const auto needsOne = [&] { return pool->submit(one).get(); };
  expectOne([&] { return other.submit(needsOne).get(); });
  expectOne([&] { return other.invokeAny(std::array{needsOne}); });
  expectOne([&] {
    CompletionService<int> results(other);
    results.submit(needsOne);
    return results.take().get();
  });
}

TEST_P(NestedWait, AGroupsWaiterRunsAChildThatIsAddedLater) {
  const Gate started;
  const Gate grandchildRan;
  started.open();
  pool->submit([&] {
        TaskGroup group(*pool);
        group.run([&] {
          started.pass();
          burnCpu(1ms);  // longer than a waiter spins
          group.run([&] { grandchildRan.open(); });
          grandchildRan.pass();
        });
        EXPECT_TRUE(started.reachedBy(1));
        group.wait();
      })
      .get();
}

TEST_P(NestedWait, ATaskThatWaitsForItselfOrForItsOwnNextStageThrows) {
  for (const bool chained : {false, true}) {
    const Gate known;
    Future<void> self;
    std::string message;
    self = pool->submit([&] {
      known.pass();
      message = messageOf<std::logic_error>([&] { self.wait(); });
    });
    if (chained) self = self.then(*pool, nothing);
    known.open();
    ASSERT_TRUE(self.waitFor(patience));
    EXPECT_THAT(message, HasSubstr("waits for itself"));
  }
}

TEST_P(NestedWait, OfTwoTasksThatWaitForEachOtherOneThrows) {
  const Gate known;
  const Journal journal;
  std::array<Future<void>, 2> tasks;
  for (std::size_t i = 0; i < 2; ++i) {
    tasks.at(i) = pool->submit([&, i] {
      known.pass();
      try {
        tasks.at(1 - i).wait();
      } catch (const std::logic_error& error) {
        journal.add(error.what());
      }
    });
  }
  known.open();
  ASSERT_TRUE(tasks[0].waitFor(patience) && tasks[1].waitFor(patience));
  EXPECT_THAT(journal.lines(), ElementsAre(HasSubstr("a task that is waiting for it")));
}

TEST_P(NestedWait, ATaskThatWaitsForItsOwnGroupOrCompletionServiceThrows) {
  TaskGroup group(*pool);
  group.run([&] {
    group.run(nothing);
    group.wait();
  });
  EXPECT_THAT(messageOf<std::logic_error>([&] { group.wait(); }), HasSubstr("its own TaskGroup"));

  CompletionService<void> results(*pool);
  const Gate submitted;
  results.submit([&] {
    submitted.pass();
    results.take();
  });
  submitted.open();
  EXPECT_THAT(messageOf<std::logic_error>([&] { results.take().get(); }),
              HasSubstr("waits for itself"));
}

TEST_P(NestedWait, AChildThatWaitsForTheParentThatIsDestroyingItsGroupThrows) {
  const Gate known;
  const Gate waiting;
  waiting.open();
  Future<void> parent;
  parent = pool->submit([&] {
    known.pass();
    TaskGroup group(*pool);
    group.run([&] {
      waiting.pass();
      EXPECT_THROW(parent.wait(), std::logic_error);
    });
    EXPECT_TRUE(waiting.reachedBy(1));
    burnCpu(1ms);  // so that the child is mostly first to wait
  });
  known.open();
  EXPECT_TRUE(parent.waitFor(patience));
}

TEST_P(NestedWait, ALocalPoolsDestructorRunsWhatItsWorkersWaitFor) {
  expectOne([&] {
    int result = 0;
    {
      ThreadPoolExecutor local("local", sized(1));
      local.execute([&] { result = pool->submit(one).get(); });
    }
    return result;
  });
}

TEST_P(NestedWait, ATaskMayDestroyItsOwnGroup) {
  for (const bool inItsBody : {true, false}) {
    const Gate gate;
    const Gate destroyed;
    std::shared_ptr<TaskGroup> group(new TaskGroup(*pool), [&](TaskGroup* last) {
      delete last;
      destroyed.open();
    });
    group->run([&, group]() mutable {
      gate.pass();
      if (inItsBody) group.reset();
    });
    group.reset();
    gate.open();
    destroyed.pass();
    pool->awaitIdle();
  }
}

TEST(NestedWaits, SchedulerThreadsThatAllWaitForTimersRunThemWhenTheyFallDue) {
  ScheduledThreadPoolExecutor pool("timers", {.corePoolSize = 2});
  expectAllWorkersGetOne(pool, 2, [&] {
    const auto due = std::chrono::steady_clock::now() + 5ms;
    return pool.schedule([&] { return std::chrono::steady_clock::now() >= due ? 1 : 0; }, 5ms)
        .get();
  });
}

TEST(NestedWaits, SchedulerThreadsRunATimerThatAnotherPoolNeedsOnTheirBehalf) {
  ScheduledThreadPoolExecutor pool("timers", {.corePoolSize = 2});
  ThreadPoolExecutor other("other", sized(1));
  expectAllWorkersGetOne(
      pool, 2, [&] { return other.submit([&] { return pool.schedule(one, 5ms).get(); }).get(); });
}

TEST(NestedWaits, OnAPoolThatPromisesAnOrderThrow) {
  const auto pool = executors::newSingleThreadExecutor("single");
  EXPECT_THROW(pool->submit([&] { pool->submit(one).then(*pool, same).get(); }).get(),
               std::logic_error);
  CompletionService<int> children(*pool);
  EXPECT_THROW(pool->submit([&] {
                     children.submit(one);
                     children.take();
                   })
                   .get(),
               std::logic_error);
}

TEST(NestedWaits, LeaveTheWorkToASpareThreadOnAPoolThatPromisesAnOrder) {
  ThreadPoolExecutor pool("strict", sized(3), {.strictOrder = true});
  pool.prestartAllCoreThreads();
  for (int round = 0; round < 20; ++round) {
    pool.awaitIdle();
    EXPECT_EQ(pool.submit([&] { return pool.submit(one).then(pool, same).get(); }).get(), 1);
  }
  const Occupation busy(pool, 2);
  EXPECT_THROW(pool.submit([&] { return pool.submit(one).get(); }).get(), std::logic_error);
}

TEST(NestedWaits, OnAPoolThatPromisesAnOrderDoNotThrowWhileAResultIsOnItsWay) {
  ThreadPoolExecutor strict("strict", sized(2), {.strictOrder = true});
  const auto slow = [] {
    std::this_thread::sleep_for(150ms);  // longer than a taker's patience
    return 1;
  };
  const auto takesTwo = [&] {
    CompletionService<int> results(strict);
    for (int i = 0; i < 2; ++i) results.submit(slow);
    return results.take().get() + results.take().get();
  };
  EXPECT_EQ(strict.submit(takesTwo).get(), 2);

  const auto single = executors::newSingleThreadExecutor("single");
  ThreadPoolExecutor pool("hedging", sized(3));
  const auto hedges = [&] {
    CompletionService<int> results(pool);
    results.submit([&] { return single->submit(one).get(); });
    results.submit(slow);
    return results.take().get();
  };
  EXPECT_EQ(single->submit([&] { return pool.submit(hedges).get(); }).get(), 1);
}

TEST(NestedWaits, ATakerGetsTheFirstResultWhileALoserStillRuns) {
  for (const auto& [threads, loserIsFirst] : {std::pair(3, true), {3, false}, {2, true}}) {
    ThreadPoolExecutor pool("hedged", sized(threads));
    pool.prestartAllCoreThreads();
    const auto hedge = [&, first = loserIsFirst] {
      const Gate won;
      const auto loser = [won] { return won.pass(), 0; };
      CompletionService<int> replicas(pool);
      if (first) replicas.submit(loser);
      replicas.submit(one);
      if (!first) replicas.submit(loser);
      const int result = replicas.take().get();
      won.open();
      return result;
    };
    EXPECT_EQ(pool.submit(hedge).get(), 1);
  }
}

TEST(NestedWaits, ACallbackMayWaitForALaterStageOfTheSameFuture) {
  ThreadPoolExecutor pool("siblings", sized(1));
  std::promise<int> seen;
  Future<int> second;
  {
    const Occupation busy(pool);
    Future<int> first = pool.submit(one);
    first.onComplete([&] { seen.set_value(second.get()); });
    second = first.then(pool, same);
  }
  EXPECT_EQ(seen.get_future().get(), 1);
  pool.awaitIdle();
}

TEST(NestedWaits, MakeProgressOutsideATaskToo) {
  std::promise<int> atStart;
  ThreadPoolExecutor pool(
      "starting", sized(1),
      {.threadFactory = {.onStart = [&] { atStart.set_value(pool.submit(one).get()); }}});
  pool.prestartCoreThread();
  EXPECT_EQ(atStart.get_future().get(), 1);
  pool.awaitIdle();
  EXPECT_TRUE(balances(pool.stats()));
}

TEST(NestedWaits, AChildMayDestroyThePoolWhileItsParentWaitsForIt) {
  const Journal events;
  auto pool = std::make_unique<ThreadPoolExecutor>("doomed", sized(2),
                                                   PoolOptions{.hooks = {journalHooks(events)}});
  const Gate submitted;
  const Gate known;
  const Future<void> parent = pool->submit([&] {
    Future<void> child = pool->submit([&] {
      submitted.pass();
      known.pass();
      pool.reset();
    });
    submitted.open();
    child.get();
  });
  known.open();
  ASSERT_TRUE(parent.waitFor(patience));
  EXPECT_TRUE(eventually([&] { return events.lines().size() == 1; }));
}

}  // namespace
}  // namespace livepool::test
