#include <livepool/keyed_executor.h>

#include <thread>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

TEST(Hooks, SurroundEachTaskAndSeeItsExceptionBeforeItsFutureResolves) {
  const Journal events;
  const Journal errors;
  ThreadPoolExecutor pool("hooked", sized(1),
                          {.hooks = {journalHooks(events)}, .onError = errors.onError()});
  pool.execute(events.task("body"), {.name = "a"});
  pool.execute(boom, {.name = "b"});
  EXPECT_THROW(pool.submit(boom, {.name = "c"}).get(), std::runtime_error);
  EXPECT_THAT(events.lines(), ElementsAre("before a", "body", "after a", "before b",
                                          "after(boom) b", "before c", "after(boom) c"));
  pool.awaitIdle();
  EXPECT_THAT(errors.lines(), ElementsAre("boom"));
  EXPECT_EQ(pool.stats().failedTaskCount, 2);
  EXPECT_EQ(metricsOf(pool).threadsStarted, 1);
}

TEST(Hooks, OneThatThrowsCostsNoThreadAndSkipsNothing) {
  struct Throwing : ExecutorHooks {
    void beforeExecute(const TaskInfo&) override { boom(); }
    void afterExecute(const TaskInfo&, std::exception_ptr) override { boom(); }
    void rejected(const TaskInfo&) override { boom(); }
    void dropped(const TaskInfo&, DropReason) override { boom(); }
    void terminated() override { boom(); }
  };
  const Journal events;
  const Journal errors;
  ThreadPoolExecutor pool(
      "throwing", sized(1, 1),
      {.hooks = {std::make_shared<Throwing>(), journalHooks(events)}, .onError = errors.onError()});
  {
    const Occupation busy(pool);
    Future<void> queued = pool.submit(nothing, {.name = "a"});
    EXPECT_FALSE(pool.tryExecute(nothing, {.name = "b"}));
    queued.cancel();
    pool.execute(events.task("body"), {.name = "c"});
  }
  pool.shutdown();
  pool.awaitTermination();
  EXPECT_THAT(events.lines(), ElementsAre("rejected b", "cancelled a", "before c", "body",
                                          "after c", "terminated"));
  EXPECT_THAT(errors.lines(), SizeIs(7));
  EXPECT_EQ(pool.stats().failedTaskCount, 0);
  EXPECT_EQ(metricsOf(pool).threadsStarted, 1);
}

TEST(Hooks, MayBlockAndCallBackIntoThePool) {
  struct Reentrant : ExecutorHooks {
    void visit() {
      pool->managed()->tasks();
      EXPECT_TRUE(balances(metricsOf(*pool).stats));
      if (!pool->isShutdown()) pool->setKeepAlive(std::chrono::seconds(++calls));
    }
    void beforeExecute(const TaskInfo&) override {
      visit();
      gate.pass();
    }
    void afterExecute(const TaskInfo&, std::exception_ptr) override { visit(); }
    void rejected(const TaskInfo&) override { visit(); }
    void dropped(const TaskInfo&, DropReason) override { pool->execute(nothing); }
    void terminated() override { pool->shutdownNow(); }
    ThreadPoolExecutor* pool = nullptr;
    Gate gate;
    std::atomic<int> calls = 0;
  };
  const auto hooks = std::make_shared<Reentrant>();
  ThreadPoolExecutor pool("reentrant", sized(1, 1), quiet({.hooks = {hooks}}));
  hooks->pool = &pool;
  pool.execute([capture = onDestruction([&] { hooks->visit(); })] {});
  ASSERT_TRUE(hooks->gate.reachedBy(1));
  EXPECT_TRUE(pool.submit(nothing).cancel());
  EXPECT_FALSE(pool.tryExecute(nothing));
  hooks->gate.open();
  pool.awaitIdle();
  EXPECT_EQ(hooks->calls, 6);
}

TEST(Hooks, GetTheCallSiteAndTimesThatLeaveOutTheirOwn) {
  struct Slow : ExecutorHooks {
    void beforeExecute(const TaskInfo&) override { clock.advance(20ms); }
    void afterExecute(const TaskInfo& task, std::exception_ptr) override {
      clock.advance(30ms);
      seen = task;
    }
    ManualClock clock;
    TaskInfo seen;
  };
  const auto hooks = std::make_shared<Slow>();
  ThreadPoolExecutor pool("timed", sized(1), {.hooks = {hooks}});
  pool.execute(nothing);
  const auto line = std::source_location::current().line() + 1;
  pool.submit([&] { hooks->clock.advance(5ms); }).get();
  EXPECT_EQ(hooks->seen.site.line(), line);
  EXPECT_THAT(hooks->seen.site.file_name(), HasSubstr("hooks_test.cpp"));
  EXPECT_EQ(hooks->seen.runTime, 5ms);
}

TEST(Errors, ByDefaultAreLoggedWithPoolAndSiteAtALimitedRate) {
  const Journal log;
  ThreadPoolExecutor pool("noisy", sized(1),
                          {.log = [&](std::string_view line) { log.add(std::string(line)); }});
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < 200; ++i)
    pool.execute([] { throw std::runtime_error("bad\x1b[2J"); }, {.name = "job"});
  pool.awaitIdle();
  ASSERT_GE(log.lines().size(), 10U);
  EXPECT_LE(log.lines().size(),
            11U + static_cast<std::size_t>((std::chrono::steady_clock::now() - start) / 1s));
  EXPECT_THAT(log.lines()[0], AllOf(HasSubstr("pool noisy"), HasSubstr("\"job\""),
                                    HasSubstr("hooks_test.cpp:"), HasSubstr("bad\\x1b[2J")));
}

TEST(Errors, AnOnErrorThatThrowsLosesNeitherError) {
  const Journal log;
  ThreadPoolExecutor pool(
      "worse", sized(1),
      {.onError = [](const TaskInfo&,
                     const std::exception_ptr&) { throw std::logic_error("worse"); },
       .log = [&](std::string_view line) { log.add(std::string(line)); }});
  pool.execute(boom);
  pool.awaitIdle();
  EXPECT_THAT(log.lines(), ElementsAre(HasSubstr(": worse"), HasSubstr(": boom")));
}

thread_local int requestId = 0;

PoolOptions carryingRequestId(PoolOptions options = {}) {
  options.taskDecorator = [] {
    return [id = requestId](Task& task) {
      const auto restore =
          onDestruction([outer = std::exchange(requestId, id)] { requestId = outer; });
      task();
    };
  };
  return options;
}

int currentRequest() { return requestId; }

TEST(Decorator, CarriesContextFromWhereEachKindOfTaskIsWritten) {
  ThreadPoolExecutor pool("context", sized(1), carryingRequestId());
  ScheduledThreadPoolExecutor timers("timers", {}, carryingRequestId());
  KeyedExecutor<int> keyed(pool);
  const Occupation busy(pool);
  std::vector<Future<int>> futures;
  requestId = 1;
  futures.push_back(pool.submit(currentRequest));
  requestId = 2;
  futures.push_back(*pool.trySubmit(currentRequest));
  Future<void> first = pool.submit(nothing);
  requestId = 3;
  futures.push_back(first.then(pool, currentRequest));
  requestId = 4;
  futures.push_back(timers.schedule(currentRequest, 1ms));
  keyed.execute(0, nothing);
  requestId = 5;
  futures.push_back(keyed.submit(0, currentRequest));
  busy.release();
  for (std::size_t i = 0; i < futures.size(); ++i) EXPECT_EQ(futures[i].get(), i + 1);
}

TEST(Decorator, RunsNoDestructorOfTheProgramsUnderAPoolLock) {
  struct LooksWhenDestroyed {
    explicit LooksWhenDestroyed(const Pool& watched) noexcept : pool(&watched) {}
    LooksWhenDestroyed(const LooksWhenDestroyed&) noexcept = default;
    ~LooksWhenDestroyed() { EXPECT_TRUE(balances(pool->stats())); }
    void operator()() const {}
    const Pool* pool;
  };
  ThreadPoolExecutor pool("guarded", sized(1), carryingRequestId());
  for (int i = 0; i < 3; ++i) pool.execute(LooksWhenDestroyed(pool));
  pool.awaitIdle();
}

TEST(Decorator, NestsSoThatCallerRunsKeepsTheSubmittersContext) {
  ThreadPoolExecutor pool("nested", sized(1, 0, RejectHandler::callerRuns()), carryingRequestId());
  const Occupation busy(pool);
  requestId = 9;
  EXPECT_THROW(pool.submit(boom).get(), std::runtime_error);
  EXPECT_EQ(pool.submit(currentRequest).get(), 9);
  EXPECT_EQ(requestId, 9);
}

TEST(Decorator, OneThatThrowsSkipsOrSwallowsStillResolvesTheFuture) {
  std::function<void(Task&)> around;
  ThreadPoolExecutor pool("odd", sized(1), {.taskDecorator = [&] {
                            return around ? around : throw std::logic_error("none");
                          }});
  EXPECT_THROW(pool.submit(nothing), std::logic_error);
  around = [](Task&) { boom(); };
  EXPECT_THROW(pool.submit(nothing).get(), std::runtime_error);
  around = [](Task&) {};
  EXPECT_THROW(pool.submit(nothing).get(), TaskCancelled);
  around = [](Task& task) { EXPECT_THROW(task(), std::runtime_error); };
  EXPECT_EQ(messageOf<std::runtime_error>([&] { pool.submit(boom).get(); }), "boom");
  pool.awaitIdle();
  EXPECT_EQ(pool.stats().completedTaskCount, 3);
}

}  // namespace
}  // namespace livepool::test
