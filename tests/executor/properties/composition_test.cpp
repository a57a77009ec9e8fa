// Random programs of futures, chains, groups, batches and timers, with nested waits, on pools of
// any handler, while they are shut down.

#include <livepool/completion_service.h>
#include <livepool/task_group.h>

#include <deque>

#include "base/scope_exit.h"
#include "executor/fixtures.h"
#include "executor/properties/random_schedule.h"

namespace livepool::test {
namespace {

/// One task of a program. Its name is its number.
struct Piece {
  std::string name;
  std::atomic<int> runs = 0;
  /// A pool ran it as a task of its own, and not in the caller.
  std::atomic<bool> ranAsTask = false;
  /// A hook was told that it was rejected or dropped.
  std::atomic<bool> isReported = false;
  /// Its submission returned, or the stage before it succeeded and nobody cancelled it.
  std::atomic<bool> isOwed = false;
  /// It may borrow from a frame that has gone, or `cancel` said that it would not run.
  std::atomic<bool> mustNotStart = false;
  /// For a stage: the one before it, if that is on the same pool and the pool cannot have ended.
  std::atomic<const Piece*> follows = nullptr;

  TaskOptions options() const { return {.name = name}; }
};

class Program final : public ExecutorHooks {
 public:
  explicit Program(Dice& dice)
      : stops_(dice.oneIn(3)),
        side_("side", randomConfig(dice), options()),
        timers_("timers",
                {.corePoolSize = dice.between(2, 3),
                 .keepAlive = 100us,
                 .queueCapacity = dice.among({2, 1024}),
                 .rejectHandler = RejectHandler::named(dice.among({"abort", "discard", "block"})),
                 .allowCoreThreadTimeOut = dice.oneIn(2)},
                options()),
        pool_("main", randomConfig(dice), options(true)) {}

  void run(Dice& dice) {
    const auto submitter = [&](Dice own) {
      for (int i = 0; i < requestsEach; ++i, ++requests_) step(own, 3);
    };
    std::array submitters{std::jthread(submitter, dice.fork()),
                          std::jthread(submitter, dice.fork())};
    const int shutdownAt = dice.between(requestsEach, 2 * requestsEach);
    EXPECT_TRUE(eventually([&] { return requests_ >= shutdownAt; })) << "a submitter hangs";
    isShuttingDown_ = true;
    std::vector<Task> rest;
    stops_ ? static_cast<void>(rest = pool_.shutdownNow()) : pool_.shutdown();
    if (!pool_.awaitTermination(patience)) {
      ADD_FAILURE() << "the pool hangs";
      std::quick_exit(1);
    }
    for (Task& task : rest) detail::exceptionFrom(task);
    rest.clear();
    for (std::jthread& thread : submitters) thread.join();
    for (ExecutorService* pool : std::initializer_list<ExecutorService*>{&timers_, &side_}) {
      pool->shutdown();
      EXPECT_TRUE(pool->awaitTermination(patience));
    }
    check();
  }

  void beforeExecute(const TaskInfo& task) override { pieceOf(task).ranAsTask = true; }
  void rejected(const TaskInfo& task) override { pieceOf(task).isReported = true; }
  void dropped(const TaskInfo& task, DropReason /*reason*/) override {
    pieceOf(task).isReported = true;
  }

 private:
  static constexpr int requestsEach = 12;
  static inline thread_local bool isWorker = false;

  static PoolConfig randomConfig(Dice& dice) {
    const int core = dice.between(0, 2);
    return {.corePoolSize = core,
            .maximumPoolSize = std::max(1, core + dice.between(0, 1)),
            .keepAlive = dice.among<Duration>({50us, 1h}),
            .queueCapacity = dice.among({0, 1, 4, 1024}),
            .rejectHandler = RejectHandler::named(std::string(
                builtInRejectHandlers.at(static_cast<std::size_t>(dice.between(0, 4)))))};
  }
  PoolOptions options(bool isMain = false) {
    return quiet({.hooks = {{std::shared_ptr<void>(), this}},
                  .threadFactory = {.onStart = [isMain] { isWorker = isMain; }}});
  }

  Piece& newPiece() {
    const std::lock_guard lock(mutex_);
    Piece& piece = pieces_.emplace_back();
    piece.name = std::to_string(pieces_.size() - 1);
    return piece;
  }
  Piece& pieceOf(const TaskInfo& task) {
    const std::lock_guard lock(mutex_);
    return task.name.empty() ? unnamed_ : pieces_.at(std::stoul(std::string(task.name)));
  }

  /// The callable of `piece`. Above depth 0 it takes further steps. `next` is the stage after it.
  auto body(Piece& piece, Dice& dice, int depth, Piece* next = nullptr) {
    return [this, &piece, seed = dice.between(0, 1 << 30), depth, next, capture = captures_] {
      EXPECT_FALSE(piece.mustNotStart) << "piece " << piece.name;
      ++piece.runs;
      Dice own(static_cast<std::uint64_t>(seed));
      for (int steps = depth > 0 ? own.between(0, 2) : 0; steps > 0; --steps) step(own, depth - 1);
      if (own.oneIn(16)) boom();
      if (next != nullptr) next->isOwed = true;
    };
  }

  /// A task waits only for those that it started, so the program itself has no deadlock.
  void step(Dice& dice, int depth) {
    try {
      const int way = dice.between(0, 8);
      if (way < 4) chain(dice, depth);
      if (way == 4 || way == 5) group(dice, depth);
      if (way == 6) completions(dice, depth);
      if (way == 7) batch(dice, depth);
      if (way == 8) detour(dice);
    } catch (const std::runtime_error&) {
      return;  // a refusal, a cancellation or a task's own failure
    }
  }

  void chain(Dice& dice, int depth) {
    std::vector<Piece*> stages(static_cast<std::size_t>(dice.between(1, 4)));
    for (Piece*& stage : stages) stage = &newPiece();
    const int ending = dice.between(0, 5);
    const bool cancels = ending == 0;
    const auto stage = [&](std::size_t i, int ownDepth) {
      return body(*stages[i], dice, ownDepth,
                  !cancels && i + 1 < stages.size() ? stages[i + 1] : nullptr);
    };
    const auto anyPool = [&] {
      return dice.among<Executor*>({&pool_, &pool_, &pool_, &side_, &timers_});
    };

    Executor* pool = anyPool();
    Future<void> future =
        pool == &timers_
            ? timers_.schedule(stage(0, 0), dice.among({0us, 200us}), stages[0]->options())
            : pool->submit(stage(0, pool == &pool_ ? depth : 0), stages[0]->options());
    stages[0]->isOwed = true;
    for (std::size_t i = 1; i < stages.size(); ++i) {
      Executor* const earlier = std::exchange(pool, anyPool());
      future = future.then(*pool, stage(i, 0), stages[i]->options());
      if (pool == earlier && (isWorker || !isShuttingDown_)) stages[i]->follows = stages[i - 1];
    }
    if (cancels && future.cancel()) stages.back()->mustNotStart = true;
    // A thread outside the pool could wait for ever for a task that `shutdownNow` returned.
    if (ending < 4 && (isWorker || !stops_)) {
      future.wait();
      for (Piece* piece : stages) piece->mustNotStart = true;
    } else if (stops_ && isWorker) {
      // A stopped worker that has waited in vain cancels the tasks whose futures it destroys.
      const std::lock_guard lock(mutex_);
      kept_.push_back(std::move(future));
    }
  }

  void group(Dice& dice, int depth) {
    std::vector<Piece*> children(static_cast<std::size_t>(dice.between(1, 5)));
    for (Piece*& child : children) child = &newPiece();
    const detail::ScopeExit atTheEnd([&] {
      for (Piece* child : children) child->mustNotStart = true;
    });
    TaskGroup tasks(pool_);
    try {
      for (Piece* child : children) {
        tasks.run(body(*child, dice, depth), child->options());
        child->isOwed = true;
      }
    } catch (const RejectedExecution& error) {
      EXPECT_TRUE(error.isShutDown() && (stops_ || !isWorker)) << error.what();
      return;
    }
    if (dice.oneIn(4) || (stops_ && !isWorker)) return;
    const std::exception_ptr failure = detail::exceptionFrom([&] { tasks.wait(); });
    for (const Piece* child : children) EXPECT_TRUE(child->runs == 1 || stops_ || !isWorker);
    if (failure) std::rethrow_exception(failure);
  }

  void completions(Dice& dice, int depth) {
    if (stops_ && !isWorker) return;
    CompletionService<void> results(pool_);
    detail::exceptionFrom([&] {
      for (int i = dice.between(1, 4); i > 0; --i) {
        Piece& child = newPiece();
        results.submit(body(child, dice, depth), child.options());
        child.isOwed = true;
      }
    });
    while (results.pending() > 0) EXPECT_TRUE(results.take().isDone());
  }

  void batch(Dice& dice, int depth) {
    const Duration timeout = dice.oneIn(2) || (stops_ && !isWorker) ? 300us : off;
    const std::array pieces{&newPiece(), &newPiece()};
    const detail::ScopeExit atTheEnd([&] {
      for (Piece* piece : pieces) piece->mustNotStart = true;
    });
    const std::array callables{body(*pieces[0], dice, depth), body(*pieces[1], dice, depth)};
    dice.oneIn(2) ? pool_.invokeAny(callables, timeout)
                  : static_cast<void>(pool_.invokeAll(callables, timeout));
  }

  /// Waits for the side pool, which waits for the main one.
  void detour(Dice& dice) {
    if (stops_) return;  // the side pool could wait for ever for a task that `shutdownNow` returned
    Piece& inner = newPiece();
    side_
        .submit([this, &inner, task = body(inner, dice, 0)] {
          Future<void> future = pool_.submit(task, inner.options());
          inner.isOwed = true;
          future.get();
        })
        .get();
  }

  void check() {
    EXPECT_TRUE(std::ranges::all_of(kept_, &Future<void>::isDone));
    kept_.clear();
    for (const Piece& piece : pieces_) {
      ASSERT_LE(piece.runs, 1) << "piece " << piece.name;
      if (!piece.isOwed || piece.runs == 1) continue;
      ASSERT_TRUE(piece.isReported) << "piece " << piece.name << " was lost";
      const Piece* const earlier = piece.follows;
      ASSERT_TRUE(earlier == nullptr || !earlier->ranAsTask || stops_)
          << "stage " << piece.name << " was refused by the pool that set it off";
    }
    for (const Pool* pool : std::initializer_list<const Pool*>{&pool_, &side_, &timers_})
      EXPECT_TRUE(balances(pool->stats()));
    EXPECT_EQ(captures_.use_count(), 1);
  }

  /// Whether it ends with `shutdownNow`.
  const bool stops_;
  std::atomic<bool> isShuttingDown_ = false;
  std::atomic<int> requests_ = 0;
  std::shared_ptr<int> captures_ = std::make_shared<int>();
  std::mutex mutex_;
  std::deque<Piece> pieces_;
  Piece unnamed_;
  std::vector<Future<void>> kept_;
  ThreadPoolExecutor side_;
  ScheduledThreadPoolExecutor timers_;
  ThreadPoolExecutor pool_;
};

TEST(Properties, EachAcceptedPieceOfAComposedProgramRunsOrIsReported) {
  forEachSeed(300, [](Dice& dice) { Program(dice).run(dice); });
}

}  // namespace
}  // namespace livepool::test
