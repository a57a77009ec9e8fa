#pragma once

#include <livepool/blocking_queue.h>
#include <livepool/detail/completions.h>
#include <livepool/executor.h>

#include <optional>

namespace livepool {

/// Yields the futures of its tasks in the order in which they finish, each exactly once. It holds
/// every result until it is taken. Destroying it neither waits nor cancels.
template <class T>
class CompletionService {
 public:
  explicit CompletionService(Executor& executor) : completions_(executor) {}

  /// If the executor throws, so does this, and no future is yielded for the task.
  template <detail::Runnable F>
  void submit(F&& callable, const TaskOptions& options = {},
              std::source_location site = std::source_location::current()) {
    // A result that is not converted must be one that `Executor::submit` would take.
    using Returned = typename detail::RunResult<std::decay_t<F>>::Type;
    static_assert(detail::Kept<std::conditional_t<std::same_as<T, std::remove_cvref_t<Returned>>,
                                                  Returned, T>>::isFaithful);
    detail::Packaged<T> packaged = detail::package<T>(std::forward<F>(callable), options, site);
    completions_.submit(std::move(packaged.task),
                        detail::FutureAccess::erase(std::move(packaged.future)));
  }
  template <class F, class Next = TaskOptions, class... Rest>
  detail::WrongCall<F, Next, Rest...> submit(F&&, Next&& = {}, Rest&&...);

  /// Waits for the next task to finish, also one that another thread has yet to submit. A pool's
  /// worker runs a task that is queued in that pool, if no other thread is about to bring a result.
  /// It may throw as `Future::wait` does, as when the caller is itself the only unfinished task.
  Future<T> take() { return *poll(off); }

  /// Waits up to `timeout`.
  std::optional<Future<T>> poll(Duration timeout = {}) {
    detail::FutureRef done = completions_.take(detail::deadlineAfter(timeout));
    if (!done) return std::nullopt;
    return detail::FutureAccess::restore<T>(std::move(done));
  }

  /// Tasks submitted and not yet taken.
  std::size_t pending() const noexcept { return completions_.pending(); }

 private:
  detail::Completions completions_;
};

}  // namespace livepool
