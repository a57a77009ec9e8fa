#include <gmock/gmock.h>
#include <livepool/asio.h>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <asio/use_awaitable.hpp>
#include <atomic>
#include <thread>

#include "support/gates.h"

namespace livepool::test {
namespace {

using namespace std::chrono_literals;

class Asio : public ::testing::Test {
 protected:
  /// Counts where it was called.
  void step() { ++(loop.get_executor().running_in_this_thread() ? onLoop : elsewhere); }

  asio::awaitable<void> threeSteps() {
    asio::steady_timer timer(co_await asio::this_coro::executor);
    for (int i = 0; i < 3; ++i) {
      timer.expires_after(1ms);
      co_await timer.async_wait(asio::use_awaitable);
      step();
    }
  }

  void runLoop() {
    loop.run_for(patience);
    ASSERT_TRUE(loop.stopped()) << "the loop still has work";
  }

  asio::io_context loop;
  ThreadPoolExecutor pool{"asio", {.corePoolSize = 2}};
  AsioExecutor onPool{pool, loop};
  std::atomic<int> onLoop = 0;
  std::atomic<int> elsewhere = 0;
  Gate gate;
};

TEST_F(Asio, AMoveOnlyHandlerRunsOnThePoolAndKeepsTheLoopRunningUntilItEnds) {
  asio::post(onPool, [this, moveOnly = std::make_unique<int>()] {
    gate.pass();
    step();
  });
  ASSERT_TRUE(gate.reachedBy(1));
  loop.poll();
  EXPECT_FALSE(loop.stopped());
  EXPECT_EQ(pool.stats().activeCount, 1);

  gate.open();
  runLoop();
  EXPECT_EQ(elsewhere, 1);
}

TEST_F(Asio, AHandlerThatEndsBeforeTheLoopRunsDoesNotStopIt) {
  asio::post(onPool, [] {});
  pool.awaitIdle();
  EXPECT_FALSE(loop.stopped());
}

TEST_F(Asio, CoroutinesResumeOnThePoolAfterEachWait) {
  for (int i = 0; i < 50; ++i) asio::co_spawn(onPool, threeSteps(), asio::detached);
  runLoop();
  EXPECT_EQ(elsewhere, 150);
  EXPECT_EQ(onLoop, 0);
}

TEST_F(Asio, AStrandKeepsItsOrder) {
  const auto strand = asio::make_strand(onPool);
  int next = 0;
  for (int i = 0; i < 2000; ++i) asio::post(strand, [&next, i] { EXPECT_EQ(next++, i); });
  runLoop();
  EXPECT_EQ(next, 2000);
}

TEST_F(Asio, ACoroutineThatThePoolRefusesGoesOnOnTheLoop) {
  pool.shutdown();
  asio::co_spawn(onPool, threeSteps(), asio::detached);
  runLoop();
  EXPECT_EQ(onLoop, 3);
  EXPECT_GE(pool.stats().rejectedTaskCount, 3);
}

TEST_F(Asio, AHandlerThatThePoolDropsRunsOnceOnTheLoop) {
  for (int i = 0; i < 2; ++i) pool.execute(gate.task());
  ASSERT_TRUE(gate.reachedBy(2));
  asio::post(onPool, [this] { step(); });
  EXPECT_EQ(pool.shutdownNow().size(), 1);
  gate.open();
  runLoop();
  EXPECT_EQ(onLoop, 1);
  EXPECT_EQ(elsewhere, 0);
}

}  // namespace
}  // namespace livepool::test
