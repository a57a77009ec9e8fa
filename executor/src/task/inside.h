#pragma once

#include <livepool/detail/future_core.h>

namespace livepool::detail {

/// Marks this thread as doing a host's work, so that the program's code which it calls cannot make
/// it wait for itself: in `Future::wait`, `awaitTermination`, `block` or a pool's destructor.
class Inside {
 public:
  explicit Inside(FutureHost& host, ErrorSink* errors = nullptr) noexcept
      : host_(&host), errors_(errors), outer_(innermost_) {
    innermost_ = this;
  }
  ~Inside() { innermost_ = outer_; }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;

  static bool isAnywhere() noexcept { return innermost_ != nullptr; }

  /// This thread's list of scopes.
  static const Inside* innermost() noexcept { return innermost_; }

  /// How many of a thread's scopes are inside `host`.
  static int depthIn(const FutureHost& host, const Inside* list = innermost_) noexcept {
    int depth = 0;
    for (const Inside* scope = list; scope != nullptr; scope = scope->outer_) {
      if (scope->host_ == &host) ++depth;
    }
    return depth;
  }

  static bool anyIsStopped(const Inside* list) noexcept {
    while (list != nullptr && !list->host_->isStopped()) list = list->outer_;
    return list != nullptr;
  }

  /// The host of this thread in which `future` is queued, if any.
  static FutureHost* hostOf(const FutureCore& future) noexcept {
    const FutureHost* const host = future.queuedIn();
    for (const Inside* scope = innermost_; scope != nullptr; scope = scope->outer_) {
      if (scope->host_ == host) return scope->host_;
    }
    return nullptr;
  }

  static ErrorSink* nearestSink() noexcept {
    for (const Inside* scope = innermost_; scope != nullptr; scope = scope->outer_) {
      if (scope->errors_ != nullptr) return scope->errors_;
    }
    return nullptr;
  }

 private:
  static inline constinit thread_local const Inside* innermost_ = nullptr;

  FutureHost* host_;
  ErrorSink* errors_;
  const Inside* outer_;
};

}  // namespace livepool::detail
