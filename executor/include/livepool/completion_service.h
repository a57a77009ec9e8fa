#pragma once

#include <livepool/blocking_queue.h>
#include <livepool/executor.h>

#include <atomic>
#include <memory>
#include <optional>
#include <stdexcept>

namespace livepool {

/// Yields the futures of its tasks in the order in which they finish, each exactly once. It holds
/// every result until it is taken. Destroying it neither waits nor cancels.
template <class T>
class CompletionService {
 public:
  explicit CompletionService(Executor& executor) : executor_(executor) {}

  /// If the executor throws, so does this, and no future is yielded for the task.
  template <detail::Runnable F>
  void submit(F&& callable, const TaskOptions& options = {},
              std::source_location site = std::source_location::current()) {
    detail::Packaged<T> packaged = detail::package<T>(std::forward<F>(callable), options, site);
    executor_.dispatch(std::move(packaged.task));
    ++pending_;
    packaged.future.onComplete(
        [finished = finished_](Future<T> done) { finished->put(std::move(done)); });
  }
  template <class F, detail::WrongAfter<F> Next = TaskOptions>
  detail::WrongCall<F> submit(F&&, Next&& = {}, auto&&...);

  /// Waits for the next task to finish, also one that another thread has yet to submit.
  Future<T> take() { return *poll(off); }

  /// Waits up to `timeout`.
  std::optional<Future<T>> poll(Duration timeout = {}) {
    std::optional<Future<T>> done = finished_->poll(timeout);
    if (done) --pending_;
    return done;
  }

  /// Tasks submitted and not yet taken.
  std::size_t pending() const noexcept { return pending_; }

 private:
  detail::ExecutorRef executor_;
  /// Unbounded, because a worker must never wait to hand in a result.
  std::shared_ptr<BlockingQueue<Future<T>>> finished_ =
      std::make_shared<BlockingQueue<Future<T>>>(unbounded);
  std::atomic<std::size_t> pending_{0};
};

}  // namespace livepool
