#pragma once

// The bodies of `Future::onComplete` and `Future::then`.

#include <livepool/detail/sequel.h>
#include <livepool/future.h>

#include <memory>
#include <type_traits>
#include <utility>

namespace livepool {
namespace detail {

/// Hands the exception being handled to the `onError` of the pool that this thread works for, or
/// else to standard error.
void reportStrayException() noexcept;

inline void whenDone(FutureCore& state, Continuation& continuation) {
  if (!state.addContinuation(continuation)) Continuation::resumeAll(&continuation);
}

template <class T, class F>
class Callback final : public Continuation {
 public:
  static constexpr bool takesFuture = !CallableWith<F>;

  template <class Source>
  Callback(Source&& callback, Future<T>& future) : callback_(std::forward<Source>(callback)) {
    if constexpr (takesFuture) future_ = std::move(future);
  }

  void resume() noexcept override {
    const std::unique_ptr<Callback> self(this);
    try {
      if constexpr (!takesFuture) {
        static_cast<void>(callStored(callback_));
      } else if constexpr (CallableWith<F, Future<T>>) {
        static_cast<void>(callStored(callback_, std::move(future_)));
      } else {
        static_assert(CallableWith<F, Future<T>&>,
                      "livepool: the callback of onComplete takes nothing or the Future<T>. Write "
                      "[](Future<T> done) { use(done.get()); }");
        static_cast<void>(callStored(callback_, future_));
      }
    } catch (...) {
      reportStrayException();
    }
  }

 private:
  F callback_;
  Future<T> future_;
};

/// Dispatches the task of a `then` when the first future is done.
class Relay : public Continuation {
 public:
  /// Takes the task, and decorates it now.
  void start(FutureCore& first, bool seesFailures, Task task);

 protected:
  explicit Relay(Executor& executor) noexcept : executor_(executor) {}
  ~Relay() = default;

 private:
  void resume() noexcept final;
  bool starts(const FutureCore& stage) const noexcept final;

  ExecutorRef executor_;
  Task task_;
  /// Kept alive by the task's callable.
  FutureCore* first_ = nullptr;
  bool seesFailures_ = false;
};

template <class Result, class T, class F>
class ThenState final : public FutureState<Result, Sequel<T, F>>, public Relay {
 public:
  ThenState(Executor& executor, Sequel<T, F>&& sequel)
      : FutureState<Result, Sequel<T, F>>(std::in_place, std::move(sequel)), Relay(executor) {}
};

}  // namespace detail

template <class T>
template <class F>
void Future<T>::onComplete(F&& callback) {
  detail::requireNotEmpty(callback);
  detail::FutureCore& core = state();
  detail::whenDone(core,
                   *new detail::Callback<T, std::decay_t<F>>(std::forward<F>(callback), *this));
}

template <class T>
template <class F>
auto Future<T>::then(Executor& executor, F&& next, const TaskOptions& options,
                     std::source_location site) {
  using Sequel = detail::Sequel<T, std::decay_t<F>>;
  static_assert(Sequel::input != detail::StageInput::unsuitable,
                "livepool: this continuation does not take what the future gives. Write a lambda "
                "that takes the value (T, const T& or T&&), nothing, or the Future<T>, with or "
                "without a std::stop_token");
  using Result = detail::ResultOf<Sequel>;
  detail::requireNotEmpty(next);
  detail::FutureCore& first = state();
  auto* second = new detail::ThenState<Result, T, std::decay_t<F>>(
      executor, Sequel{std::forward<F>(next), std::move(*this)});
  detail::Packaged<Result> packaged =
      detail::FutureAccess::package<Result>(second, {options, site});
  second->start(first, Sequel::seesFailures, std::move(packaged.task));
  return std::move(packaged.future);
}

}  // namespace livepool
