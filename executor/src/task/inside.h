#pragma once

#include <livepool/detail/future_core.h>
#include <livepool/detail/thread_scope.h>

namespace livepool::detail {

/// Marks this thread as doing a host's work, so that the program's code which it calls cannot make
/// it wait for itself: in `Future::wait`, `awaitTermination`, `block` or a pool's destructor.
class Inside : public ThreadScope<Inside> {
 public:
  explicit Inside(FutureHost& host, ErrorSink* errors = nullptr) noexcept
      : host_(&host), errors_(errors) {}

  static bool isAnywhere() noexcept { return innermost() != nullptr; }

  /// How many of a thread's scopes are inside `host`.
  static int depthIn(const FutureHost& host, Inside* list = innermost()) noexcept {
    int depth = 0;
    forEach([&](const Inside& scope) { depth += scope.host_ == &host ? 1 : 0; }, list);
    return depth;
  }

  static bool anyIsStopped(Inside* list = innermost()) noexcept {
    return find([](const Inside& scope) { return scope.host_->isStopped(); }, list) != nullptr;
  }

  /// The host of this thread in which `future` is queued, if any.
  static FutureHost* hostOf(const FutureCore& future) noexcept {
    const FutureHost* const host = future.queuedIn();
    const Inside* const found = find([&](const Inside& scope) { return scope.host_ == host; });
    return found != nullptr ? found->host_ : nullptr;
  }

  static ErrorSink* nearestSink() noexcept {
    const Inside* const found = find([](const Inside& scope) { return scope.errors_ != nullptr; });
    return found != nullptr ? found->errors_ : nullptr;
  }

 private:
  FutureHost* host_;
  ErrorSink* errors_;
};

}  // namespace livepool::detail
