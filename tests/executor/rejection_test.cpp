#include <livepool/task_group.h>

#include <future>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

/// One busy thread and one queued task, named "old".
struct FullPool {
  explicit FullPool(RejectHandler handler, PoolOptions options = {})
      : pool("full", sized(1, 1, std::move(handler)), withJournal(std::move(options))),
        busy(pool),
        old(pool.submit(nothing, {.name = "old"})) {}

  PoolOptions withJournal(PoolOptions options) const {
    options.hooks = {journalHooks(events)};
    options.onError = errors.onError();
    return quiet(std::move(options));
  }
  std::future<Admission> blockedSubmitter() {
    const int before = metricsOf(pool).blockedSubmitters;
    auto outcome = std::async(std::launch::async, [&] { return pool.execute(nothing); });
    EXPECT_TRUE(eventually([&] { return metricsOf(pool).blockedSubmitters == before + 1; }));
    return outcome;
  }

  Journal events;
  Journal errors;
  ThreadPoolExecutor pool;
  Occupation busy;
  Future<void> old;
};

TEST(Rejection, EveryWayInIsRejectedWhenFullShutDownOrTerminated) {
  FullPool full(RejectHandler::abort());
  const auto expectRejections = [&](bool shutDown) {
    try {
      full.pool.execute(nothing);
      ADD_FAILURE() << "accepted";
    } catch (const RejectedExecution& error) {
      EXPECT_EQ(error.isShutDown(), shutDown);
      EXPECT_THAT(error.what(), HasSubstr(shutDown ? "is shut down" : "is saturated"));
    }
    EXPECT_THROW(full.pool.submit(nothing), RejectedExecution);
    EXPECT_THROW(full.pool.invokeAll(std::vector{&nothing}), RejectedExecution);
    EXPECT_THROW(full.pool.invokeAny(std::vector{&nothing}), RejectedExecution);
    EXPECT_FALSE(full.pool.tryExecute(nothing));
    EXPECT_FALSE(full.pool.trySubmit(nothing));
  };
  expectRejections(false);
  full.pool.shutdown();
  expectRejections(true);
  full.busy.release();
  full.pool.awaitTermination();
  expectRejections(true);
  EXPECT_EQ(rejectedBy(full.pool, "abort"), 12);
  EXPECT_EQ(full.pool.stats().rejectedTaskCount, 18);
  EXPECT_THAT(full.errors.lines(), IsEmpty());
}

TEST(Rejection, DiscardResolvesTheFutureWithTheReason) {
  FullPool full(RejectHandler::discard());
  Future<void> future = full.pool.submit(nothing, {.name = "new"});
  EXPECT_TRUE(future.isCancelled());
  EXPECT_THAT(messageOf<TaskCancelled>([&] { future.get(); }), HasSubstr("discarded"));
  EXPECT_THAT(full.events.lines(), ElementsAre("rejected new"));
  EXPECT_EQ(full.pool.stats().droppedTaskCount, 0);
}

TEST(Rejection, CallerRunsFailsATaskTheSameWayAsAWorker) {
  FullPool full(RejectHandler::callerRuns());
  EXPECT_EQ(full.pool.submit([] { return std::this_thread::get_id(); }).get(),
            std::this_thread::get_id());
  EXPECT_THROW(full.pool.submit(boom).get(), std::runtime_error);
  EXPECT_THAT(full.errors.lines(), IsEmpty());
  EXPECT_EQ(full.pool.execute(boom), Admission::ranInCaller);
  EXPECT_THAT(full.errors.lines(), ElementsAre("boom"));
  EXPECT_EQ(full.pool.stats().acceptedTaskCount, 2);
}

TEST(Rejection, CallerRunsReportsATaskThatItDropsAfterShutdown) {
  FullPool full(RejectHandler::callerRuns());
  full.pool.shutdown();
  EXPECT_EQ(full.pool.execute([] { ADD_FAILURE(); }), Admission::discarded);
  EXPECT_THAT(full.errors.lines(), ElementsAre(HasSubstr("is shut down")));
}

TEST(Rejection, DiscardOldestSwapsTheHeadForTheNewcomerUntilShutdown) {
  FullPool full(RejectHandler::discardOldest());
  Future<void> newcomer = full.pool.submit(nothing, {.name = "new"});
  EXPECT_THAT(messageOf<TaskCancelled>([&] { full.old.get(); }), HasSubstr("evicted"));
  EXPECT_THAT(full.events.lines(), ElementsAre("evicted old"));
  EXPECT_EQ(full.pool.stats().rejectedTaskCount, 0);
  full.pool.shutdown();
  EXPECT_EQ(full.pool.execute(nothing), Admission::discarded);
  full.busy.release();
  EXPECT_NO_THROW(newcomer.get());
}

TEST(Rejection, DiscardOldestWithNothingToEvictDropsTheNewcomer) {
  ThreadPoolExecutor pool("handoff", sized(1, 0, RejectHandler::discardOldest()));
  const Occupation busy(pool);
  EXPECT_EQ(pool.execute(nothing), Admission::discarded);
}

TEST(Rejection, DiscardOldestEvictsTheLowestPriorityAndNeverOneAboveTheNewcomer) {
  ThreadPoolExecutor pool("ranks", sized(1, 2, RejectHandler::discardOldest()));
  const Occupation busy(pool);
  const Future<void> high = pool.submit(nothing, {.priority = Priority::high});
  const Future<void> low = pool.submit(nothing, {.priority = Priority::low});
  const Future<void> normal = pool.submit(nothing);
  EXPECT_TRUE(low.isCancelled());
  EXPECT_EQ(pool.execute(nothing, {.priority = Priority::low}), Admission::discarded);
  EXPECT_FALSE(high.isDone() || normal.isDone());
}

TEST(Rejection, AProgramsHandlerGetsTheCallableBack) {
  struct Job {
    void operator()() const {}
    int id;
  };
  const Journal spilled;
  const ThreadPoolExecutor* seen = nullptr;
  const auto spill = [&](Task task, const TaskInfo& info, ThreadPoolExecutor& pool) {
    EXPECT_EQ(task.target<int>(), nullptr);
    spilled.add(std::string(info.name) + std::to_string(task.target<Job>()->id));
    seen = &pool;
    return Admission::discarded;
  };
  const TaskDecorator decorator = [] { return [](Task& task) { task(); }; };
  for (const TaskDecorator& around : {TaskDecorator(), decorator}) {
    FullPool full(RejectHandler::named("spill"),
                  {.taskDecorator = around, .rejectHandlers = {{"spill", spill}}});
    EXPECT_EQ(full.pool.execute(Job{1}, {.name = "a name that is too long for a short string "}),
              Admission::discarded);
    EXPECT_TRUE(full.pool.submit(Job{2}, {.name = "b"}).isCancelled());
    EXPECT_EQ(seen, &full.pool);
    EXPECT_EQ(rejectedBy(full.pool, "spill"), 2);
  }
  EXPECT_THAT(spilled.lines(),
              ElementsAre(HasSubstr("string 1"), "b2", HasSubstr("string 1"), "b2"));
}

TEST(Rejection, AHandlerThatThrowsLeavesTheLedgerWhole) {
  const auto failing = [](const Task&, const TaskInfo&, ThreadPoolExecutor&) -> Admission {
    boom();
  };
  FullPool full(RejectHandler::named("failing"), {.rejectHandlers = {{"failing", failing}}});
  EXPECT_EQ(messageOf<std::runtime_error>([&] { full.pool.submit(nothing); }), "boom");
  EXPECT_EQ(full.pool.stats().rejectedTaskCount, 1);
  EXPECT_EQ(full.pool.stats().acceptedTaskCount, 2);
}

TEST(Block, EverySubmitterGetsInAsRoomAppears) {
  FullPool full(RejectHandler::block());
  std::array submitters{full.blockedSubmitter(), full.blockedSubmitter(), full.blockedSubmitter()};
  full.busy.release();
  for (auto& submitter : submitters) EXPECT_EQ(submitter.get(), Admission::accepted);
  EXPECT_EQ(full.pool.stats().rejectedTaskCount, 0);
}

TEST(Block, AContinuationThatWasPutOffMayWaitForRoomToo) {
  constexpr int deeperThanContinuationsNest = 40;
  FullPool full(RejectHandler::block());
  Future<void> done = ThreadPoolExecutor("other").submit(nothing);
  std::function<void(int)> nest = [&](int depth) {
    if (depth > 1) done.onComplete([&, depth] { nest(depth - 1); });
    full.pool.execute(nothing);
  };
  auto submitter = std::async(std::launch::async, nest, deeperThanContinuationsNest);
  ASSERT_TRUE(eventually([&] { return metricsOf(full.pool).blockedSubmitters > 0; }));
  full.busy.release();
  submitter.get();
  EXPECT_EQ(full.pool.stats().acceptedTaskCount, 2 + deeperThanContinuationsNest);
}

TEST(Block, AnyChangeThatMakesRoomReachesEveryBlockedSubmitter) {
  const std::vector<PoolConfig> changes{{.queueCapacity = 3},
                                        {.maximumPoolSize = 3},
                                        {.rejectHandler = RejectHandler::discardOldest()}};
  for (const PoolConfig& change : changes) {
    FullPool full(RejectHandler::block());
    std::array submitters{full.blockedSubmitter(), full.blockedSubmitter()};
    full.pool.reconfigure(change);
    for (auto& submitter : submitters) EXPECT_EQ(submitter.get(), Admission::accepted);
  }
}

TEST(Block, ACancellationMakesRoom) {
  FullPool full(RejectHandler::block());
  auto submitter = full.blockedSubmitter();
  full.old.cancel();
  EXPECT_EQ(submitter.get(), Admission::accepted);
}

TEST(Block, ThrowsAtShutdownAndAtATimeoutThatIsSetMeanwhile) {
  FullPool full(RejectHandler::block());
  auto timed = full.blockedSubmitter();
  full.pool.reconfigure({.blockTimeout = 1ms});
  EXPECT_THAT(messageOf<RejectedExecution>([&] { timed.get(); }), HasSubstr("blockTimeout"));
  full.pool.reconfigure({.blockTimeout = off});
  auto untimed = full.blockedSubmitter();
  full.pool.shutdown();
  EXPECT_THAT(messageOf<RejectedExecution>([&] { untimed.get(); }), HasSubstr("shut down"));
  EXPECT_EQ(rejectedBy(full.pool, "block"), 2);
}

TEST(Block, ThePoolsOwnWorkersThrowInsteadOfWaiting) {
  ThreadPoolExecutor pool("self", sized(1, 0, RejectHandler::block()));
  Future<void> future = pool.submit([&] { pool.execute(nothing); });
  EXPECT_THAT(messageOf<RejectedExecution>([&] { future.get(); }), HasSubstr("own workers"));
}

}  // namespace
}  // namespace livepool::test
