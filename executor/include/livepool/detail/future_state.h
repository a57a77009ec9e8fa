#pragma once

#include <livepool/detail/future_core.h>

#include <mutex>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>
#include <variant>

namespace livepool::detail {

/// Adds the result to a future's state.
template <class T>
class FutureValue : public FutureCore {
 public:
  T take() {
    consume();
    if constexpr (!std::is_void_v<T>) return std::move(*value_);
  }

 protected:
  template <class F, class... Args>
  void storeResultOf(F& callable, Args&&... args) {
    if constexpr (std::is_void_v<T>) {
      static_cast<void>(callStored(callable, std::forward<Args>(args)...));
    } else {
      value_.emplace(callStored(callable, std::forward<Args>(args)...));
    }
  }

 private:
  [[no_unique_address]] std::conditional_t<std::is_void_v<T>, std::monostate, std::optional<T>>
      value_;
};

/// Carries `cancel` to the stop source of the current run.
class StopRelay {
 public:
  void connect(const std::stop_source& source) {
    const std::lock_guard lock(mutex_);
    source_ = source;
  }
  void requestStop() {
    std::unique_lock lock(mutex_);
    std::stop_source source = source_;
    lock.unlock();
    source.request_stop();
  }

 private:
  std::mutex mutex_;
  std::stop_source source_{std::nostopstate};
};

/// Adds the callable, which is destroyed before the future resolves.
template <class T, class F>
class FutureState : public FutureValue<T> {
 public:
  template <class Source>
  FutureState(std::in_place_t /*unused*/, Source&& source) {
    ::new (static_cast<void*>(storage_.data())) F(std::forward<Source>(source));
  }

  void* target(const std::type_info& type) noexcept final {
    return this->acquire() ? addressIf(callable(), type) : nullptr;
  }

 protected:
  F& callable() noexcept { return *std::launder(reinterpret_cast<F*>(storage_.data())); }

  void call() override {
    if constexpr (TakesStopToken<F>) {
      StopScope scope;
      relay_.connect(scope.source());
      if (this->isStopRequested()) scope.source().request_stop();
      this->storeResultOf(callable(), scope.source().get_token());
    } else {
      this->storeResultOf(callable());
    }
  }

 private:
  void destroyCallable() final { std::destroy_at(std::addressof(callable())); }
  void requestStop() final {
    if constexpr (TakesStopToken<F>) relay_.requestStop();
  }

  [[no_unique_address]] std::conditional_t<TakesStopToken<F>, StopRelay, std::monostate> relay_;
  alignas(F) std::array<std::byte, sizeof(F)> storage_;
};

}  // namespace livepool::detail
