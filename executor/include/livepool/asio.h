#pragma once

// The one header that needs Asio (the standalone one). No other header includes it.

#include <livepool/thread_pool_executor.h>

#include <asio/execution.hpp>
#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>

namespace livepool {

/// An Asio executor that runs handlers on a pool: for `asio::post`, `co_spawn`, `bind_executor`
/// and strands. Timers and sockets made from it belong to `loop`, which the program runs as usual.
///
/// Asio cannot be told no, since a lost handler is a coroutine that never ends. So a handler that
/// the pool refuses or drops runs on `loop` instead, and the pool's metrics count it. To shed load,
/// refuse a request where it enters. Declare the loop before the pool, so that it outlives it.
class AsioExecutor {
 public:
  /// `site` is where the pool's list of tasks says that the handlers come from.
  AsioExecutor(ThreadPoolExecutor& pool, asio::io_context& loop,
               std::source_location site = std::source_location::current())
      : pool_(&pool), loop_(&loop), site_(site) {
    // A loop stops whenever its work runs out, even before `run()`. This keeps a handler that ends
    // early from doing that.
    asio::post(loop, [] {});
  }

  template <class F>
  void execute(F&& function) const {
    // A handler that is refused dies here, which posts it to the loop.
    (void)pool_->tryExecute(Handler<std::decay_t<F>>(std::forward<F>(function), *loop_), {}, site_);
  }

  asio::io_context& query(asio::execution::context_t) const noexcept { return *loop_; }
  static constexpr asio::execution::blocking_t query(asio::execution::blocking_t) noexcept {
    return asio::execution::blocking_t::never;
  }
  AsioExecutor require(asio::execution::blocking_t::never_t) const noexcept { return *this; }

  bool operator==(const AsioExecutor& other) const noexcept {
    return pool_ == other.pool_ && loop_ == other.loop_;
  }

 private:
  /// Runs its function when called, or else posts it to the loop when destroyed. Until then the
  /// loop has work, so `run()` does not return between two steps of a coroutine.
  template <class F>
  class Handler {
   public:
    Handler(F function, asio::io_context& loop)
        : loop_(loop.get_executor()), function_(std::move(function)) {}
    Handler(Handler&& other) noexcept(std::is_nothrow_move_constructible_v<F>)
        : loop_(std::move(other.loop_)), function_(other.take()) {}
    ~Handler() {
      if (function_) asio::post(loop_.get_executor(), std::move(*function_));
    }

    void operator()() { (*take())(); }

   private:
    std::optional<F> take() {
      std::optional<F> taken = std::move(function_);
      function_.reset();
      return taken;
    }

    asio::executor_work_guard<asio::io_context::executor_type> loop_;
    std::optional<F> function_;
  };

  ThreadPoolExecutor* pool_;
  asio::io_context* loop_;
  std::source_location site_;
};

}  // namespace livepool
