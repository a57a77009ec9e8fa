// Handlers and coroutines run on a pool, while the event loop keeps the timers and sockets.

#include <livepool/asio.h>

#include <asio/co_spawn.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>
#include <chrono>
#include <exception>
#include <iostream>

asio::awaitable<int> quote() {
  // No thread of the pool is held while the coroutine waits.
  asio::steady_timer supplier(co_await asio::this_coro::executor, std::chrono::milliseconds(10));
  co_await supplier.async_wait(asio::use_awaitable);
  co_return 42;
}

int main() {
  asio::io_context loop;
  livepool::ThreadPoolExecutor pool("pricing", {.corePoolSize = 2});
  const livepool::AsioExecutor onPool(pool, loop);

  asio::post(onPool, [] { std::cout << "posted\n"; });
  asio::co_spawn(onPool, quote(), [](const std::exception_ptr& failure, int price) {
    if (failure) std::rethrow_exception(failure);
    std::cout << "quoted " + std::to_string(price) + "\n";
  });
  loop.run();  // returns when the pool has run them all
}
