#include <gmock/gmock.h>
#include <livepool/asio.h>

#include <asio/bind_executor.hpp>
#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <asio/use_awaitable.hpp>
#include <atomic>
#include <future>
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

TEST_F(Asio, ABoundHandlerRunsOnThePoolOrElseOnTheLoop) {
  asio::steady_timer timer(loop, 1ms);
  timer.async_wait(asio::bind_executor(onPool, [&](const asio::error_code&) {
    step();
    pool.shutdown();
    timer.async_wait(asio::bind_executor(onPool, [&](const asio::error_code&) { step(); }));
  }));
  runLoop();
  EXPECT_EQ(elsewhere, 1);
  EXPECT_EQ(onLoop, 1);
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

/// The loop and the pool can each be destroyed first.
class AsioLifetime : public ::testing::TestWithParam<bool> {
 protected:
  /// Waits for an hour. Its frame holds a copy of `frames`.
  static asio::awaitable<void> session([[maybe_unused]] std::shared_ptr<int> frames) {
    asio::steady_timer idle(co_await asio::this_coro::executor, 1h);
    co_await idle.async_wait(asio::use_awaitable);
    ADD_FAILURE();
  }

  void destroyBoth() {
    GetParam() ? loop.reset() : pool.reset();
    loop.reset();
    EXPECT_EQ(frames.use_count(), 1);
    pool.reset();
  }

  std::unique_ptr<asio::io_context> loop = std::make_unique<asio::io_context>();
  std::unique_ptr<ThreadPoolExecutor> pool =
      std::make_unique<ThreadPoolExecutor>("asio", PoolConfig{.corePoolSize = 1});
  AsioExecutor onPool{*pool, *loop};
  std::shared_ptr<int> frames = std::make_shared<int>();
};

INSTANTIATE_TEST_SUITE_P(Destroying, AsioLifetime, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "loopFirst" : "poolFirst"; });

TEST_P(AsioLifetime, SuspendedCoroutinesAreDestroyedWithTheLoop) {
  asio::co_spawn(onPool, session(frames), asio::detached);
  asio::co_spawn(asio::make_strand(onPool), session(frames), asio::detached);
  pool->awaitIdle();
  destroyBoth();
  asio::post(onPool, [held = frames] { ADD_FAILURE(); });
  EXPECT_EQ(frames.use_count(), 1);
}

TEST_P(AsioLifetime, HandlersMayStillBeOnThePool) {
  for (int i = 0; i < 200; ++i) {
    asio::co_spawn(onPool, session(frames), asio::detached);
    asio::co_spawn(asio::make_strand(onPool), session(frames), asio::detached);
  }
  destroyBoth();
}

TEST_P(AsioLifetime, AHandlerThatShutdownNowReturnedMayOutliveBoth) {
  const Gate gate;
  pool->execute(gate.task());
  asio::co_spawn(onPool, session(frames), asio::detached);
  std::vector<Task> rest = pool->shutdownNow();
  gate.open();
  destroyBoth();
  ASSERT_EQ(rest.size(), 1);
  rest[0]();
}

TEST(AsioLoop, ItsDestructorDestroysAQueuedHandlerThatARunningOneWaitsFor) {
  ThreadPoolExecutor pool("asio", {.corePoolSize = 1});
  const Gate destroyed;
  asio::io_context loop;
  const AsioExecutor onPool(pool, loop);
  asio::post(onPool, destroyed.task());
  ASSERT_TRUE(destroyed.reachedBy(1));
  std::shared_ptr<void> opens(nullptr, [&](void*) { destroyed.open(); });
  asio::post(onPool, [held = std::move(opens)] { ADD_FAILURE(); });
}

TEST(AsioLoop, ItsDestructorWaitsForARunningHandlerUnlessThatIsWhatDestroysIt) {
  ThreadPoolExecutor pool("asio", {.corePoolSize = 2});
  auto loop = std::make_unique<asio::io_context>();
  const AsioExecutor onPool(pool, *loop);
  const Gate running;
  std::promise<void> destroyed;
  const std::future<void> isDestroyed = destroyed.get_future();
  asio::post(onPool, running.task());
  ASSERT_TRUE(running.reachedBy(1));
  const Gate posted;
  asio::post(onPool, [&] {
    posted.pass();
    loop.reset();
    destroyed.set_value();
  });
  posted.open();
  EXPECT_EQ(isDestroyed.wait_for(20ms), std::future_status::timeout);
  running.open();
  EXPECT_EQ(isDestroyed.wait_for(patience), std::future_status::ready);
  pool.awaitIdle();
}

}  // namespace
}  // namespace livepool::test
