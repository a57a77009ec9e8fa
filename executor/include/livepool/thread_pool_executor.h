#pragma once

#include <livepool/pool.h>

#include <optional>
#include <source_location>
#include <string>
#include <type_traits>
#include <utility>

namespace livepool {

namespace detail {

class FifoQueue;
/// The queue discipline of a `ThreadPoolExecutor`.
using ExecutorQueue = FifoQueue;

/// A callable that is still the submitter's, and moves only once it has been admitted.
struct Submission {
  /// Set if it can move into the queue under the lock.
  Callable callable;
  /// Moves or copies it, with no lock held.
  Task (*toTask)(const Submission&);
  TaskMeta meta;

  /// `callable` is the submitter's rvalue.
  template <class F>
  static Submission of(F& callable, const TaskOptions& options, std::source_location site) {
    Submission submission{{nullptr, static_cast<void*>(std::addressof(callable))},
                          [](const Submission& self) {
                            return TaskAccess::of(
                                self.meta, std::move(*static_cast<F*>(self.callable.stored)));
                          },
                          {options, site}};
    if constexpr (StoredInPlace<F>) {
      submission.callable.ops = &opsFor<F>;
    }
    return submission;
  }
};

}  // namespace detail

/// A thread pool with the rules of Java's `ThreadPoolExecutor`. A task goes to the first of: a new
/// thread below the core size; an idle thread or the queue; a new thread below the maximum; the
/// reject handler.
class ThreadPoolExecutor final : public detail::PoolService<ExecutorService> {
 public:
  /// `name` is 1 to 64 of `A-Z a-z 0-9 . _ -` and starts with a letter or digit. Throws
  /// `InvalidConfig`. No worker starts before the first task.
  explicit ThreadPoolExecutor(std::string name, const PoolConfig& config = {},
                              PoolOptions options = {});
  ~ThreadPoolExecutor() override { close(); }

  /// Runs `callable` on the pool, or hands it to the reject handler, which may throw
  /// `RejectedExecution`. Its exception goes to `onError`.
  template <detail::Runnable F>
  Admission execute(F&& callable, const TaskOptions& options = {},
                    std::source_location site = std::source_location::current()) {
    using Stored = std::decay_t<F>;
    detail::requireNotEmpty(callable);
    if constexpr (std::same_as<F, Task> || !detail::StoredInPlace<Stored>) {
      return Executor::execute(std::forward<F>(callable), options, site);
    } else if constexpr (std::same_as<F, Stored>) {
      return admit(detail::Submission::of(callable, options, site));
    } else {
      return execute(Stored(callable), options, site);
    }
  }

  /// Never waits for room, runs the task here or calls the handler; at most it waits for a thread
  /// to be created. On `false`, `callable` is untouched.
  template <detail::Runnable F>
  [[nodiscard]] bool tryExecute(F&& callable, const TaskOptions& options = {},
                                std::source_location site = std::source_location::current()) {
    using Stored = std::decay_t<F>;
    detail::requireNotEmpty(callable);
    if constexpr (std::same_as<F, Task>) {
      return tryDispatch(callable, detail::metaOf(callable, options, callable.site()));
    } else if constexpr (std::same_as<F, Stored>) {
      return tryAdmit(detail::Submission::of(callable, options, site));
    } else {
      return tryExecute(Stored(callable), options, site);
    }
  }

  /// As `tryExecute`, with a future.
  template <detail::Runnable F>
  [[nodiscard]] std::optional<Future<detail::ResultOf<F>>> trySubmit(
      F&& callable, const TaskOptions& options = {},
      std::source_location site = std::source_location::current()) {
    detail::requireNotEmpty(callable);
    std::optional<Future<detail::ResultOf<F>>> future;
    auto package = [&] {
      auto made = detail::package<detail::ResultOf<F>>(std::forward<F>(callable), options, site);
      future = std::move(made.future);
      return std::move(made.task);
    };
    const auto toTask = [](const detail::Submission& self) {
      return (*static_cast<decltype(package)*>(self.callable.stored))();
    };
    if (!tryAdmit({{nullptr, &package}, toTask, detail::metaOf(callable, options, site)}))
      return std::nullopt;
    return future;
  }

  Admission dispatch(Task&& task) override;

  // These only explain a call that does not compile.
  template <class F, class Next = TaskOptions, class... Rest>
  detail::WrongCall<F, Next, Rest...> execute(F&&, Next&& = {}, Rest&&...);
  template <class F, class Next = TaskOptions, class... Rest>
  detail::WrongCall<F, Next, Rest...> tryExecute(F&&, Next&& = {}, Rest&&...);
  template <class F, class Next = TaskOptions, class... Rest>
  detail::WrongCall<F, Next, Rest...> trySubmit(F&&, Next&& = {}, Rest&&...);

 private:
  friend class AsioExecutor;
  using PoolRef = detail::PoolRef<detail::ExecutorQueue>;

  explicit ThreadPoolExecutor(const PoolRef& made);
  ThreadPoolExecutor(const PoolRef& other, Borrowed borrowed);
  ThreadPoolExecutor(ThreadPoolExecutor& other, Borrowed borrowed);

  Admission admit(const detail::Submission& submission);
  bool tryAdmit(const detail::Submission& submission);
  bool tryDispatch(Task& task, const detail::TaskMeta& meta);

  detail::BasicPool<detail::ExecutorQueue>* pool_;
};

}  // namespace livepool
