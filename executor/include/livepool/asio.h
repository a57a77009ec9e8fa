#pragma once

// The one public header that needs Asio (the standalone one). No other header includes it.

#include <livepool/detail/asio_handlers.h>
#include <livepool/thread_pool_executor.h>

#include <asio/execution.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <memory>
#include <source_location>
#include <utility>

namespace livepool {

/// An Asio executor that runs handlers on a pool: for `asio::post`, `co_spawn`, `bind_executor`
/// and strands. Timers and sockets made from it belong to `loop`, which the program runs as usual.
///
/// Asio cannot be told no, since a lost handler is a coroutine that never ends. So a handler that
/// the pool refuses or drops runs on `loop` instead, and the pool's metrics count it. To shed load,
/// refuse a request where it enters.
///
/// The pool and the loop may be destroyed in either order. The loop's destructor waits for the
/// handlers that are running on the pool and, as it does with its own, destroys the rest unrun.
class AsioExecutor {
 public:
  /// `site` is where the pool's list of tasks says that the handlers come from.
  AsioExecutor(ThreadPoolExecutor& pool, asio::io_context& loop,
               std::source_location site = std::source_location::current())
      : binding_(std::make_shared<const Binding>(pool, loop, site)) {
    // A loop stops whenever its work runs out, even before `run()`. This keeps a handler that ends
    // early from doing that.
    asio::post(loop, [] {});
  }
  // It has no move, because Asio goes on using executors that it has moved from.
  AsioExecutor(const AsioExecutor&) noexcept = default;
  AsioExecutor& operator=(const AsioExecutor&) noexcept = default;
  ~AsioExecutor() = default;

  template <class F>
  void execute(F&& function) const {
    // This object may belong to a coroutine, which the handler may end before the call returns.
    const std::shared_ptr<const Binding> binding = binding_;
    // A ticket that is refused dies here, which posts its handler to the loop.
    if (auto ticket = binding->handlers->add(std::forward<F>(function)))
      (void)binding->pool.tryExecute(std::move(*ticket), {}, binding->site);
  }

  asio::io_context& query(asio::execution::context_t) const noexcept { return binding_->loop; }
  static constexpr asio::execution::blocking_t query(asio::execution::blocking_t) noexcept {
    return asio::execution::blocking_t::never;
  }
  AsioExecutor require(asio::execution::blocking_t::never_t) const noexcept { return *this; }

  bool operator==(const AsioExecutor& other) const noexcept {
    return binding_->pool.pool_ == other.binding_->pool.pool_ &&
           binding_->handlers == other.binding_->handlers;
  }

 private:
  struct Binding {
    Binding(ThreadPoolExecutor& original, asio::io_context& context, std::source_location where)
        : pool(original, ThreadPoolExecutor::Borrowed{}),
          loop(context),
          handlers(detail::AsioHandlers::of(context)),
          site(where) {}

    /// A second handle, which refuses every task once the pool has been destroyed.
    mutable ThreadPoolExecutor pool;
    asio::io_context& loop;
    std::shared_ptr<detail::AsioHandlers> handlers;
    std::source_location site;
  };

  std::shared_ptr<const Binding> binding_;
};

}  // namespace livepool
