#pragma once

// The bodies of `Future::onComplete` and `Future::then`.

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
  static constexpr bool takesFuture = !std::invocable<F&>;

  template <class Source>
  Callback(Source&& callback, Future<T>& future) : callback_(std::forward<Source>(callback)) {
    if constexpr (takesFuture) future_ = std::move(future);
  }

  void resume() noexcept override {
    const std::unique_ptr<Callback> self(this);
    try {
      if constexpr (!takesFuture) {
        callback_();
      } else if constexpr (std::invocable<F&, Future<T>>) {
        callback_(std::move(future_));
      } else {
        callback_(future_);
      }
    } catch (...) {
      reportStrayException();
    }
  }

 private:
  F callback_;
  Future<T> future_;
};

template <class F, class T>
concept TakesValue = !std::is_void_v<T> && std::invocable<F&, T>;

/// The callable of a `then`: feeds the outcome of the first future to `next`.
template <class T, class F>
struct Sequel {
  static constexpr bool seesFailures = !TakesValue<F, T> && !std::invocable<F&>;

  decltype(auto) operator()() {
    if constexpr (seesFailures) {
      return next(std::move(first));
    } else if constexpr (TakesValue<F, T>) {
      return next(first.get());
    } else {
      return next();
    }
  }

  F next;
  Future<T> first;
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
  using Result = detail::ResultOf<Sequel>;
  detail::requireNotEmpty(next);
  detail::FutureCore& first = state();
  auto* second = new detail::ThenState<Result, T, std::decay_t<F>>(
      executor, Sequel{std::forward<F>(next), std::move(*this)});
  detail::Packaged<Result> packaged = detail::FutureAccess::package<Result>(second, options, site);
  second->start(first, Sequel::seesFailures, std::move(packaged.task));
  return std::move(packaged.future);
}

}  // namespace livepool
