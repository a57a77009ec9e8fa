#include <livepool/completion_service.h>
#include <livepool/keyed_executor.h>
#include <livepool/task_group.h>
#include <livepool/testing.h>

#include <set>

#include "executor/fixtures.h"
#include "support/process.h"

namespace livepool::test {
namespace {

/// Can only be moved, and only be called as an rvalue.
struct Once {
  int operator()() && {
    ++*calls;
    return *std::exchange(value, nullptr);
  }

  int* calls;
  std::unique_ptr<int> value = std::make_unique<int>(7);
};

TEST(Callables, OneThatMustBeCalledAsAnRvalueWorksInEveryWay) {
  int calls = 0;
  ThreadPoolExecutor pool("once", sized(1));
  ManualExecutor timers;
  KeyedExecutor<int> keyed(pool);
  CompletionService<int> results(pool);
  TaskGroup group(pool);
  const auto batch = [&] { return std::array{Once{&calls}}; };

  pool.execute(Once{&calls});
  EXPECT_TRUE(pool.tryExecute(Once{&calls}));
  EXPECT_EQ(pool.submit(Once{&calls}).then(pool, Once{&calls}).get(), 7);
  EXPECT_EQ(pool.trySubmit(Once{&calls})->get(), 7);
  EXPECT_EQ(pool.invokeAll(batch())[0].get() + pool.invokeAny(batch()), 14);
  EXPECT_EQ(keyed.submit(0, Once{&calls}).get(), 7);
  results.submit(Once{&calls});
  EXPECT_EQ(results.take().get(), 7);
  group.run(Once{&calls});
  group.wait();
  timers.schedule(Once{&calls}, 1s).onComplete(Once{&calls});
  timers.advance(1s);
  EXPECT_EQ(calls, 12);

  const auto consume = [](std::unique_ptr<int> value, const std::stop_token& token) {
    return token.stop_possible() ? *value : 0;
  };
  EXPECT_EQ(pool.submit(std::bind_front(consume, std::make_unique<int>(3))).get(), 3);
}

TEST(Callables, AConstantReferenceIsCopiedAndAnyResultMayBeIgnored) {
  ThreadPoolExecutor pool("results");
  std::string text = "text";
  EXPECT_EQ(pool.submit([&]() -> const std::string& { return text; }).get(), "text");
  EXPECT_EQ(&pool.submit([&] { return std::ref(text); }).get().get(), &text);
  pool.execute([&]() -> std::string& { return text += "!"; });
  pool.awaitIdle();
  EXPECT_EQ(text, "text!");
}

TEST(Callables, OneThatCanBeCalledEitherWayIsGivenTheStopToken) {
  InlineExecutor here;
  const auto count = [](const auto&... arguments) { return sizeof...(arguments); };
  EXPECT_EQ(here.submit(count).get(), 1);
  EXPECT_EQ(here.submit([=] { return count(); }).get(), 0);
}

struct Report {
  const std::string& title() const { return text; }
  std::string text = std::string(100, 'a');
};

TEST(Then, CopiesAResultBeforeItsArgumentDies) {
  /// Shows, in its copy, whether it was still alive.
  struct Witness {
    explicit Witness(std::set<const Witness*>& all) : living(&all) { living->insert(this); }
    Witness(const Witness& other) : living(other.living) {
      EXPECT_TRUE(living->contains(&other));
      living->insert(this);
    }
    ~Witness() { living->erase(this); }
    std::set<const Witness*>* living;
  };
  std::set<const Witness*> living;
  InlineExecutor here;
  here.submit([&] { return Witness(living); })
      // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): that is what is tested
      .then(here, [](const Witness& given) -> const Witness& { return given; })
      .get();
  EXPECT_THAT(living, IsEmpty());
}

TEST(Then, TakesMemberPointers) {
  InlineExecutor here;
  EXPECT_EQ(here.submit([] { return Report(); }).then(here, &Report::title).get(), Report().text);
  EXPECT_EQ(here.submit([] { return Report(); }).then(here, &Report::text).get(), Report().text);
  EXPECT_EQ(here.submit([] { return std::make_unique<Report>(); }).then(here, &Report::text).get(),
            Report().text);
  std::string Report::* const none = nullptr;
  EXPECT_THROW(here.submit([] { return Report(); }).then(here, none), std::invalid_argument);
}

TEST(Then, TakesTheFutureByReferenceAndAStopTokenOnEitherSide) {
  using Token = const std::stop_token&;
  InlineExecutor here;
  const auto plus = [](int n, Token token) { return n + (token.stop_possible() ? 1 : 100); };
  EXPECT_EQ(here.submit(nothing)
                .then(here, [&](Token token) { return plus(0, token); })
                .then(here, plus)
                .then(here, [&](Token token, int n) { return plus(n, token); })
                .then(here, [](Future<int>& done) { return done.get() + 1; })
                .then(here, [&](Future<int> done, Token token) { return plus(done.get(), token); })
                .then(here, [&](Token token, Future<int>& done) { return plus(done.get(), token); })
                .then(here, [](auto n) { return n + 1; })
                .get(),
            7);
}

TEST(Callables, OptionsThatAreGivenWithATaskAreAddedToItsOwn) {
  struct Hooks : ExecutorHooks {
    void beforeExecute(const TaskInfo& task) override {
      if (task.priority == Priority::high) journal.add(std::string(task.name));
    }
    Journal journal;
  };
  const auto hooks = std::make_shared<Hooks>();
  ThreadPoolExecutor pool("options", sized(1), {.hooks = {hooks}});
  KeyedExecutor<int> keyed(pool);
  TaskGroup group(pool);
  const TaskOptions high{.priority = Priority::high};
  const auto named = [](const char* name) { return Task(nothing, {.name = name}); };

  EXPECT_TRUE(pool.tryExecute(Task(nothing, high), {.name = "starts a thread"}));
  EXPECT_TRUE(pool.tryExecute(named("own"), {.name = "tried", .priority = Priority::high}));
  pool.execute(named("executed"), high);
  pool.submit(named("submitted"), high);
  EXPECT_TRUE(pool.trySubmit(Task(nothing, high), {.name = "tried to submit"}));
  keyed.execute(0, named("keyed"), high);
  group.run(named("grouped"), high);
  pool.awaitIdle();
  EXPECT_THAT(hooks->journal.lines(),
              ElementsAre("starts a thread", "tried", "executed", "submitted", "tried to submit",
                          "keyed", "grouped"));

  pool.shutdown();
  Task refused = named("untouched");
  EXPECT_FALSE(pool.tryExecute(std::move(refused), {.name = "other", .priority = Priority::low}));
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_TRUE(refused && refused.name() == "untouched" && refused.priority() == Priority::normal);
}

TEST(Callables, AProgramWithoutRttiUsesPoolsAndFindsTargetsAcrossASharedLibrary) {
  const Finished finished = run(onTarget({LIVEPOOL_NO_RTTI_PROGRAM}));
  EXPECT_EQ(finished.status, 0) << finished;
}

}  // namespace
}  // namespace livepool::test
