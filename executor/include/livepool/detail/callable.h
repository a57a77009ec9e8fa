#pragma once

// Which callables livepool takes, how it calls them, and what it says about those that it refuses.

#include <concepts>
#include <coroutine>
#include <functional>
#include <source_location>
#include <stdexcept>
#include <stop_token>
#include <type_traits>
#include <utility>

namespace livepool {
struct TaskOptions;
}

namespace livepool::detail {

/// A stored `F` can be called with `Args`, as an lvalue or else as an rvalue.
template <class F, class... Args>
concept CallableWith = std::invocable<F&, Args...> || std::invocable<F, Args...>;

template <class F, class... Args>
using CalledAs = std::conditional_t<std::invocable<F&, Args...>, F&, F&&>;

template <class F, class... Args>
using CallResult = std::invoke_result_t<CalledAs<F, Args...>, Args...>;

template <class F>
concept TakesStopToken = CallableWith<F, std::stop_token>;

/// Callable with no argument, or with a `std::stop_token`.
template <class F>
concept Runnable = TakesStopToken<std::decay_t<F>> || CallableWith<std::decay_t<F>>;

/// A `Runnable` that one call does not use up.
template <class F>
concept Repeatable =
    std::invocable<F&, std::stop_token> || (!TakesStopToken<F> && std::invocable<F&>);

template <class R>
concept CoroutineType = requires { typename std::coroutine_traits<R>::promise_type; };

template <class R>
struct NoCoroutine {
  static_assert(
      !CoroutineType<R>,
      "livepool: this callable returns a coroutine type, and a coroutine's captures would "
      "be destroyed at its first suspension. Write a coroutine function that takes them "
      "as parameters, and start it from a plain lambda: [=] { handle(session); }. To "
      "pass its result on, such as a std::generator, return it in a std::unique_ptr");
  using Type = R;
};

/// Every call of a program's task or continuation goes through here.
template <class F, class... Args>
NoCoroutine<CallResult<F, Args...>>::Type callStored(F& callable, Args&&... args) {
  return std::invoke(static_cast<CalledAs<F, Args...>>(callable), std::forward<Args>(args)...);
}

/// The value that a future keeps of a callable's result `R`. A reference is copied, so one whose
/// copy would not stand for it is refused. So is a coroutine, here, where the error names the call.
template <class R>
struct Kept {
  using Value = std::remove_cvref_t<typename NoCoroutine<R>::Type>;

  static constexpr bool isMutable =
      std::is_lvalue_reference_v<R> && !std::is_const_v<std::remove_reference_t<R>>;
  static constexpr bool wouldBeSliced =
      std::is_reference_v<R> && std::is_polymorphic_v<Value> && !std::is_final_v<Value>;
  static constexpr bool isFaithful = !isMutable && !wouldBeSliced;
  static_assert(isFaithful,
                "livepool: this callable returns a mutable or polymorphic reference, but a future "
                "holds a copy. Return a pointer, std::ref(object) or a value");
};

template <class F>
struct RunResult {
  using Type = CallResult<F>;
};
template <TakesStopToken F>
struct RunResult<F> {
  using Type = CallResult<F, std::stop_token>;
};

/// The type of the future of a `Runnable`.
template <Runnable F>
using ResultOf = typename Kept<typename RunResult<std::decay_t<F>>::Type>::Value;

/// What follows a callable is more than its options and its call site.
template <class Next, class... Rest>
concept HasArguments = !std::convertible_to<Next, const TaskOptions&> ||
                       !(std::convertible_to<Rest, std::source_location> && ...);

template <class F>
struct Unbound {
  static_assert(
      !std::is_same_v<F, F>,
      "livepool: a task is a callable that takes nothing, or a std::stop_token, and only "
      "its TaskOptions may follow it. Bind arguments in a lambda: [=] { return f(a, b); }");
};

/// The result of an overload that exists only for a call that is not of a task and its options, so
/// that the call's first error says what to write.
template <class F, class Next, class... Rest>
  requires(HasArguments<Next, Rest...> || !Runnable<F>)
using WrongCall = Unbound<F>;

template <class F>
void requireNotEmpty(const F& callable) {
  if constexpr (std::is_pointer_v<F> || std::is_member_pointer_v<F> ||
                requires { callable.operator bool(); }) {
    if (!callable) throw std::invalid_argument("livepool: the callable is empty");
  }
}

}  // namespace livepool::detail
