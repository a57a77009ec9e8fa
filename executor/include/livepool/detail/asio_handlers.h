#pragma once

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ip/udp.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>

namespace livepool::detail {

/// The handlers of one loop that are on their way through pools. They may own timers and sockets,
/// so they must all be gone before the loop is. A pool therefore holds only a ticket for each.
class AsioHandlers : public std::enable_shared_from_this<AsioHandlers> {
  struct Handler {
    virtual ~Handler() = default;
    virtual void run() = 0;
    virtual void postTo(asio::io_context& loop) = 0;
  };
  using List = std::list<std::unique_ptr<Handler>>;

 public:
  /// Runs its handler when called, or else posts it to the loop when destroyed. Until then the loop
  /// has work, so `run()` does not return between two steps of a coroutine.
  class Ticket {
   public:
    Ticket(std::shared_ptr<AsioHandlers> owner, List::iterator place) noexcept
        : owner_(std::move(owner)), place_(place) {}
    Ticket(Ticket&&) noexcept = default;
    ~Ticket() {
      if (owner_) owner_->redeem(place_, [&](Handler& handler) { handler.postTo(owner_->loop_); });
    }

    void operator()() {
      std::exchange(owner_, nullptr)->redeem(place_, [](Handler& handler) { handler.run(); });
    }

   private:
    std::shared_ptr<AsioHandlers> owner_;
    List::iterator place_;
  };

  explicit AsioHandlers(asio::io_context& loop) noexcept : loop_(loop) {}

  static std::shared_ptr<AsioHandlers> of(asio::io_context& loop) {
    // A loop shuts its services down newest first. Those that running handlers may be using are
    // made now, so that they go after the service that waits for the handlers.
    const asio::steady_timer makesTheReactor(loop);
    const asio::ip::tcp::resolver makesAResolver(loop);
    const asio::ip::udp::resolver makesTheOther(loop);
    asio::make_strand(loop);
    return asio::use_service<Service>(loop).handlers;
  }

  /// Once the loop is being destroyed, it destroys `function` and returns nothing.
  template <class F>
  std::optional<Ticket> add(F&& function) {
    List added;
    added.push_back(std::make_unique<HandlerOf<std::decay_t<F>>>(std::forward<F>(function)));
    const std::lock_guard lock(mutex_);
    if (isClosed_) return std::nullopt;
    if (!work_) work_.emplace(loop_.get_executor());
    waiting_.splice(waiting_.end(), added);
    return Ticket(shared_from_this(), std::prev(waiting_.end()));
  }

 private:
  template <class F>
  struct HandlerOf final : Handler {
    explicit HandlerOf(F given) : function(std::move(given)) {}
    void run() override { function(); }
    void postTo(asio::io_context& loop) override { asio::post(loop, std::move(function)); }

    F function;
  };

  /// Tells the handlers when the loop is destroyed.
  struct Service final : asio::io_context::service {
    static inline asio::io_context::id id;

    explicit Service(asio::io_context& loop)
        : asio::io_context::service(loop), handlers(std::make_shared<AsioHandlers>(loop)) {}
    void shutdown() override { handlers->close(); }

    std::shared_ptr<AsioHandlers> handlers;
  };

  /// A handler that a thread is using. The loop waits for it, unless this very thread destroys it.
  struct InUse {
    static inline thread_local const InUse* innermost = nullptr;

    ~InUse() {
      handler.clear();
      innermost = outer;
      const std::lock_guard lock(owner.mutex_);
      if (--owner.inUse_ == 0 && owner.waiting_.empty()) owner.work_.reset();
      if (owner.isClosed_) owner.released_.notify_all();
    }

    AsioHandlers& owner;
    const InUse* outer = std::exchange(innermost, this);
    List handler{};
  };

  template <class Use>
  void redeem(List::iterator place, Use use) {
    std::unique_lock lock(mutex_);
    if (isClosed_) return;
    ++inUse_;
    InUse inUse{*this};
    inUse.handler.splice(inUse.handler.end(), waiting_, place);
    lock.unlock();
    use(*inUse.handler.front());
  }

  void close() {
    int own = 0;
    for (const InUse* use = InUse::innermost; use != nullptr; use = use->outer)
      own += &use->owner == this ? 1 : 0;
    List destroyedAfterUnlocking;
    std::unique_lock lock(mutex_);
    isClosed_ = true;
    destroyedAfterUnlocking.swap(waiting_);
    work_.reset();
    released_.wait(lock, [&] { return inUse_ == own; });
  }

  asio::io_context& loop_;
  std::mutex mutex_;
  std::condition_variable released_;
  List waiting_;
  int inUse_ = 0;
  bool isClosed_ = false;
  std::optional<asio::executor_work_guard<asio::io_context::executor_type>> work_;
};

}  // namespace livepool::detail
