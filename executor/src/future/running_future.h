#pragma once

#include <livepool/detail/future_core.h>

namespace livepool::detail {

/// Marks a future whose callable this thread is running or destroying, and which therefore cannot
/// resolve until the thread comes back.
class RunningFuture {
 public:
  explicit RunningFuture(const FutureCore& future) noexcept : future_(future), outer_(innermost_) {
    innermost_ = this;
  }
  ~RunningFuture() { innermost_ = outer_; }
  RunningFuture(const RunningFuture&) = delete;
  RunningFuture& operator=(const RunningFuture&) = delete;

  /// This thread's list; null if it is empty.
  static const RunningFuture* innermost() noexcept { return innermost_; }

  static bool includes(const FutureCore& future, const RunningFuture* list = innermost_) noexcept {
    while (list != nullptr && &list->future_ != &future) list = list->outer_;
    return list != nullptr;
  }

  static bool anyIsKeyed() noexcept {
    const RunningFuture* scope = innermost_;
    while (scope != nullptr && !scope->future_.isKeyed()) scope = scope->outer_;
    return scope != nullptr;
  }

  /// Whether any thread has gone to sleep on one of this thread's.
  static bool anyIsAwaited() noexcept {
    const RunningFuture* scope = innermost_;
    while (scope != nullptr && !scope->future_.hasSleepers()) scope = scope->outer_;
    return scope != nullptr;
  }

 private:
  static inline constinit thread_local const RunningFuture* innermost_ = nullptr;

  const FutureCore& future_;
  const RunningFuture* outer_;
};

}  // namespace livepool::detail
