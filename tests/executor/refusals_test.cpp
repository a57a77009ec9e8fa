// What would misbehave does not compile, and the first error says what to write.

#include <gmock/gmock.h>

#include <regex>

#include "support/process.h"

namespace livepool::test {
namespace {

const std::string prelude = R"(
  #include <livepool/completion_service.h>
  #include <livepool/keyed_executor.h>
  #include <livepool/scheduled_executor.h>
  #include <livepool/task_group.h>
  #include <livepool/thread_pool_executor.h>
  using namespace livepool;
  using namespace std::chrono_literals;
  struct Codec { virtual ~Codec() = default; virtual int level(int) const = 0; };
  struct Once { Once() = default; Once(Once&&) = default; void operator()() &&; };
  struct Foreign {
    struct promise_type {
      Foreign get_return_object();
      std::suspend_never initial_suspend();
      std::suspend_never final_suspend() noexcept;
      void return_void();
      void unhandled_exception();
    };
  };
  int twice(int);
  void use(ThreadPoolExecutor& pool, Executor& executor, ScheduledThreadPoolExecutor& timers,
           KeyedExecutor<int>& keyed, TaskGroup& group, CompletionService<int>& results,
           Future<int> future, const Codec& codec, int& count, std::vector<Once>& batch) {
)";

Finished compile(const std::string& statement) {
  return run({LIVEPOOL_CXX, "-std=c++20", "-fsyntax-only", "-I", LIVEPOOL_INCLUDE, "-xc++", "-"},
             {.environment = {{"LC_ALL", "C"}}, .input = prelude + statement + ";}"}, 4 * patience);
}

TEST(Refusals, SpareWhatTheMessagesSayToWrite) {
  const Finished finished = compile(R"(
    pool.submit([&] { return &codec; });
    pool.submit([&] { return std::ref(count); }, {.name = "named"});
    pool.execute([] { return twice(2); }, TaskOptions(), std::source_location::current());
    pool.submit([] { return std::make_unique<Foreign>(); });
    future.then(pool, twice, {});
    pool.invokeAll(std::move(batch)))");
  EXPECT_EQ(finished.status, 0) << finished;
}

TEST(Refusals, NameTheLineThatSubmitsACoroutine) {
  EXPECT_THAT(compile("pool.submit([]() -> Foreign { co_return; })").errors,
              ::testing::ContainsRegex("<stdin>:[0-9:]+ +required from here"));
}

struct Refusal {
  std::string name;
  std::string statement;
  std::string advice;
};

void PrintTo(const Refusal& refusal, std::ostream* out) { *out << refusal.name; }

class Refused : public ::testing::TestWithParam<Refusal> {};

TEST_P(Refused, WithAFirstErrorThatSaysWhatToWrite) {
  const Finished finished = compile(GetParam().statement);
  std::smatch firstError;
  ASSERT_TRUE(std::regex_search(finished.errors, firstError, std::regex("error: .*"))) << finished;
  EXPECT_THAT(firstError.str(), ::testing::ContainsRegex(": livepool: .*" + GetParam().advice));
}

const std::vector<Refusal> refusals{
    {"mutableReference", "pool.submit([&]() -> int& { return count; })", "pointer"},
    {"polymorphicReference", "timers.schedule([&]() -> const Codec& { return codec; }, 1s)",
     "pointer"},
    {"referenceFromAStage", "future.then(pool, [&]() -> int& { return count; })", "pointer"},
    {"referenceForAService", "results.submit([&]() -> int& { return count; })", "pointer"},
    {"coroutine", "pool.execute([&]() -> Foreign { co_return; })", "coroutine function"},
    {"coroutineInAGroup", "group.run([&]() -> Foreign { co_return; })", "coroutine function"},
    {"coroutineAsAStage", "future.then(pool, [&](int) -> Foreign { co_return; })",
     "coroutine function"},
    {"arguments", "pool.submit(&Codec::level, &codec, 5)", "lambda"},
    {"oneArgument", "executor.execute(twice, 2)", "lambda"},
    {"argumentAfterOptions", "pool.execute([] {}, {.name = \"named\"}, 2)", "lambda"},
    {"missingArgument", "(void)pool.tryExecute(twice, {.name = \"named\"})", "lambda"},
    {"argumentForAKey", "keyed.submit(1, twice, 2)", "lambda"},
    {"argumentForAGroup", "group.run(twice, 2)", "lambda"},
    {"argumentForATimer", "timers.schedule(twice, 1s, 2)", "lambda"},
    {"argumentBeforeADelay", "timers.schedule(twice, 2, 1s)", "lambda"},
    {"argumentForABatch", "pool.invokeAll(std::vector{twice}, 1s)", "lambda"},
    {"argumentForAStage", "future.then(pool, std::plus<int>(), 2)", "lambda"},
    {"wrongContinuation", "future.then(pool, [](std::string) {})", "takes the value"},
    {"wrongCallback", "future.onComplete([](int) {})", "Future<T> done"},
    {"periodicOnce", "timers.scheduleAtFixedRate(Once(), 1s, 1s)", "keeps its captures"},
    {"borrowedOnce", "pool.invokeAll(batch)", "std::move"},
};

INSTANTIATE_TEST_SUITE_P(Call, Refused, ::testing::ValuesIn(refusals),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace livepool::test
