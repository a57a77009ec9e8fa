#pragma once

#include <livepool/detail/future_core.h>
#include <livepool/detail/thread_scope.h>

namespace livepool::detail {

/// Marks a future whose callable this thread is running or destroying, and which therefore cannot
/// resolve until the thread comes back.
class RunningFuture : public ThreadScope<RunningFuture> {
 public:
  explicit RunningFuture(const FutureCore& future) noexcept : future_(future) {}

  static bool includes(const FutureCore& future, RunningFuture* list = innermost()) noexcept {
    return find([&](const RunningFuture& run) { return &run.future_ == &future; }, list) != nullptr;
  }
  static bool anyIsKeyed() noexcept {
    return find([](const RunningFuture& run) { return run.future_.isKeyed(); }) != nullptr;
  }
  /// Whether any thread has gone to sleep on one of this thread's.
  static bool anyIsAwaited() noexcept {
    return find([](const RunningFuture& run) { return run.future_.hasSleepers(); }) != nullptr;
  }

 private:
  const FutureCore& future_;
};

}  // namespace livepool::detail
