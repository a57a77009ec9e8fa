#pragma once

#include <livepool/detail/executor_ref.h>
#include <livepool/detail/future_state.h>
#include <livepool/errors.h>
#include <livepool/task.h>

#include <coroutine>
#include <source_location>
#include <utility>

namespace livepool {

template <class T>
class Future;

namespace detail {

struct FutureAccess;

[[noreturn]] void throwEmptyFuture();

}  // namespace detail

/// The result of a task. Every future resolves, after its task's captures are destroyed: with the
/// value, the exception, or `TaskCancelled`.
///
/// Destroying a future neither blocks nor cancels; a failure that nobody read then goes to the
/// pool's `onError`. Any thread may wait, ask or cancel while another waits. Using a future that is
/// empty, because it was moved from or consumed, throws `std::logic_error`.
template <class T>
class Future {
 public:
  Future() noexcept = default;
  Future(Future&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  Future& operator=(Future&& other) noexcept {
    Future replaced(std::move(other));
    std::swap(state_, replaced.state_);
    return *this;
  }
  ~Future() {
    if (state_ != nullptr) state_->releaseFuture();
  }

  bool valid() const noexcept { return state_ != nullptr; }

  /// Waits, then returns the value or throws what the task threw, or `TaskCancelled` if it never
  /// ran. The value is moved out, so asking for it twice throws `std::logic_error`.
  T get() {
    wait();
    return state_->take();
  }

  /// A pool's worker runs the task, or any earlier stage of its chain, that is still queued in that
  /// pool. Throws `std::logic_error` if the wait could never end, or the stack has no room for it.
  void wait() const {
    if (!isDone()) state_->await();
  }
  /// Returns whether the future is done. Unless `timeout` is `off`, it never runs the task.
  bool waitFor(Duration timeout) const {
    if (timeout == off) wait();
    return isDone() || state_->sleepUntil(detail::deadlineAfter(timeout));
  }

  bool isDone() const { return state().isDone(); }
  /// Whether it is done and `get` would throw `TaskCancelled`.
  bool isCancelled() const { return state().isCancelled(); }

  /// Returns whether this kept the task from running, or a periodic task from running again.
  /// A queued task gives up its place and its captures at once. A running task gets a stop
  /// request, and its future resolves when it really returns. For a `then`, the stages before it
  /// are cancelled too, and this future resolves once none of them is running.
  bool cancel() { return state().cancel(); }

  /// Calls `callback` once the future is done: at once if it is, else on the thread that resolves
  /// it. A callback that takes a `Future<T>` consumes this one; one that takes nothing leaves it.
  template <class F>
  void onComplete(F&& callback);

  /// Consumes this future, and when it is done runs `next` on `executor`. If `next` takes the value
  /// (or nothing), a failure or cancellation skips it and passes on; if it takes a `Future<T>` or a
  /// `Future<T>&`, it sees every outcome. It may be a member pointer, and may take a
  /// `std::stop_token` too. An executor that is not a pool must outlive this future's task.
  template <class F>
  auto then(Executor& executor, F&& next, const TaskOptions& options = {},
            std::source_location site = std::source_location::current());
  template <class F, class Next = TaskOptions, class... Rest>
    requires detail::HasArguments<Next, Rest...>
  detail::Unbound<F> then(Executor&, F&&, Next&&, Rest&&...);

  /// `co_await` gives what `get` would, and resumes on the thread that resolves the future.
  auto operator co_await() noexcept { return Awaiter(*this); }

 private:
  friend struct detail::FutureAccess;

  class Awaiter final : detail::Continuation {
   public:
    explicit Awaiter(Future& future) noexcept : future_(future) {}
    bool await_ready() const { return future_.isDone(); }
    bool await_suspend(std::coroutine_handle<> coroutine) {
      coroutine_ = coroutine;
      return future_.state_->addContinuation(*this);
    }
    T await_resume() { return future_.get(); }

   private:
    void resume() noexcept override { coroutine_.resume(); }

    Future& future_;
    std::coroutine_handle<> coroutine_;
  };

  explicit Future(detail::FutureValue<T>* state) noexcept : state_(state) {}

  detail::FutureValue<T>& state() const {
    if (state_ == nullptr) detail::throwEmptyFuture();
    return *state_;
  }

  detail::FutureValue<T>* state_ = nullptr;
};

namespace detail {

/// A task and its future, not yet given to any executor.
template <class T>
struct Packaged {
  Future<T> future;
  Task task;
};

struct FutureAccess {
  template <class T>
  static FutureCore& state(const Future<T>& future) {
    return future.state();
  }
  template <class T>
  static FutureRef erase(Future<T>&& future) noexcept {
    return FutureRef::adopt(std::exchange(future.state_, nullptr));
  }
  /// The reverse of `erase`.
  template <class T>
  static Future<T> restore(FutureRef&& state) noexcept {
    return Future<T>(static_cast<FutureValue<T>*>(state.detach()));
  }

  template <class T>
  static Packaged<T> package(FutureValue<T>* state, const TaskMeta& meta) {
    // Copying the text may throw, so the state gets its owners first.
    Packaged<T> packaged{Future<T>(state), TaskAccess::make<FutureHandle>({}, state)};
    TaskAccess::setMeta(packaged.task, meta);
    return packaged;
  }
};

template <class T, class F>
Packaged<T> package(F&& callable, const TaskMeta& meta) {
  requireNotEmpty(callable);
  return FutureAccess::package<T>(
      new FutureState<T, std::decay_t<F>>(std::in_place, std::forward<F>(callable)), meta);
}

template <class T, class F>
Packaged<T> package(F&& callable, const TaskOptions& options, std::source_location site) {
  const TaskMeta meta = metaOf(callable, options, site);
  return package<T>(std::forward<F>(callable), meta);
}

}  // namespace detail
}  // namespace livepool

#include <livepool/detail/continuations.h>
