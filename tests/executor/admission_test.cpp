#include <array>
#include <future>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

TEST(Admission, DefaultsAreBoundedAndStartNoThread) {
  const ThreadPoolExecutor pool("plain");
  EXPECT_EQ(pool.config(), (ResolvedConfig{.corePoolSize = usableCpus(),
                                           .maximumPoolSize = usableCpus(),
                                           .keepAlive = 60s,
                                           .queueCapacity = 1024,
                                           .rejectHandler = RejectHandler::abort(),
                                           .allowCoreThreadTimeOut = false,
                                           .threadNamePrefix = "plain-"}));
  EXPECT_EQ(pool.stats().poolSize, 0);
  EXPECT_EQ(ThreadPoolExecutor("a", {.maximumPoolSize = 1}).config().corePoolSize, 1);
  EXPECT_EQ(ThreadPoolExecutor("b", {.corePoolSize = 0}).config().maximumPoolSize, 1);
}

TEST(Admission, GoesToCoreThreadsThenTheQueueThenMoreThreadsThenTheHandler) {
  ThreadPoolExecutor pool("orders", {.corePoolSize = 2, .maximumPoolSize = 3, .queueCapacity = 2});
  const Gate gate;
  std::vector<std::pair<int, int>> seen;
  for (int i = 0; i < 5; ++i) {
    EXPECT_EQ(pool.execute(gate.task()), Admission::accepted);
    seen.emplace_back(pool.stats().poolSize, pool.stats().queueSize);
  }
  EXPECT_EQ(seen, (std::vector<std::pair<int, int>>{{1, 0}, {2, 0}, {2, 1}, {2, 2}, {3, 2}}));
  EXPECT_THAT(messageOf<RejectedExecution>([&] { pool.execute(nothing); }),
              AllOf(HasSubstr("\"orders\" is saturated"), HasSubstr("3 of 3 threads, 2 queued"),
                    HasSubstr("raise maximumPoolSize")));
  EXPECT_EQ(pool.stats().activeCount, 3);
  EXPECT_EQ(pool.stats().completedTaskCount, 0);
  gate.open();
  pool.awaitIdle();
  EXPECT_EQ(pool.stats().completedTaskCount, 5);
  EXPECT_EQ(pool.stats().rejectedTaskCount, 1);
}

TEST(Admission, NeverRejectsWhileAThreadIsIdle) {
  for (const int capacity : {0, 1}) {
    ThreadPoolExecutor pool("burst", sized(4, capacity));
    EXPECT_EQ(pool.prestartAllCoreThreads(), 4);
    const Gate gate;
    for (int i = 0; i < 4 + capacity; ++i) {
      EXPECT_TRUE(pool.tryExecute(gate.task()));
      EXPECT_LE(pool.stats().queueSize, capacity);
    }
    EXPECT_FALSE(pool.tryExecute(nothing));
    EXPECT_TRUE(gate.reachedBy(4));
    gate.open();
  }
}

TEST(Admission, APoolThatShowsIdleTakesAHandOff) {
  ThreadPoolExecutor pool("handoff", sized(1, 0));
  for (int i = 0; i < 2000; ++i) {
    ASSERT_TRUE(pool.tryExecute(nothing)) << i;
    pool.awaitIdle();
  }
}

TEST(Admission, ThreadsFirstGrowsBeforeItQueuesButUsesAnIdleThread) {
  ThreadPoolExecutor pool(
      "eager", {.corePoolSize = 1, .maximumPoolSize = 3, .growth = Growth::threadsFirst});
  for (int i = 0; i < 10; ++i) {
    pool.execute(nothing);
    pool.awaitIdle();
  }
  EXPECT_EQ(pool.stats().largestPoolSize, 1);
  const Occupation busy(pool, 3);
  pool.execute(nothing);
  EXPECT_EQ(pool.stats().poolSize, 3);
  EXPECT_EQ(pool.stats().queueSize, 1);
}

TEST(Admission, NoTaskIsStrandedAsTheLastWorkerLeaves) {
  for (const Growth growth : {Growth::queueFirst, Growth::threadsFirst, Growth::adaptive}) {
    ThreadPoolExecutor pool(
        "brief", {.corePoolSize = 0, .maximumPoolSize = 2, .keepAlive = 0s, .growth = growth});
    for (int i = 0; i < 500; ++i) ASSERT_TRUE(pool.submit(nothing).waitFor(patience));
  }
}

TEST(Admission, AThreadThatAHandOffCountedOnStaysPastItsKeepAlive) {
  const Gate decorating;
  std::atomic<bool> slow = false;
  const auto decorator = [&] {
    if (slow) decorating.pass();
    return nullptr;
  };
  ThreadPoolExecutor pool("cached", {.corePoolSize = 0, .maximumPoolSize = 4, .queueCapacity = 0},
                          quiet({.taskDecorator = decorator}));
  const Occupation busy(pool);
  pool.execute(nothing);
  ASSERT_TRUE(eventually([&] { return pool.stats().completedTaskCount == 1; }));
  slow = true;
  auto submission = std::async(std::launch::async, [&] { return pool.trySubmit(nothing); });
  ASSERT_TRUE(decorating.reachedBy(1));
  pool.setKeepAlive(0s);
  EXPECT_FALSE(eventually([&] { return pool.stats().poolSize == 1; }, 20ms));
  decorating.open();
  EXPECT_TRUE(submission.get()->waitFor(patience));
}

TEST(Admission, PrestartFollowsTheCoreSize) {
  ThreadPoolExecutor pool("warm", {.corePoolSize = 2, .maximumPoolSize = 4}, quiet());
  EXPECT_TRUE(pool.prestartCoreThread());
  EXPECT_EQ(pool.prestartAllCoreThreads(), 1);
  EXPECT_FALSE(pool.prestartCoreThread());
  pool.setCorePoolSize(4);
  EXPECT_EQ(pool.prestartAllCoreThreads(), 2);
  EXPECT_EQ(pool.stats().poolSize, 4);
}

template <std::size_t Bytes, std::size_t Alignment = 8>
struct alignas(Alignment) Payload {
  void operator()() {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(this) % Alignment, 0U);
    *sum += *value + bytes.back();
  }
  std::atomic<int>* sum;
  std::unique_ptr<int> value = std::make_unique<int>(1);
  std::array<char, Bytes> bytes{};
};

template <class P>
void checkEveryWayIn() {
  std::atomic<int> sum = 0;
  ThreadPoolExecutor pool("sizes", sized(1, 300));
  {
    const Occupation busy(pool);
    for (int i = 0; i < 75; ++i) {
      pool.execute(P{&sum});
      pool.submit(P{&sum}, {.name = std::string(static_cast<std::size_t>(i), 'n')});
      EXPECT_TRUE(
          pool.tryExecute(P{&sum}, {.name = std::string(static_cast<std::size_t>(i) * 4, 'n')}));
      EXPECT_TRUE(pool.trySubmit(P{&sum}));
    }
    P kept{&sum};
    EXPECT_FALSE(pool.tryExecute(std::move(kept)));
    EXPECT_FALSE(pool.trySubmit(std::move(kept)));  // NOLINT(bugprone-use-after-move)
    EXPECT_NE(kept.value, nullptr);                 // NOLINT(bugprone-use-after-move)
    EXPECT_EQ(rejectedBy(pool, "none"), 2);
  }
  pool.awaitIdle();
  EXPECT_EQ(sum, 300);
}

TEST(Admission, TakesMoveOnlyCallablesOfAnySizeAndLeavesARefusedOneUntouched) {
  checkEveryWayIn<Payload<1>>();
  checkEveryWayIn<Payload<200>>();
  checkEveryWayIn<Payload<40'000>>();
  checkEveryWayIn<Payload<8, 64>>();
}

TEST(Admission, OneCallableCanBeSubmittedManyTimesAlsoAfterARejection) {
  const Journal journal;
  const std::function<void()> task = journal.task("ran");
  ThreadPoolExecutor pool("again", sized(1, 1));
  {
    const Occupation busy(pool);
    pool.execute(task);
    EXPECT_THROW(pool.execute(task), RejectedExecution);
  }
  pool.awaitIdle();
  pool.execute(task);
  pool.awaitIdle();
  EXPECT_THAT(journal.lines(), SizeIs(2));
}

TEST(Admission, AnEmptyCallableIsRefused) {
  ThreadPoolExecutor pool("empty");
  const std::function<void()> empty;
  void (*const null)() = nullptr;
  EXPECT_THROW(pool.execute(empty), std::invalid_argument);
  EXPECT_THROW(pool.execute(null), std::invalid_argument);
  EXPECT_THROW(pool.execute(Task()), std::invalid_argument);
  EXPECT_THROW(pool.dispatch(Task()), std::invalid_argument);
  EXPECT_THROW(pool.submit(empty), std::invalid_argument);
  EXPECT_THROW(static_cast<void>(pool.tryExecute(empty)), std::invalid_argument);
  EXPECT_THROW(Task{empty}, std::invalid_argument);
  EXPECT_THROW(Task()(), std::logic_error);
  EXPECT_EQ(pool.stats().acceptedTaskCount, 0);
}

TEST(Admission, PrioritiesAreStrictAndFirstInFirstOutWithinOne) {
  const Journal journal;
  ThreadPoolExecutor pool("ranks", sized(1));
  {
    const Occupation busy(pool);
    for (const char* round : {"1", "2"}) {
      pool.execute(journal.task(std::string("low") + round), {.priority = Priority::low});
      pool.execute(journal.task(std::string("normal") + round));
      pool.submit(journal.task(std::string("high") + round), {.priority = Priority::high});
    }
  }
  pool.awaitIdle();
  EXPECT_THAT(journal.lines(), ElementsAre("high1", "high2", "normal1", "normal2", "low1", "low2"));
}

TEST(Admission, ATaskBehindABlockedWorkerStartsAfterARunOfTinyTasks) {
  ThreadPoolExecutor pool("nap", sized(4, unbounded));
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < 5000; ++i) pool.execute([] {});
    const Gate gate;
    for (int i = 0; i < 4; ++i) pool.execute(gate.task());
    ASSERT_TRUE(gate.reachedBy(4));
    gate.open();
  }
}

}  // namespace
}  // namespace livepool::test
