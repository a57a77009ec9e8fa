// A shutdown ends, and loses nothing silently.

#include <livepool/completion_service.h>
#include <livepool/task_group.h>

#include <map>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

/// A parent starts children that borrow from it, calls `ready`, and waits for them.
using Parent = std::function<void(Executor& pool, const std::function<void()>& child,
                                  const std::function<void()>& ready)>;

const std::map<std::string, Parent> parents{
    {"futures",
     [](Executor& pool, const auto& child, const auto& ready) {
       std::array futures{pool.submit(child), pool.submit(child)};
       ready();
       for (Future<void>& future : futures) future.get();
     }},
    {"futuresAndCatches",
     [](Executor& pool, const auto& child, const auto& ready) {
       std::array futures{pool.submit(child), pool.submit(child).then(pool, child)};
       ready();
       EXPECT_THROW(futures[0].get(), TaskCancelled);
     }},
    {"chain",
     [](Executor& pool, const auto& child, const auto& ready) {
       Future<void> last = pool.submit(child).then(pool, child);
       ready();
       last.get();
     }},
    {"timedWait",
     [](Executor& pool, const auto& child, const auto& ready) {
       Future<void> last = pool.submit(child).then(pool, child);
       ready();
       EXPECT_TRUE(last.waitFor(1h));
     }},
    {"group",
     [](Executor& pool, const auto& child, const auto& ready) {
       TaskGroup group(pool);
       for (int i = 0; i < 3; ++i) group.run(child);
       ready();
       group.wait();
     }},
    {"completionService", [](Executor& pool, const auto& child, const auto& ready) {
       CompletionService<void> children(pool);
       for (int i = 0; i < 3; ++i) children.submit(child);
       ready();
       children.take().get();
     }}};

void expectNothingRunsLate(std::vector<Task>& rest) {
  EXPECT_THAT(rest, ::testing::Not(IsEmpty()));
  for (Task& task : rest) task();
}

TEST(ShutdownNow, EndsAParentThatComesToWaitForAChildThatWasTakenOut) {
  for (const auto& [name, parent] : parents) {
    SCOPED_TRACE(name);
    ThreadPoolExecutor pool("now", sized(1), quiet());
    const Gate gate;
    pool.execute(
        [&, &body = parent] { body(pool, [] { ADD_FAILURE() << "a child ran"; }, gate.task()); });
    ASSERT_TRUE(gate.reachedBy(1));
    std::vector<Task> rest = pool.shutdownNow();
    gate.open();
    ASSERT_TRUE(pool.awaitTermination(patience));
    expectNothingRunsLate(rest);
  }
}

TEST(ShutdownNow, EndsAParentInAnotherPoolOnceBothHaveStopped) {
  auto everyParent = parents;
  everyParent["invokeAny"] = [](Executor& pool, const auto& child, const auto& ready) {
    ready();
    pool.invokeAny(std::array{child, child});
  };
  for (const auto& [name, parent] : everyParent) {
    for (const bool parentStopsFirst : {true, false}) {
      SCOPED_TRACE(name);
      ThreadPoolExecutor children("children", sized(1));
      ThreadPoolExecutor pool("parents", sized(1), quiet());
      const Occupation busy(children);
      const Gate gate;
      gate.open();
      pool.execute([&, &body = parent] {
        body(children, [] { ADD_FAILURE() << "a child ran"; }, gate.task());
      });
      ASSERT_TRUE(gate.reachedBy(1));
      ASSERT_TRUE(eventually([&] { return children.stats().queueSize > 0; }));
      if (parentStopsFirst) pool.shutdownNow();
      std::vector<Task> rest = children.shutdownNow();
      if (!parentStopsFirst) pool.shutdownNow();
      ASSERT_TRUE(pool.awaitTermination(patience));
      expectNothingRunsLate(rest);
    }
  }
}

TEST(ShutdownNow, EndsAParentThatWaitsForItsChildThroughAnotherPool) {
  ThreadPoolExecutor other("other", sized(1));
  ThreadPoolExecutor pool("parents", sized(1));
  const Gate gate;
  Future<void> parent = pool.submit([&] {
    Future<void> middle = other.submit([&] { pool.submit([] { ADD_FAILURE(); }).get(); });
    gate.pass();
    middle.get();
  });
  ASSERT_TRUE(eventually([&] { return pool.stats().queueSize == 1; }));
  std::vector<Task> rest = pool.shutdownNow();
  gate.open();
  ASSERT_TRUE(pool.awaitTermination(patience));
  EXPECT_THROW(parent.get(), TaskCancelled);
  expectNothingRunsLate(rest);
}

TEST(ShutdownNow, LeavesAReturnedTaskToItsHolderWhileItsWaitersPoolRuns) {
  ThreadPoolExecutor old("old", sized(1));
  ThreadPoolExecutor pool("parents", sized(1));
  const Occupation busy(old);
  Future<int> parent = pool.submit([&] { return old.submit([] { return 3; }).get(); });
  ASSERT_TRUE(eventually([&] { return old.stats().queueSize == 1; }));
  std::vector<Task> rest = old.shutdownNow();
  EXPECT_FALSE(parent.waitFor(5ms));
  pool.execute(std::move(rest.at(0)));
  EXPECT_EQ(parent.get(), 3);
}

/// Has the calling thread call `action` as its thread-local objects are destroyed.
void atThreadEnd(std::function<void()> action) {
  thread_local const std::shared_ptr<void> held = onDestruction(std::move(action));
}

TEST(Termination, IsReportedOnlyOnceThreadLocalDestructorsHaveRun) {
  for (const bool timesOutFirst : {false, true}) {
    const Journal events;
    const Gate flushing;
    ThreadPoolExecutor pool(
        "locals", {.corePoolSize = timesOutFirst ? 0 : 1, .maximumPoolSize = 1, .keepAlive = 0s},
        {.hooks = {journalHooks(events)}});
    pool.execute([&] {
      atThreadEnd([&] {
        flushing.pass();
        events.add("flushed");
      });
    });
    if (!timesOutFirst) pool.shutdown();
    ASSERT_TRUE(flushing.reachedBy(1));
    pool.shutdown();
    EXPECT_FALSE(pool.awaitTermination(5ms));
    flushing.open();
    EXPECT_TRUE(eventually([&] { return pool.isTerminated(); }));
    EXPECT_THAT(events.lines(), ElementsAre("flushed", "terminated"));
  }
}

TEST(Termination, ComesWhenAThreadLocalObjectOwnsThePool) {
  for (const bool isShutDown : {false, true}) {
    const Journal events;
    auto pool = std::make_shared<ThreadPoolExecutor>(
        "owned", PoolConfig{.corePoolSize = 0, .maximumPoolSize = 1, .keepAlive = 0s},
        PoolOptions{.hooks = {journalHooks(events)}});
    const Gate gate;
    pool->execute([gate, pool] {
      gate.pass();
      atThreadEnd([pool] { EXPECT_THROW(pool->awaitTermination(), std::logic_error); });
    });
    if (isShutDown) pool->shutdown();
    pool.reset();
    gate.open();
    EXPECT_TRUE(eventually([&] { return events.lines().size() == 1; }));
  }
}

TEST(Termination, ComesAtOnceWhenARetiredWorkerDestroysThePoolBesideAnother) {
  const Journal log;
  const Gate ending;
  auto pool = std::make_shared<ThreadPoolExecutor>(
      "owned",
      PoolConfig{.corePoolSize = 1, .maximumPoolSize = 2, .keepAlive = 0s, .queueCapacity = 0},
      PoolOptions{.hooks = {journalHooks(log)}, .log = log.log()});
  {
    const Occupation stays(*pool);
    pool->execute([ending, pool] { atThreadEnd([ending, pool] { ending.pass(); }); });
    ASSERT_TRUE(ending.reachedBy(1));
  }
  pool->awaitIdle();
  pool.reset();
  ending.open();
  ASSERT_TRUE(eventually([&] { return !log.lines().empty(); }));
  EXPECT_THAT(log.lines(), ElementsAre("terminated"));
}

Detached parentOfAGroup(Executor& pool, TaskGroup*& shown, bool waits) {
  TaskGroup group(pool);
  shown = &group;
  bool wasDropped = false;
  try {
    co_await pool.schedule();
  } catch (const TaskCancelled&) {
    wasDropped = true;
  }
  EXPECT_TRUE(wasDropped);
  if (waits) {
    EXPECT_THROW(group.wait(), TaskCancelled);
  }
}

TEST(Destructor, DropsATaskThatThenCancelsOrAwaitsOneBehindIt) {
  for (const bool waits : {false, true}) {
    ThreadPoolExecutor pool("hasty", {.corePoolSize = 1, .drainTimeout = 1ms}, quiet());
    pool.execute(awaitStop);
    TaskGroup* group = nullptr;
    parentOfAGroup(pool, group, waits);
    group->run([] { ADD_FAILURE(); });
  }
}

TEST(Destructor, LogsWhatItDropsAtTheDrainTimeout) {
  const Journal log;
  {
    ThreadPoolExecutor pool("hasty", {.corePoolSize = 1, .drainTimeout = 1ms}, {.log = log.log()});
    pool.execute(awaitStop);
    for (int i = 0; i < 2; ++i) pool.execute([] { ADD_FAILURE(); });
  }
  EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("dropped 2 tasks at its drainTimeout: 2 from ")));
}

TEST(Destructor, ThatHasWaitedTenSecondsLogsWhichTasksHoldItUp) {
  const Journal log;
  const Gate logged;
  const PoolOptions options{.log = [&](std::string_view line) {
    log.add(std::string(line));
    if (log.lines().size() == 2) logged.open();
  }};
  // This one is destroyed by its own worker, which then helps with the task that holds it up.
  auto own = std::make_shared<ThreadPoolExecutor>("own", sized(1), options);
  const Gate released;
  const Future<void> owner = own->submit([own, released] { released.pass(); });
  own->execute(logged.task(), {.name = "import"});
  own.reset();
  released.open();
  {
    ThreadPoolExecutor pool("stuck", sized(1), options);
    pool.execute(logged.task(), {.name = "export\x1b"});
    pool.execute(nothing);
  }
  owner.wait();
  EXPECT_THAT(
      log.lines(),
      UnorderedElementsAre(AllOf(HasSubstr("pool own"), HasSubstr("\"import\" from")),
                           AllOf(HasSubstr("pool stuck: its destructor has waited 10s"),
                                 HasSubstr("\"export\\x1b\" from"),
                                 HasSubstr("termination_test.cpp:"), HasSubstr("Queued: 1 from"))));
}

}  // namespace
}  // namespace livepool::test
