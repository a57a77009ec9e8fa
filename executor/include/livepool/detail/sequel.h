#pragma once

#include <livepool/detail/callable.h>

namespace livepool {
template <class T>
class Future;
}

namespace livepool::detail {

/// What the continuation of a `then` is given, in order of preference.
enum class StageInput { value, nothing, future, futureReference, unsuitable };

/// A stop token may come before or after the input.
template <class F, bool withToken, class... Input>
concept Accepts = (!withToken && CallableWith<F, Input...>) ||
                  (withToken && (CallableWith<F, Input..., std::stop_token> ||
                                 CallableWith<F, std::stop_token, Input...>));

template <class F, class T, bool withToken>
concept AcceptsValue = !std::is_void_v<T> && Accepts<F, withToken, T>;

/// It tries no more forms than it must, since each instantiates the body of a generic lambda.
template <class T, class F, bool withToken>
consteval StageInput stageInputOf() {
  if constexpr (AcceptsValue<F, T, withToken>) {
    return StageInput::value;
  } else if constexpr (Accepts<F, withToken>) {
    return StageInput::nothing;
  } else if constexpr (Accepts<F, withToken, Future<T>>) {
    return StageInput::future;
  } else if constexpr (Accepts<F, withToken, Future<T>&>) {
    return StageInput::futureReference;
  } else {
    return StageInput::unsuitable;
  }
}

/// The callable of a `then`: feeds the outcome of the first future to `next`.
template <class T, class F>
struct Sequel {
  static constexpr bool takesToken = stageInputOf<T, F, false>() == StageInput::unsuitable;
  static constexpr StageInput input = stageInputOf<T, F, takesToken>();
  static constexpr bool seesFailures = input >= StageInput::future;

  template <class... Token>
    requires(sizeof...(Token) == (takesToken ? 1 : 0))
  auto operator()(Token&&... token) {
    if constexpr (input == StageInput::value) {
      return callWith(first.get(), std::forward<Token>(token)...);
    } else if constexpr (input == StageInput::nothing) {
      return copyResult(std::forward<Token>(token)...);
    } else if constexpr (input == StageInput::future) {
      return callWith(std::move(first), std::forward<Token>(token)...);
    } else {
      return callWith(first, std::forward<Token>(token)...);
    }
  }

  template <class Input, class... Token>
  auto callWith(Input&& given, Token&&... token) {
    if constexpr (CallableWith<F, Input, Token...>) {
      return copyResult(std::forward<Input>(given), std::forward<Token>(token)...);
    } else {
      return copyResult(std::forward<Token>(token)..., std::forward<Input>(given));
    }
  }

  /// The result may refer to an argument, so it is copied while the arguments live.
  template <class... Args>
  auto copyResult(Args&&... args) {
    using Result = CallResult<F, Args...>;
    // A data member is read for its value, and has exactly the type that it is declared with.
    using Checked =
        std::conditional_t<std::is_member_object_pointer_v<F>, std::remove_cvref_t<Result>, Result>;
    return static_cast<typename Kept<Checked>::Value>(
        callStored(next, std::forward<Args>(args)...));
  }

  F next;
  Future<T> first;
};

}  // namespace livepool::detail
