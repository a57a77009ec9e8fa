#pragma once

#include <livepool/detail/future_core.h>

namespace livepool::detail {

/// Marks this thread as doing a host's work, so that the program's code which it calls cannot make
/// it wait for itself: in `Future::wait`, `awaitTermination`, `block` or a pool's destructor.
class Inside {
 public:
  explicit Inside(FutureHost& host, ErrorSink* errors = nullptr) noexcept
      : host_(&host), errors_(errors), outer_(innermost) {
    innermost = this;
  }
  ~Inside() { innermost = outer_; }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;

  static bool isAnywhere() noexcept { return innermost != nullptr; }

  /// How many of this thread's scopes are inside `host`.
  static int depthIn(const FutureHost& host) noexcept {
    int depth = 0;
    for (const Inside* scope = innermost; scope != nullptr; scope = scope->outer_) {
      if (scope->host_ == &host) ++depth;
    }
    return depth;
  }

  /// The host of this thread in which `future` is queued, if any.
  static FutureHost* hostOf(const FutureCore& future) noexcept {
    for (const Inside* scope = innermost; scope != nullptr; scope = scope->outer_) {
      if (future.isQueuedIn(*scope->host_)) return scope->host_;
    }
    return nullptr;
  }

  static ErrorSink* nearestSink() noexcept {
    for (const Inside* scope = innermost; scope != nullptr; scope = scope->outer_) {
      if (scope->errors_ != nullptr) return scope->errors_;
    }
    return nullptr;
  }

 private:
  static inline constinit thread_local const Inside* innermost = nullptr;

  FutureHost* host_;
  ErrorSink* errors_;
  const Inside* outer_;
};

}  // namespace livepool::detail
