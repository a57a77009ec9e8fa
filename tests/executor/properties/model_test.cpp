#include <map>

#include "executor/held_tasks.h"
#include "executor/properties/pool_model.h"
#include "executor/properties/random_schedule.h"

namespace livepool::test {
namespace {

/// Does the same random things to a real pool and to the model.
class Comparison final : public ExecutorHooks {
 public:
  explicit Comparison(Dice& dice)
      : dice_(dice),
        pool_("model",
              {.corePoolSize = dice.between(0, 2),
               .maximumPoolSize = dice.between(2, 4),
               .keepAlive = 1h,
               .queueCapacity = dice.between(0, 4),
               .blockTimeout = 0s},
              quiet({.hooks = {{std::shared_ptr<void>(), this}}})),
        model_{pool_.config()} {}

  ~Comparison() override {
    pool_.shutdownNow();
    tasks_.endAll();
    futures_.clear();
    pool_.awaitTermination();
  }

  void step() {
    const int roll = dice_.between(0, 99);
    if (roll < 45) {
      submit();
    } else if (roll < 65) {
      finish();
    } else if (roll < 73) {
      cancel();
    } else if (roll < 88) {
      reconfigure();
    } else if (roll < 91) {
      EXPECT_EQ(pool_.prestartCoreThread(), model_.prestart());
    } else if (roll < 98) {
      letATimeoutStrike();
    } else {
      shutDown();
    }
    expectAgreement();
  }

  void dropped(const TaskInfo& task, DropReason /*reason*/) override {
    const std::lock_guard lock(mutex_);
    EXPECT_TRUE(dropped_.insert(std::stoi(std::string(task.name))).second);
  }

 private:
  void submit() {
    const int id = ++lastId_;
    const TaskOptions options{std::to_string(id), dice_.among({Priority::low, Priority::normal,
                                                               Priority::normal, Priority::high})};
    auto task = tasks_.task(id);
    const int way = dice_.between(0, 3);
    std::string outcome = "accepted";
    try {
      if (way == 0) {
        outcome = std::array{"accepted", "ranInCaller", "discarded"}.at(
            static_cast<std::size_t>(pool_.execute(task, options)));
      } else if (way == 1) {
        const Future<void>& future = futures_[id] = pool_.submit(task, options);
        if (future.isDone()) outcome = future.isCancelled() ? "discarded" : "ranInCaller";
      } else if (way == 2) {
        if (!pool_.tryExecute(task, options)) outcome = "refused";
      } else if (auto future = pool_.trySubmit(task, options)) {
        futures_[id] = std::move(*future);
      } else {
        outcome = "refused";
      }
    } catch (const RejectedExecution&) {
      outcome = "threw";
    }
    EXPECT_EQ(outcome, model_.execute(id, options.priority, way >= 2));
  }

  void finish() {
    if (model_.running.empty()) return;
    const int id = *std::next(model_.running.begin(),
                              dice_.between(0, static_cast<int>(model_.running.size()) - 1));
    const bool throws = id % 5 == 0;
    tasks_.end(id, throws);
    model_.finish(id, throws);
  }

  void cancel() {
    const auto future = futures_.lower_bound(lastId_ - dice_.between(0, 6));
    if (future == futures_.end()) return;
    EXPECT_EQ(future->second.cancel(), model_.cancel(future->first));
  }

  void reconfigure() {
    PoolConfig patch;
    if (dice_.oneIn(2)) patch.corePoolSize = dice_.between(-1, 4);
    if (dice_.oneIn(2)) patch.maximumPoolSize = dice_.between(0, 6);
    if (dice_.oneIn(2)) patch.queueCapacity = dice_.among({0, 1, 2, 5, unbounded});
    if (dice_.oneIn(2))
      patch.rejectHandler = RejectHandler::named(
          std::string(builtInRejectHandlers.at(static_cast<std::size_t>(dice_.between(0, 4)))));
    if (dice_.oneIn(3)) patch.allowCoreThreadTimeOut = dice_.oneIn(2);
    if (dice_.oneIn(3)) patch.growth = dice_.among({Growth::queueFirst, Growth::threadsFirst});
    if (dice_.oneIn(4)) patch.blockTimeout = dice_.among({0us, 50us});
    if (dice_.oneIn(4)) patch.drainTimeout = dice_.among<Duration>({0s, off});
    if (dice_.oneIn(4)) patch.threadNamePrefix = dice_.among({"a-", "b-"});
    bool applied = true;
    try {
      pool_.reconfigure(patch);
    } catch (const InvalidConfig&) {
      applied = false;
    } catch (const PoolShutDown&) {
      applied = false;
    }
    EXPECT_EQ(applied, model_.reconfigure(patch));
    EXPECT_EQ(pool_.config(), model_.config);
  }

  void letATimeoutStrike() {
    if (model_.shutDown) return;
    const int which = dice_.between(0, 2);
    if (which == 0) {
      pool_.setKeepAlive(1us);
      model_.expireIdleThreads();
    } else if (which == 1) {
      pool_.reconfigure({.queueTimeout = 1ns});
      model_.dropQueue();
    } else {
      pool_.reconfigure({.runTimeout = 1ns});
      model_.stopped = model_.running;
    }
    expectAgreement();
    pool_.reconfigure({.keepAlive = 1h, .queueTimeout = off, .runTimeout = off});
  }

  void shutDown() {
    if (dice_.oneIn(2)) {
      pool_.shutdown();
    } else {
      std::vector<int> returned;
      for (const Task& task : pool_.shutdownNow())
        returned.push_back(std::stoi(std::string(task.name())));
      EXPECT_EQ(returned, model_.dropQueue());
      model_.stopped = model_.running;
    }
    model_.shutdown();
  }

  using State = std::map<std::string, std::set<int>>;

  State expected() const {
    const PoolModel& m = model_;
    State state{{"threads", {m.threads}},
                {"largest", {m.largest}},
                {"queued", {static_cast<int>(m.queue.size())}},
                {"accepted", {m.accepted}},
                {"completed", {m.completed}},
                {"failed", {m.failed}},
                {"rejected", {m.rejected}},
                {"terminated", {m.shutDown && m.threads == 0 ? 1 : 0}},
                {"running", m.running},
                {"stopped", m.stopped},
                {"dropped", m.dropped},
                {"pending", {}}};
    for (const auto& [id, future] : futures_) {
      if (m.running.contains(id) || std::ranges::contains(m.queue, id, &PoolModel::Queued::id))
        state["pending"].insert(id);
    }
    return state;
  }

  State actual() {
    const PoolStats stats = pool_.stats();
    EXPECT_TRUE(balances(stats));
    const auto count = [](std::int64_t number) { return std::set{static_cast<int>(number)}; };
    const std::lock_guard lock(mutex_);
    State state{{"threads", {stats.poolSize}},
                {"largest", {stats.largestPoolSize}},
                {"queued", {stats.queueSize}},
                {"accepted", count(stats.acceptedTaskCount)},
                {"completed", count(stats.completedTaskCount)},
                {"failed", count(stats.failedTaskCount)},
                {"rejected", count(stats.rejectedTaskCount)},
                {"terminated", {stats.state == RunState::terminated ? 1 : 0}},
                {"running", {}},
                {"stopped", {}},
                {"dropped", dropped_},
                {"pending", {}}};
    for (const auto& [id, token] : tasks_.running()) {
      state["running"].insert(id);
      if (token.stop_requested()) state["stopped"].insert(id);
    }
    for (const auto& [id, future] : futures_) {
      if (!future.isDone()) state["pending"].insert(id);
    }
    return state;
  }

  void expectAgreement() {
    const State wanted = expected();
    if (!eventually([&] { return actual() == wanted; }, 10s)) {
      EXPECT_EQ(actual(), wanted);
    }
  }

  Dice& dice_;
  std::mutex mutex_;
  std::set<int> dropped_;
  HeldTasks tasks_;
  std::map<int, Future<void>> futures_;
  int lastId_ = 0;
  ThreadPoolExecutor pool_;
  PoolModel model_;
};

TEST(Properties, ThePoolAgreesWithASequentialModel) {
  forEachSeed(200, [](Dice& dice) {
    Comparison comparison(dice);
    for (int step = 0; step < 80 && !HasFailure(); ++step) comparison.step();
  });
}

}  // namespace
}  // namespace livepool::test
