#pragma once

#include <livepool/detail/thread_scope.h>
#include <livepool/executor.h>

#include <atomic>
#include <exception>
#include <mutex>
#include <vector>

namespace livepool {

/// A batch of any size on an executor, in memory that follows the tasks in flight. Its tasks may
/// add more. They may borrow whatever outlives the group.
class TaskGroup {
 public:
  explicit TaskGroup(Executor& executor) : executor_(executor) {}
  /// Cancels what is unfinished and waits for what is running. A failure that `wait` never threw
  /// goes to the pool's `onError`.
  ~TaskGroup();
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;

  /// Waits for room in a full pool, whatever its handler, and throws `RejectedExecution` if the
  /// pool is shut down. On one of the pool's own workers it is refused only after `shutdownNow`:
  /// if the pool is full the task runs there or, once such runs nest deeply, goes above capacity.
  template <detail::Runnable F>
  void run(F&& callable, const TaskOptions& options = {},
           std::source_location site = std::source_location::current()) {
    using Stored = std::decay_t<F>;
    detail::requireNotEmpty(callable);
    const detail::TaskMeta meta = detail::metaOf(callable, options, site);
    start(detail::package<void>(Member<Stored>{Stored(std::forward<F>(callable)), this}, meta));
  }
  template <class F, class Next = TaskOptions, class... Rest>
  detail::WrongCall<F, Next, Rest...> run(F&&, Next&& = {}, Rest&&...);

  /// Waits for every task, then rethrows the first failure, or `TaskCancelled` if one was dropped.
  /// One thread at a time may wait, and the group's own tasks get `std::logic_error`. The group
  /// can then be used again.
  void wait();

 private:
  /// Marks this thread as running one of a group's tasks.
  struct Membership : detail::ThreadScope<Membership> {
    // Out of line, so that a shared library and its user have one list.
    explicit Membership(TaskGroup* of) noexcept;
    ~Membership();

    /// Null once the task has destroyed its group.
    TaskGroup* group;
  };

  /// Notes a failure as it happens, so that "first" means first in time.
  template <class F>
  struct Member {
    template <class... Token>
      requires detail::CallableWith<F, Token...>
    void operator()(Token&&... token) {
      Membership membership(group);
      try {
        static_cast<void>(detail::callStored(callable, std::forward<Token>(token)...));
      } catch (...) {
        if (membership.group != nullptr) membership.group->noteFailure();
        throw;
      }
    }

    F callable;
    TaskGroup* group;
  };

  void start(detail::Packaged<void>&& packaged);
  void noteFailure() noexcept;
  void forgetFinished() noexcept;
  void absorb(Future<void>& done) noexcept;
  template <class Finish>
  void finishAll(Finish finishBatch);
  void helpWith(std::vector<Future<void>>& batch);

  detail::ExecutorRef executor_;
  std::mutex mutex_;
  /// Oldest first. Finished ones are swept out whenever the list has doubled.
  std::vector<Future<void>> futures_;
  std::size_t sweepAt_ = 0;
  bool isBeingDestroyed_ = false;
  /// While one of the pool's workers sleeps in `wait`: on which task, and whether to look for more.
  detail::FutureCore* awaitedByWorker_ = nullptr;
  std::atomic<bool> hasNewTask_{false};
  std::exception_ptr firstFailure_;
  /// The future that holds it, which reports it if nobody asks.
  Future<void> failed_;
};

}  // namespace livepool
