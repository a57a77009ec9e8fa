#pragma once

#include <livepool/executor.h>

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>

namespace livepool {

/// Runs each task at once, on the caller's thread. The exception of an `execute`d task comes out of
/// `execute`, so that a test sees it. If tasks nest until the stack is low, it throws
/// `std::logic_error`.
class InlineExecutor final : public Executor {
 public:
  InlineExecutor() = default;

  Admission dispatch(Task&& task) override;
};

/// Runs tasks and timers only when told to, on the caller's thread and on a clock of its own.
/// Any thread may submit. A task's exception, unless it goes to a future, comes out of the call
/// that ran it. Destroying the executor cancels what is left.
class ManualExecutor final : public ScheduledExecutorService {
 public:
  ManualExecutor() = default;
  ~ManualExecutor() override;

  /// Runs the task that has been due for longest, and returns whether there was one.
  bool runOne();
  /// Runs tasks until none is due, and returns how many.
  std::size_t runAll();
  /// Moves the clock on, running each task at its own time, and returns how many ran.
  std::size_t advance(Duration time);

  /// The time on its clock, which starts at zero.
  Duration now() const;
  /// Tasks and timers that have yet to run and have not been cancelled.
  std::size_t pending() const;

  Admission dispatch(Task&& task) override { return dispatchTimer(std::move(task), {}); }
  Admission dispatchTimer(Task&& task, const Timing& timing) override;
  /// Cancels periodic tasks and timers that are not yet due.
  void shutdown() override;
  std::vector<Task> shutdownNow() override;
  bool isShutdown() const override;
  bool isTerminated() const override { return isShutdown() && pending() == 0; }

  // Nobody else would run the tasks, so these do.
  using ExecutorService::awaitIdle;
  using ExecutorService::awaitTermination;
  bool awaitIdle(Duration timeout) override;
  bool awaitTermination(Duration timeout) override { return awaitIdle(timeout) && isTerminated(); }

 private:
  struct Entry {
    Task task;
    Timing timing;
  };
  using Entries = std::multimap<detail::Deadline, Entry>;

  bool runOneDueBy(detail::Deadline time);
  void repeat(Entries::node_type node);

  mutable std::mutex mutex_;
  Entries entries_;
  detail::Deadline now_{};
  bool shutDown_ = false;
};

}  // namespace livepool
