#include "executor/fixtures.h"

namespace livepool::test {
namespace {

std::string refusedField(const std::function<void()>& action) {
  try {
    action();
  } catch (const InvalidConfig& error) {
    return error.field();
  }
  return "nothing was refused";
}

TEST(Reconfigure, ABadValueIsRefusedByNameAndAltersNothing) {
  const std::vector<std::pair<PoolConfig, std::string>> cases{
      {{.corePoolSize = -1}, "corePoolSize"},
      {{.corePoolSize = 5, .maximumPoolSize = 4}, "corePoolSize"},
      {{.maximumPoolSize = 0}, "maximumPoolSize"},
      {{.corePoolSize = 1, .maximumPoolSize = 4097}, "maximumPoolSize"},
      {{.corePoolSize = 1, .keepAlive = -1ms}, "keepAlive"},
      {{.keepAlive = off}, "keepAlive"},
      {{.keepAlive = 0s, .allowCoreThreadTimeOut = true}, "keepAlive"},
      {{.queueCapacity = -1}, "queueCapacity"},
      {{.rejectHandler = RejectHandler::named("spill")}, "rejectHandler"},
      {{.queueTimeout = 0s}, "queueTimeout"},
      {{.runTimeout = 0s}, "runTimeout"},
      {{.threadNamePrefix = "a\nb"}, "threadNamePrefix"},
  };
  ThreadPoolExecutor pool("strict", {.corePoolSize = 2, .maximumPoolSize = 4});
  const ResolvedConfig before = pool.config();
  for (const auto& test : cases) {
    EXPECT_EQ(refusedField([&] { ThreadPoolExecutor("new", test.first); }), test.second);
    EXPECT_EQ(refusedField([&] { pool.reconfigure(test.first); }), test.second);
  }
  EXPECT_EQ(refusedField([&] { pool.setCorePoolSize(5); }), "corePoolSize");
  EXPECT_EQ(refusedField([&] { pool.setMaximumPoolSize(1); }), "maximumPoolSize");
  EXPECT_EQ(pool.config(), before);
}

TEST(Reconfigure, BadNamesAndOptionsAreRefused) {
  for (const std::string& name :
       {std::string(), std::string("-a"), std::string("a b"), std::string(65, 'a')}) {
    EXPECT_EQ(refusedField([&] { ThreadPoolExecutor{name}; }), "name");
  }
  const auto handler = [](const Task&, const TaskInfo&, ThreadPoolExecutor&) {
    return Admission::discarded;
  };
  const std::vector<std::pair<PoolOptions, std::string>> cases{
      {{.hooks = {nullptr}}, "hooks"},
      {{.threadFactory = {.stackSize = 1}}, "threadFactory"},
      {{.rejectHandlers = {{"spill", nullptr}}}, "rejectHandlers"},
      {{.rejectHandlers = {{"CallerRunsPolicy", handler}}}, "rejectHandlers"},
      {{.threadLimit = 0}, "threadLimit"},
  };
  for (const auto& test : cases)
    EXPECT_EQ(refusedField([&] { ThreadPoolExecutor("a", {}, test.first); }), test.second);
}

TEST(Reconfigure, EveryFieldReadsBackAsItWasSet) {
  ThreadPoolExecutor pool("all", {}, quiet());
  pool.reconfigure({3, 9, 5s, unbounded, RejectHandler::block(), true, Growth::threadsFirst, 1s, 2s,
                    3s, 4s, "x-"});
  EXPECT_EQ(pool.config(), (ResolvedConfig{3, 9, 5s, unbounded, RejectHandler::block(), true,
                                           Growth::threadsFirst, 1s, 2s, 3s, 4s, "x-"}));
  pool.reconfigure({.runTimeout = std::chrono::hours::max()});
  EXPECT_EQ(pool.config().runTimeout, off);
}

TEST(Reconfigure, CoreAndMaximumMoveTogetherInEitherDirection) {
  ThreadPoolExecutor pool("both", {.corePoolSize = 2, .maximumPoolSize = 4}, quiet());
  const Gate gate;
  for (int i = 0; i < 20; ++i) pool.execute(gate.task());
  pool.reconfigure({.corePoolSize = 8, .maximumPoolSize = 16});
  EXPECT_TRUE(gate.reachedBy(8));
  pool.reconfigure({.corePoolSize = 2, .maximumPoolSize = 4});
  gate.open();
  EXPECT_TRUE(sizeBecomes(pool, 4));
  EXPECT_EQ(pool.stats().largestPoolSize, 8);
}

TEST(Reconfigure, AQueueShrunkBelowItsLengthKeepsItsTasksAndAdmitsNone) {
  ThreadPoolExecutor pool("shrunk", sized(1, 8), quiet());
  {
    const Occupation busy(pool);
    for (int i = 0; i < 5; ++i) pool.execute(nothing);
    for (const int capacity : {5, 2, 0}) {
      pool.reconfigure({.queueCapacity = capacity});
      EXPECT_FALSE(pool.tryExecute(nothing));
      EXPECT_EQ(pool.stats().queueSize, 5);
    }
    pool.reconfigure({.queueCapacity = 6});
    EXPECT_TRUE(pool.tryExecute(nothing));
  }
  pool.awaitIdle();
  EXPECT_EQ(pool.stats().completedTaskCount, 7);
}

TEST(Reconfigure, SwitchingToThreadsFirstStartsThreadsForTheBacklog) {
  ThreadPoolExecutor pool("late", {.corePoolSize = 1, .maximumPoolSize = 8}, quiet());
  const Gate gate;
  for (int i = 0; i < 4; ++i) pool.execute(gate.task());
  pool.reconfigure({.growth = Growth::threadsFirst});
  EXPECT_TRUE(gate.reachedBy(4));
  EXPECT_EQ(pool.stats().poolSize, 4);
  gate.open();
}

TEST(Reconfigure, FromInsideATaskItStopsNoTask) {
  ThreadPoolExecutor pool("inside", sized(2), quiet());
  EXPECT_FALSE(pool.submit([&](const std::stop_token& token) {
                     pool.reconfigure(sized(1));
                     return token.stop_requested();
                   })
                   .get());
}

TEST(Reconfigure, AfterShutdownItThrows) {
  ThreadPoolExecutor pool("over");
  pool.shutdown();
  EXPECT_THROW(pool.setCorePoolSize(1), PoolShutDown);
}

TEST(Reconfigure, TheProgramCanVetoAChangeButNotMakeOneMeanwhile) {
  ThreadPoolExecutor* self = nullptr;
  const auto validate = [&](const ResolvedConfig& config) {
    if (self != nullptr && self->config().queueCapacity > config.queueCapacity)
      throw InvalidConfig("queueCapacity", "only grows");
    if (config.keepAlive == 1s) self->setKeepAlive(2s);
  };
  ThreadPoolExecutor pool("vetoed", {}, {.validate = validate});
  self = &pool;
  EXPECT_EQ(refusedField([&] { pool.reconfigure({.queueCapacity = 1}); }), "queueCapacity");
  EXPECT_THAT(messageOf<std::logic_error>([&] { pool.setKeepAlive(1s); }), HasSubstr("validate"));
  EXPECT_EQ(pool.managed()->configStatus().revision, 1U);
}

TEST(KeepAlive, SurplusThreadsLeaveAfterItAndNeverUndershootCore) {
  ThreadPoolExecutor pool(
      "surplus", {.corePoolSize = 2, .maximumPoolSize = 8, .keepAlive = 50ms, .queueCapacity = 0});
  auto busy = std::make_unique<Occupation>(pool, 8);
  const auto released = std::chrono::steady_clock::now();
  busy.reset();
  ASSERT_TRUE(eventually([&] { return pool.stats().poolSize < 8; }));
  EXPECT_GE(std::chrono::steady_clock::now() - released, 50ms);
  EXPECT_TRUE(sizeBecomes(pool, 2));
  EXPECT_FALSE(eventually([&] { return pool.stats().poolSize < 2; }, 100ms));
}

TEST(KeepAlive, ChangesReachThreadsThatAreAlreadyIdle) {
  ThreadPoolExecutor pool(
      "idle", {.corePoolSize = 2, .maximumPoolSize = 6, .keepAlive = 1h, .queueCapacity = 0},
      quiet());
  Occupation(pool, 6).release();
  pool.awaitIdle();
  pool.setMaximumPoolSize(4);
  EXPECT_TRUE(sizeBecomes(pool, 4));
  pool.setKeepAlive(1ms);
  EXPECT_TRUE(sizeBecomes(pool, 2));
  pool.reconfigure({.allowCoreThreadTimeOut = true});
  EXPECT_TRUE(sizeBecomes(pool, 0));
}

TEST(KeepAlive, ATrickleOfTasksDoesNotKeepTheThreadsOfASpike) {
  ThreadPoolExecutor pool(
      "spike", {.corePoolSize = 1, .maximumPoolSize = 16, .keepAlive = 200ms, .queueCapacity = 0});
  Occupation(pool, 16).release();
  // Taking turns, sixteen threads would each get a task well within the keep-alive.
  EXPECT_TRUE(eventually([&] {
    pool.awaitIdle();
    pool.execute(nothing);
    return pool.stats().poolSize <= 2;
  }));
}

}  // namespace
}  // namespace livepool::test
