#include <livepool/keyed_executor.h>

#include <thread>

#include "executor/fixtures.h"
#include "executor/properties/random_schedule.h"

namespace livepool::test {
namespace {

constexpr int keys = 4;
constexpr int submitters = 2;
constexpr int tasksEach = 200;

/// Submits keyed tasks that check their order, from several threads and from the pool's own.
class Accounts {
 public:
  Accounts(ThreadPoolExecutor& pool, int capacity)
      : pool_(pool), keyed_(pool, {.capacity = capacity}) {}

  void submitFrom(std::size_t submitter, Dice& dice) {
    for (int number = 1; number <= tasksEach; ++number) {
      const auto key = static_cast<std::size_t>(dice.between(0, keys - 1));
      const auto update = [this, key, submitter, number, also = dice.between(0, 3 * keys)] {
        EXPECT_LT(std::exchange(latest_.at(key).at(submitter), number), number);
        ++outcomes;
        if (also < keys) awaitKey(static_cast<std::size_t>(also));
      };
      try {
        if (dice.oneIn(8)) pool_.execute([this, key] { awaitKey(key); });
        if (dice.oneIn(2)) {
          keyed_.execute(key, update);
        } else if (Future<void> future = keyed_.submit(key, update);
                   dice.oneIn(3) && future.cancel()) {
          ++outcomes;
        }
      } catch (const RejectedExecution&) {
        ++outcomes;
      }
    }
  }
  std::size_t activeKeys() const { return keyed_.activeKeys(); }

  /// Tasks that ran, were cancelled or were refused.
  std::atomic<int> outcomes = 0;

 private:
  /// It may be refused, be stopped, or complete a deadlock, but it must end.
  void awaitKey(std::size_t key) {
    try {
      keyed_.submit(key, nothing).get();
    } catch (const std::exception& error) {
      EXPECT_THAT(error.what(), ::testing::AnyOf(HasSubstr("waits for"), HasSubstr("saturated"),
                                                 HasSubstr("shut")));
    }
  }

  ThreadPoolExecutor& pool_;
  KeyedExecutor<std::size_t> keyed_;
  /// Not atomic, so that TSan sees two tasks of a key that overlap.
  std::array<std::array<int, submitters>, keys> latest_{};
};

TEST(Properties, EveryKeyedTaskHasOneOutcomeInOrderThoughTasksWaitForEachOthersKeys) {
  forEachSeed(60, [](Dice& dice) {
    const int threads = dice.between(1, 4);
    ThreadPoolExecutor pool(
        "accounts",
        {.corePoolSize = dice.between(0, threads),
         .maximumPoolSize = threads,
         .keepAlive = 100us,
         .queueCapacity = dice.among({0, 2, 64}),
         .rejectHandler = dice.among({RejectHandler::abort(), RejectHandler::block()})},
        quiet());
    Accounts accounts(pool, dice.among({4, 64, 1000}));
    std::vector<std::jthread> running;
    running.reserve(submitters);
    for (std::size_t submitter = 0; submitter < submitters; ++submitter)
      running.emplace_back(
          [&, submitter, own = dice.fork()]() mutable { accounts.submitFrom(submitter, own); });
    const int stopAt = dice.between(0, submitters * tasksEach);
    ASSERT_TRUE(eventually([&] {
      EXPECT_TRUE(balances(pool.stats()));
      pool.managed()->tasks();
      metricsOf(pool);
      return accounts.outcomes >= stopAt;
    }));

    const bool stops = dice.oneIn(2);
    std::vector<Task> returned;
    stops ? static_cast<void>(returned = pool.shutdownNow()) : pool.shutdown();
    ASSERT_TRUE(pool.awaitTermination(patience));
    running.clear();
    for (Task& task : returned) task();
    EXPECT_TRUE(balances(pool.stats()));
    EXPECT_EQ(pool.stats().heldCount, 0);
    EXPECT_EQ(accounts.activeKeys(), 0U);
    EXPECT_EQ(accounts.outcomes, submitters * tasksEach);
  });
}

}  // namespace
}  // namespace livepool::test
