// Each program here needs far more than its thread's stack, unless livepool bounds it.

#include <livepool/task_group.h>
#include <livepool/testing.h>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

constexpr int links = 20'000;

/// TSan keeps nearly half of this for itself.
PoolOptions smallStacks() { return quiet({.threadFactory = {.stackSize = std::size_t{2} << 20}}); }

TEST(Stack, IsBoundedWhenAGroupsTasksAddTasksToAFullPool) {
  ThreadPoolExecutor pool("fill", sized(1, 0), smallStacks());
  TaskGroup group(pool);
  int ran = 0;
  int longestQueue = 0;
  const std::function<void()> visit = [&] {
    longestQueue = std::max(longestQueue, pool.stats().queueSize);
    if (++ran < links) group.run(std::cref(visit));
  };
  group.run(std::cref(visit));
  group.wait();
  EXPECT_EQ(ran, links);
  EXPECT_LE(longestQueue, 1);
  EXPECT_LT(pool.stats().acceptedTaskCount, links / 10);  // the rest ran inline
}

TEST(Stack, IsBoundedWhenTasksAddTasksThatTheHandlerRunsInTheCaller) {
  PoolOptions options = smallStacks();
  options.rejectHandlers["own"] = [](Task task, const TaskInfo&, ThreadPoolExecutor&) {
    task();
    return Admission::ranInCaller;
  };
  for (const char* handler : {"callerRuns", "own"}) {
    ThreadPoolExecutor pool("caller", sized(1, 0, RejectHandler::named(handler)), options);
    int ran = 0;
    const std::function<void()> visit = [&] {
      if (++ran < links) pool.execute(std::cref(visit));
    };
    pool.execute(std::cref(visit));
    pool.awaitIdle();
    EXPECT_EQ(ran, links);
  }
}

TEST(Stack, IsBoundedWhenTheTasksFramesAreLarge) {
  ThreadPoolExecutor pool("large", sized(1, 0), smallStacks());
  TaskGroup group(pool);
  int ran = 0;
  const std::function<void()> visit = [&] {
    std::array<volatile char, 32'000> buffer{};
    if (++ran < 500) group.run(std::cref(visit));
    buffer.back() = 1;
  };
  group.run(std::cref(visit));
  group.wait();
  EXPECT_EQ(ran, 500);
}

int countDown(Executor& pool, int n) {
  return n == 0 ? 0 : 1 + pool.submit([&pool, n] { return countDown(pool, n - 1); }).get();
}

TEST(Stack, AWaitThatCannotGoDeeperThrowsAndLeavesNoTaskBehind) {
  ThreadPoolExecutor plain("plain", sized(1), smallStacks());
  ScheduledThreadPoolExecutor timers("timers", {.corePoolSize = 2}, smallStacks());
  const Occupation leavesOneThread(timers);
  InlineExecutor here;
  for (Executor* executor : std::initializer_list<Executor*>{&plain, &timers, &here}) {
    const auto recurse = [&](int depth) {
      Executor& outermost = executor == &here ? plain : *executor;
      return outermost.submit([&] { return countDown(*executor, depth); }).get();
    };
    EXPECT_EQ(recurse(100), 100);
    EXPECT_THAT(messageOf<std::logic_error>([&] { recurse(10'000'000); }), HasSubstr("stack"));
  }
  EXPECT_EQ(droppedAs(plain, DropReason::cancelled), 1);
  EXPECT_EQ(droppedAs(timers, DropReason::cancelled), 1);
}

Detached retry(Executor& executor, std::atomic<int>& ended) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    try {
      co_await executor.schedule();
      break;
    } catch (const TaskCancelled&) {
      continue;
    }
  }
  ++ended;
}

TEST(Stack, IsBoundedWhenCoroutinesThatRetryEvictEachOther) {
  for (const int capacity : {1, 2, links}) {
    std::atomic<int> ended = 0;
    ThreadPoolExecutor pool("evicting", sized(1, capacity, RejectHandler::discardOldest()));
    ThreadPoolExecutor caller("caller", sized(1), smallStacks());
    {
      const Occupation busy(pool);
      caller
          .submit([&] {
            for (int i = 0; i <= capacity; ++i) retry(pool, ended);
          })
          .get();
    }
    pool.awaitIdle();
    EXPECT_EQ(ended, capacity + 1);
  }
}

/// Runs a chain in which each link's continuation resolves the next link, and then calls `wait`.
void runLinksThatWait(const std::function<void()>& wait) {
  ManualExecutor manual;
  ThreadPoolExecutor pool("links", sized(1), smallStacks());
  for (int i = 0; i < links; ++i) {
    manual.submit(nothing).onComplete([&] {
      manual.runOne();
      wait();
    });
  }
  pool.submit([&] { manual.runOne(); }).get();
  EXPECT_EQ(manual.pending(), 0U);
}

TEST(Stack, IsBoundedWhenEachContinuationStartsTheNextAndWaitsForRoom) {
  ThreadPoolExecutor full("full", sized(1, 0, RejectHandler::block()));
  const Occupation busy(full);
  std::atomic<int> ran = 0;
  std::jthread releaser([&] {
    EXPECT_TRUE(eventually([&] { return full.stats().queueSize > links / 2; }));
    busy.release();
  });
  runLinksThatWait([&] { full.execute([&] { ++ran; }); });
  full.awaitIdle();
  EXPECT_EQ(ran, links);
}

TEST(Stack, IsBoundedWhenEachContinuationStartsTheNextAndWaitsForAFuture) {
  ThreadPoolExecutor other("other", sized(1));
  const Occupation busy(other);
  const Future<void> slow = other.submit(nothing);
  int refused = 0;
  runLinksThatWait([&] {
    try {
      slow.wait();
    } catch (const std::logic_error& error) {
      EXPECT_THAT(error.what(), HasSubstr("stack"));
      ++refused;
      busy.release();
    }
  });
  EXPECT_GT(refused, 0);
}

TEST(Stack, IsBoundedWhenALongChainIsAwaitedOrCancelledOnAWorker) {
  ThreadPoolExecutor pool("chain", sized(1), smallStacks());
  const auto chain = [&] {
    Future<int> last = pool.submit([] { return 0; });
    for (int i = 0; i < links; ++i) last = last.then(pool, [](int n) { return n + 1; });
    return last;
  };
  EXPECT_EQ(pool.submit([&] { return chain().get(); }).get(), links);
  EXPECT_TRUE(pool.submit([&] {
                    Future<int> last = chain();
                    return last.cancel() && last.isCancelled();
                  })
                  .get());
}

}  // namespace
}  // namespace livepool::test
