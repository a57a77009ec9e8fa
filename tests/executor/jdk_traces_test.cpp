// Replays the states recorded from OpenJDK's ThreadPoolExecutor: see jdk_traces/FORMAT.md.

#include <fstream>
#include <nlohmann/json.hpp>

#include "executor/held_tasks.h"

namespace livepool::test {
namespace {

using nlohmann::json;

class Replay final : public ExecutorHooks {
 public:
  explicit Replay(const json& config)
      : pool_("trace",
              {.corePoolSize = config["corePoolSize"].get<int>(),
               .maximumPoolSize = config["maximumPoolSize"].get<int>(),
               .keepAlive = 1h,
               .queueCapacity = config["queueCapacity"].get<int>(),
               .rejectHandler = RejectHandler::named(config["rejectHandler"])},
              quiet({.hooks = {{std::shared_ptr<void>(), this}}})) {}

  ~Replay() override {
    pool_.shutdownNow();
    tasks_.endAll();
    pool_.awaitTermination();
  }

  void step(const json& step) {
    json expected = step["expect"];
    const json answers = perform(step);
    for (const char* key : {"outcome", "evicted", "started", "returned"}) {
      ASSERT_EQ(answers.value(key, json()), expected.value(key, json())) << key;
      expected.erase(key);
    }
    const bool expires = step["op"] == "expireIdle" || step.value("thenExpireIdle", false);
    if (expires) pool_.setKeepAlive(1ms);
    ASSERT_TRUE(eventually([&] { return state() == expected; }))
        << state() << " is not " << expected;
    if (!expires) return;
    std::this_thread::sleep_for(3ms);  // time for the pool to shrink too far
    ASSERT_EQ(state(), expected);
    pool_.setKeepAlive(1h);
  }

  void dropped(const TaskInfo& task, DropReason reason) override {
    if (reason == DropReason::evicted) evicted_ = std::stoi(std::string(task.name));
  }
  void terminated() override { ++terminatedCalls_; }

 private:
  json perform(const json& step) {
    const std::string op = step["op"];
    json answers = json::object();
    if (op == "execute") {
      answers["outcome"] = execute(step["task"]);
      if (evicted_) answers["evicted"] = *std::exchange(evicted_, std::nullopt);
    } else if (op == "finish") {
      tasks_.end(step["task"], step["throws"]);
    } else if (op == "setCorePoolSize" || op == "setMaximumPoolSize") {
      try {
        op == "setCorePoolSize" ? pool_.setCorePoolSize(step["value"])
                                : pool_.setMaximumPoolSize(step["value"]);
        answers["outcome"] = "ok";
      } catch (const InvalidConfig&) {
        answers["outcome"] = "invalid";
      }
    } else if (op == "setRejectHandler") {
      pool_.setRejectHandler(RejectHandler::named(step["value"]));
    } else if (op == "prestartCoreThread") {
      answers["started"] = pool_.prestartCoreThread() ? 1 : 0;
    } else if (op == "prestartAllCoreThreads") {
      answers["started"] = pool_.prestartAllCoreThreads();
    } else if (op == "allowCoreThreadTimeOut") {
      pool_.reconfigure({.allowCoreThreadTimeOut = step["value"].get<bool>()});
    } else if (op == "shutdown") {
      pool_.shutdown();
    } else if (op == "shutdownNow") {
      answers["returned"] = json::array();
      for (const Task& task : pool_.shutdownNow())
        answers["returned"].push_back(std::stoi(std::string(task.name())));
    } else {
      EXPECT_EQ(op, "expireIdle");
    }
    return answers;
  }

  std::string execute(int id) {
    try {
      const Admission admission = pool_.execute(tasks_.task(id), {.name = std::to_string(id)});
      return admission == Admission::accepted      ? "accepted"
             : admission == Admission::ranInCaller ? "ranInCaller"
                                                   : "dropped";
    } catch (const RejectedExecution&) {
      return "threw";
    }
  }

  json state() {
    const PoolStats stats = pool_.stats();
    json state{{"poolSize", stats.poolSize},
               {"activeCount", stats.activeCount},
               {"queueSize", stats.queueSize},
               {"largestPoolSize", stats.largestPoolSize},
               {"completedTaskCount", stats.completedTaskCount},
               {"running", json::array()},
               {"interrupted", json::array()},
               {"isShutdown", pool_.isShutdown()},
               {"isTerminated", pool_.isTerminated()},
               {"terminatedCalls", terminatedCalls_.load()}};
    for (const auto& [id, token] : tasks_.running()) {
      state["running"].push_back(id);
      if (token.stop_requested()) state["interrupted"].push_back(id);
    }
    return state;
  }

  HeldTasks tasks_;
  std::optional<int> evicted_;
  std::atomic<int> terminatedCalls_ = 0;
  ThreadPoolExecutor pool_;
};

TEST(JdkTraces, EveryScenarioReplaysWithNoDifference) {
  std::ifstream traces(LIVEPOOL_JDK_TRACES);
  int replayed = 0;
  for (std::string line; std::getline(traces, line); ++replayed) {
    const json scenario = json::parse(line);
    Replay replay(scenario["config"]);
    for (const json& step : scenario["steps"]) {
      ASSERT_NO_FATAL_FAILURE(replay.step(step)) << scenario["id"] << ": " << step;
    }
  }
  EXPECT_EQ(replayed, 300);
}

}  // namespace
}  // namespace livepool::test
