#include <livepool/testing.h>

#include <future>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

/// Writes what came of `co_await awaitable()`, and "freed" when its frame has gone.
template <class MakeAwaitable>
Detached await(Journal journal, MakeAwaitable awaitable) {
  const auto frame = onDestruction(journal.task("freed"));
  const std::thread::id start = std::this_thread::get_id();
  try {
    co_await awaitable();
    // Through a volatile pointer, since a compiler may assume that a function stays on one thread.
    std::thread::id (*const volatile threadNow)() noexcept = std::this_thread::get_id;
    journal.add(threadNow() == start ? "same thread" : "other thread");
  } catch (const TaskCancelled&) {
    journal.add("cancelled");
  } catch (const std::exception& error) {
    journal.add(error.what());
  }
}

TEST(Coroutine, MovesOntoAPoolAndAwaitsFutures) {
  const Journal journal;
  ThreadPoolExecutor pool("async", sized(1));
  {
    const Occupation busy(pool);
    await(journal, [&] { return pool.schedule(); });
    await(journal, [&] { return pool.submit(nothing); });
    await(journal, [&] { return pool.submit(boom); });
  }
  pool.awaitIdle();
  EXPECT_THAT(journal.lines(),
              ElementsAre("other thread", "freed", "other thread", "freed", "boom", "freed"));
}

TEST(Coroutine, WhoseTaskIsDroppedResumesWithTaskCancelled) {
  const Journal journal;
  ThreadPoolExecutor pool("dropping", sized(1));
  const Occupation busy(pool);
  await(journal, [&] { return pool.schedule(); });
  await(journal, [&] { return pool.submit(nothing); });
  pool.shutdownNow();
  EXPECT_THAT(journal.lines(), ElementsAre("cancelled", "freed", "cancelled", "freed"));
}

TEST(Coroutine, ThatIsRejectedResumesOnceWithTheHandlersAnswer) {
  const Journal journal;
  ThreadPoolExecutor pool("full", sized(1, 0), quiet());
  const Occupation busy(pool);
  for (const RejectHandler& handler :
       {RejectHandler::abort(), RejectHandler::discard(), RejectHandler::callerRuns()}) {
    pool.setRejectHandler(handler);
    await(journal, [&] { return pool.schedule(); });
  }
  EXPECT_THAT(journal.lines(), ElementsAre(HasSubstr("saturated"), "freed", "cancelled", "freed",
                                           "same thread", "freed"));
}

Detached sumOnto(Executor& executor, int rounds, std::promise<long> result) {
  long sum = 0;
  for (int i = 0; i < rounds; ++i) {
    co_await executor.schedule();
    sum += co_await executor.submit([i] { return i; }, {.name = "step"});
  }
  result.set_value(sum);
}

TEST(Coroutine, ALongLoopNeedsLittleStackOnAnyExecutor) {
  InlineExecutor here;
  ThreadPoolExecutor pool("loop", sized(2));
  for (Executor* executor : std::initializer_list<Executor*>{&here, &pool}) {
    std::promise<long> result;
    std::future<long> sum = result.get_future();
    sumOnto(*executor, 50'000, std::move(result));
    EXPECT_EQ(sum.get(), 1'249'975'000);
  }
}

}  // namespace
}  // namespace livepool::test
