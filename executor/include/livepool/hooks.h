#pragma once

#include <livepool/pool_stats.h>
#include <livepool/task.h>

#include <chrono>
#include <exception>
#include <source_location>
#include <string_view>

namespace livepool {

/// Describes a task to hooks and handlers. `name` is valid only during the call.
struct TaskInfo {
  std::source_location site{};
  std::string_view name{};
  Priority priority = Priority::normal;
  /// For a timer, the time from when it fell due.
  std::chrono::nanoseconds queueWait{};
  /// Zero until the task has run. It leaves out the tasks that ran inside its waits.
  std::chrono::nanoseconds runTime{};
};

/// Observes a pool. Members are called from many threads at once, with no pool lock held, and may
/// call back into the pool. An exception goes to `onError`, costs no thread and skips no task.
class ExecutorHooks {
 public:
  virtual ~ExecutorHooks() = default;

  /// On the worker, before the task.
  virtual void beforeExecute(const TaskInfo& /*task*/) {}
  /// On the worker, after the task and before its future resolves. `error` is what it threw.
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  virtual void afterExecute(const TaskInfo& /*task*/, std::exception_ptr /*error*/) {}
  /// On the submitter's thread, before the reject handler.
  virtual void rejected(const TaskInfo& /*task*/) {}
  /// An accepted task will never start. On the thread that dropped it.
  virtual void dropped(const TaskInfo& /*task*/, DropReason /*reason*/) {}
  /// Once, after every other hook and the end of every worker's thread, and before `isTerminated`
  /// is true.
  virtual void terminated() {}
};

}  // namespace livepool
