#pragma once

#include <livepool/detail/thread_scope.h>

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ip/udp.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>

namespace livepool::detail {

/// The handlers of one loop that are on their way through pools. They may own timers and sockets,
/// so they must all be gone before the loop is. A pool therefore holds only a ticket for each.
///
/// Workers seldom take the mutex. They leave finished entries on a stack, for submitters to free.
class AsioHandlers : public std::enable_shared_from_this<AsioHandlers> {
  /// Whoever takes an entry out of `waiting` destroys its handler.
  struct Entry {
    enum State { waiting, inUse, empty };

    virtual ~Entry() = default;
    virtual void run() = 0;
    virtual void postTo(asio::io_context& loop) = 0;
    virtual void destroyHandler() noexcept = 0;

    bool take(State to) noexcept {
      State expected = waiting;
      return state.compare_exchange_strong(expected, to);
    }

    std::atomic<State> state{waiting};
    Entry* previous = nullptr;
    Entry* next = nullptr;
    Entry* nextFinished = nullptr;
  };

 public:
  /// Runs its handler when called, or else posts it to the loop when destroyed. Until then the loop
  /// has work, so `run()` does not return between two steps of a coroutine.
  class Ticket {
   public:
    Ticket(std::shared_ptr<AsioHandlers> owner, Entry& entry) noexcept
        : owner_(std::move(owner)), entry_(&entry) {}
    Ticket(Ticket&&) noexcept = default;
    ~Ticket() {
      if (owner_) owner_->redeem(*entry_, [&] { entry_->postTo(owner_->loop_); });
    }

    void operator()() {
      std::exchange(owner_, nullptr)->redeem(*entry_, [&] { entry_->run(); });
    }

   private:
    std::shared_ptr<AsioHandlers> owner_;
    Entry* entry_;
  };

  explicit AsioHandlers(asio::io_context& loop) noexcept : loop_(loop) {}
  ~AsioHandlers() {
    while (first_ != nullptr) delete std::exchange(first_, first_->next);
  }
  AsioHandlers(const AsioHandlers&) = delete;
  AsioHandlers& operator=(const AsioHandlers&) = delete;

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
    auto entry = std::make_unique<EntryOf<std::decay_t<F>>>(std::forward<F>(function));
    const std::lock_guard lock(mutex_);
    if (isClosed_) return std::nullopt;
    freeFinished();
    ++unfinished_;
    if (!work_) work_.emplace(loop_.get_executor());
    entry->next = std::exchange(first_, entry.get());
    if (entry->next != nullptr) entry->next->previous = entry.get();
    return Ticket(shared_from_this(), *entry.release());
  }

 private:
  template <class F>
  struct EntryOf final : Entry {
    explicit EntryOf(F given) : handler(std::move(given)) {}
    void run() override { (*handler)(); }
    void postTo(asio::io_context& loop) override {
      // The lambda hides the handler's own executor, which may be this very pool.
      asio::post(loop, [function = std::move(*handler)]() mutable { function(); });
    }
    void destroyHandler() noexcept override { handler.reset(); }

    std::optional<F> handler;
  };

  /// Tells the handlers when the loop is destroyed.
  struct Service final : asio::io_context::service {
    static inline asio::io_context::id id;

    explicit Service(asio::io_context& loop)
        : asio::io_context::service(loop), handlers(std::make_shared<AsioHandlers>(loop)) {}
    void shutdown() override { handlers->close(); }

    std::shared_ptr<AsioHandlers> handlers;
  };

  /// An entry that this thread has taken. A handler may destroy the loop, which must then not wait
  /// for it.
  struct InUse : ThreadScope<InUse> {
    static bool includes(const Entry& entry) noexcept {
      return InUse::find([&](const InUse& use) { return &use.entry == &entry; }) != nullptr;
    }

    InUse(AsioHandlers& handlers, Entry& taken) noexcept : owner(handlers), entry(taken) {}
    ~InUse() {
      entry.destroyHandler();
      entry.state = Entry::empty;
      entry.state.notify_all();
      owner.finish(entry);
    }

    AsioHandlers& owner;
    Entry& entry;
  };

  template <class Use>
  void redeem(Entry& entry, Use use) {
    if (!entry.take(Entry::inUse)) return;
    const InUse inUse{*this, entry};
    use();
  }

  void finish(Entry& entry) noexcept {
    entry.nextFinished = finished_.load(std::memory_order_relaxed);
    while (!finished_.compare_exchange_weak(entry.nextFinished, &entry)) continue;
    // Now and then too, so that memory comes back while a burst drains.
    constexpr std::size_t sweepEvery = 4096;
    if (--unfinished_ % sweepEvery != 0) return;
    const std::lock_guard lock(mutex_);
    if (!isClosed_) freeFinished();
    if (unfinished_ == 0) work_.reset();
  }

  /// Under the mutex.
  void freeFinished() noexcept {
    if (finished_.load(std::memory_order_relaxed) == nullptr) return;
    for (Entry* entry = finished_.exchange(nullptr); entry != nullptr;) {
      (entry->previous != nullptr ? entry->previous->next : first_) = entry->next;
      if (entry->next != nullptr) entry->next->previous = entry->previous;
      delete std::exchange(entry, entry->nextFinished);
    }
  }

  void close() {
    {
      const std::lock_guard lock(mutex_);
      isClosed_ = true;
      work_.reset();
    }
    // The list no longer changes. Those that wait go first, since a running one may wait for them.
    for (Entry* entry = first_; entry != nullptr; entry = entry->next) {
      if (entry->take(Entry::empty)) entry->destroyHandler();
    }
    for (Entry* entry = first_; entry != nullptr; entry = entry->next) {
      if (!InUse::includes(*entry)) entry->state.wait(Entry::inUse);
    }
  }

  asio::io_context& loop_;
  std::atomic<std::size_t> unfinished_{0};
  std::atomic<Entry*> finished_{nullptr};

  std::mutex mutex_;
  /// Every entry that has not been freed, newest first.
  Entry* first_ = nullptr;
  bool isClosed_ = false;
  std::optional<asio::executor_work_guard<asio::io_context::executor_type>> work_;
};

}  // namespace livepool::detail
