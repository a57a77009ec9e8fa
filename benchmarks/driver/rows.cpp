#include "driver/rows.h"

namespace bench {
namespace {

using Names = std::vector<std::string>;

const Names cpp{"mutex", "Asio", "moodycamel", "oneTBB", "folly", "Taskflow"};
const Names jdk{"JDK"};
const Names mutex{"mutex"};

Names operator+(Names some, const Names& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

class Planner {
 public:
  void against(const std::string& title, const std::string& request, const Names& peers,
               double ratio) {
    plan.rows.push_back({title, request, "ns", peers});
    plan.targets.push_back({{title}, peers, ratio});
  }
  void atMost(const Row& row, double bound) {
    plan.rows.push_back(row);
    plan.targets.push_back({{row.title}, {}, 1, bound});
  }
  void report(const std::string& title, const std::string& request, const Names& peers = {}) {
    plan.rows.push_back({title, request, "ns", peers});
  }

  void emptyTasks() {
    for (const auto& [producers, workers] :
         {std::pair(1, 1), {1, 2}, {2, 2}, {4, 4}, {8, 16}, {2, 64}}) {
      const std::string title =
          "Empty tasks, " + std::to_string(producers) + "x" + std::to_string(workers);
      report(title, "empty " + std::to_string(producers) + " " + std::to_string(workers) + " 0",
             cpp + jdk + Names{"mutex+metrics"});
      plan.headline.push_back(title);
      plan.targets.push_back({{title}, cpp, 2});
      plan.targets.push_back({{title}, jdk, producers == 1 || workers == 64 ? 2.0 : 1.0});
    }
    plan.targets.insert(plan.targets.begin(), {plan.headline, cpp, 4});
  }

  void otherShapes() {
    report("Empty tasks, 3x7", "empty 3 7 0", cpp + jdk);
    report("Empty tasks, 32x1", "empty 32 1 0", cpp + jdk);
    report("Empty tasks, 13x40", "empty 13 40 0", cpp + jdk);
    report("200 ns tasks, 1x2", "spin 1 2 200", cpp);
    report("3 µs tasks, 5x3", "spin 5 3 3000", cpp);
    report("Futures in batches of 16, 1x2", "futures 1 2 16", cpp);
    report("Futures in batches of 300, 1x8", "futures 1 8 300", cpp);
    report("Futures in batches of 10,000, 1x2", "futures 1 2 10000", cpp);
    report("Capacity 3, 6x5", "bounded 6 5 3", jdk);
    plan.rows.push_back(
        {"Even share over the least producer's, capacity 16, 8x2", "boundedShares 8 2 16", "x"});
  }

  void throughput() {
    against("48-byte captures, 1x2", "capture 1 2 48", cpp, 2);
    against("200-byte captures, 1x2", "capture 1 2 200", cpp, 2);
    against("1 µs tasks, 1x2", "spin 1 2 1000", cpp, 1 / 1.03);
    against("10 µs tasks, 1x2", "spin 1 2 10000", cpp, 1 / 1.03);
    against("1 ms sleeps, 1x200", "sleep 1 200 1000000", cpp, 1 / 1.03);
    against("Future round trip, 1x2", "futures 1 2 1", cpp, 5);
    against("Futures in batches of 1,000, 1x2", "futures 1 2 1000", cpp, 4);
    for (const std::string capacity : {"0", "16", "1024"}) {
      against("Capacity " + capacity + ", 1x2", "bounded 1 2 " + capacity, jdk, 2);
      against("Capacity " + capacity + ", 4x4", "bounded 4 4 " + capacity, jdk, 2);
    }
    against("Tasks that submit tasks, 2 workers", "tree 1 2 0", cpp, 1);
    against("A million timers, scheduled and cancelled", "timers 1 1 1000000", {"Asio", "JDK"}, 2);
  }

  void latency() {
    for (const std::string rate : {"1000", "10000"}) {
      against("Start latency at " + rate + "/s", "latency 1 4 " + rate, mutex, 1 / 1.1);
      against("CPU per task at " + rate + "/s", "cpu 1 4 " + rate, mutex, 1 / 1.1);
    }
    atMost({"CPU when idle", "idle 1 4 0", "ns/s"}, 20'000);
    against("p99.9 of one execute, 4x4", "tail 4 4 0", mutex, 1);
    against("p99.9 of one execute, 8x16", "tail 8 16 0", mutex, 1);
    atMost({"Even share over the least producer's, 8x16", "unfairness 8 16 0", "x", mutex}, 2);
    atMost({"p99 wait behind a blocked worker, 1x4", "behind 1 4 10000", "ns", mutex}, 500'000);
    atMost({"p99 wait behind a blocked worker, after a flood", "behind 1 4 200000"}, 500'000);
    atMost({"Memory per queued task", "memory 1 1 1000000", "B"}, 48);
    atMost({"Memory kept after a million tasks", "memoryAfter 1 1 1000000", "B"}, 131'072);
  }

  void features() {
    report("tryExecute, 1x2", "tryExecute 1 2 0");
    report("Through Executor&, 1x2", "interface 1 2 0");
    report("submit, future dropped, 1x2", "submit 1 2 0");
    report("Named tasks, 1x2", "named 1 2 0");
    report("Three priorities, 1x2", "priorities 1 2 0");
    report("With a stop token, 1x2", "stopToken 1 2 0");
    report("With a hook, 1x2", "hook 1 2 0");
    report("With a decorator, 1x2", "decorator 1 2 0");
    report("With both timeouts, 1x2", "timeouts 1 2 0");
    report("threadsFirst, 1x2 to 4", "threadsFirst 1 2 0");
    report("callerRuns at capacity 1024, 4x2", "callerRuns 4 2 0");
    report("invokeAll of 1,000", "invokeAll 1 2 1000");
    report("TaskGroup of 10,000", "taskGroup 1 2 10000");
    report("CompletionService of 1,000", "completion 1 2 1000");
    report("Chain of 1,000 then", "then 1 2 1000");
    report("submit and cancel", "cancel 1 1 10000");
    report("co_await schedule()", "coSchedule 1 2 10000");
    report("co_await submit()", "coFuture 1 2 10000");
    report("16 keys, 1x2", "keyed 1 2 16");
    report("100,000 keys, 1x2", "keyed 1 2 100000");
    report("Timers that fire, 1x2", "dueTimers 1 2 0");
  }

  void scale() {
    report("Each of 100 pools", "manyPools 1 1 100");
    report("Each of 1,000 pools", "manyPools 1 1 1000");
    report("Each of 200 threads", "manyThreads 1 1 200");
    report("Each of 2,000 threads", "manyThreads 1 1 2000");
    report("Each of a million queued tasks", "manyTasks 1 1 1000000");
    report("Each of 10 million queued tasks", "manyTasks 1 1 10000000");
    report("Each of 100,000 timers", "timers 1 1 100000");
  }

  void admin() {
    for (const std::string pools : {"1", "100", "1000"}) {
      atMost({"/metrics of " + pools + " pools over the serializer's time",
              "scrapeRatio 1 1 " + pools, "x"},
             2);
    }
    atMost({"/metrics of 10 pools of 16 threads over the serializer's time", "scrapeRatio 1 16 10",
            "x"},
           2);
    atMost({"Busy pool's slowdown at ten scrapes a second", "scrapeCost 1 2 0", "x"}, 1.03);
    report("GET /metrics, saturated pool", "httpMetrics 1 2 100000");
    report("GET /pools, saturated pool", "httpPools 1 2 100000");
    report("PATCH, saturated pool", "httpPatch 1 2 100000");
    report("GET /tasks, a million queued", "httpTasks 1 2 1000000");
  }

  void adaptive() {
    int index = 0;
    for (const std::string load :
         {"CPU", "sleep", "mix", "one lock", "8 slots", "sleep, then 8 slots"}) {
      const std::string arguments = " 1 1 " + std::to_string(index++);
      atMost({"Adaptive on " + load + ": best fixed throughput over its own",
              "adaptive" + arguments,
              "x",
              {},
              true},
             1 / 0.9);
      atMost({"Adaptive on " + load + ": threads over those allowed",
              "adaptiveThreads" + arguments,
              "x",
              {},
              true},
             1);
    }
  }

  Plan plan;
};

}  // namespace

Plan makePlan() {
  Planner planner;
  planner.emptyTasks();
  planner.throughput();
  planner.latency();
  planner.otherShapes();
  planner.features();
  planner.scale();
  planner.admin();
  planner.adaptive();
  return planner.plan;
}

}  // namespace bench
