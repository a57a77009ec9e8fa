#pragma once

#include <livepool/detail/future_core.h>

#include <memory>
#include <vector>

#include "pool/worker.h"
#include "task/error_sink.h"

namespace livepool::detail {

/// Takes a task through the hooks to its future. It runs the program's code, so no lock may be
/// held. Only the unwind of a thread that is made to exit comes out of it.
class TaskRunner {
 public:
  TaskRunner(const std::string& poolName, const PoolOptions& options)
      : clock_(os::TaskClock::forNewPool()),
        hooks_(options.hooks),
        errors_(std::make_shared<ErrorSink>(poolName, options.onError, options.log)) {}

  os::Nanos now() const noexcept { return clock_.now(); }
  ErrorSink& errors() const noexcept { return *errors_; }
  const std::shared_ptr<ErrorSink>& sharedErrors() const noexcept { return errors_; }

  /// Runs a task for the only time, and ends its life.
  void runOnce(Worker& worker, Run& run) const {
    if (run.callable.ops->future == nullptr && hooks_.empty()) [[likely]] {
      runPlain(worker, run);
    } else {
      runInFull(worker, run);
    }
  }

  /// One run of a periodic task, which lives on. Returns what it threw.
  std::exception_ptr runAgain(Worker& worker, Run& run) const;

  /// Fails and finishes a task whose thread is being made to exit.
  void abandon(Worker& worker, Run& run) const noexcept;

  /// Runs a rejected task on the submitter's thread, with no hooks.
  void runInCaller(Task& task, const TaskInfo& info) const;

  /// Gives `error` to the task's future or, without one, to `onError`.
  void deliver(Callable callable, const TaskInfo& info,
               const std::exception_ptr& error) const noexcept;
  /// Ends a task's life. Returns whether other work ran meanwhile.
  bool finish(Callable callable, const TaskInfo& info, NotRun why) const;

  void rejected(const TaskInfo& info) const {
    forEachHook(info, [&](ExecutorHooks& hooks) { hooks.rejected(info); });
  }
  void dropped(const TaskInfo& info, DropReason reason) const {
    forEachHook(info, [&](ExecutorHooks& hooks) { hooks.dropped(info, reason); });
  }
  void terminated() const {
    forEachHook({}, [](ExecutorHooks& hooks) { hooks.terminated(); });
  }

 private:
  /// What `runInFull` comes to for a task with no future, on a pool with no hooks.
  void runPlain(Worker& worker, Run& run) const {
    worker.recorder.observeQueueWait(run.task.queueWait, run.startedAt);
    ScopeExit ifThreadExits([&] { abandon(worker, run); });
    const std::exception_ptr error = exceptionFrom([&] { run.callable.invoke(); });
    ifThreadExits.dismiss();
    if (run.callable.ops->finish != nullptr) finish(run.callable, run.task, NotRun::abandoned);
    stopClock(run, error != nullptr);
    worker.recorder.observeRunTime(run.task.runTime, run.endedAt);
    if (error) [[unlikely]] {
      errors_->report(run.task, error);
      run.endedAt = now();
    }
  }
  void runInFull(Worker& worker, Run& run) const;
  template <class Body>
  std::exception_ptr betweenHooks(Worker& worker, Run& run, Body body) const;

  void stopClock(Run& run, bool failed) const noexcept {
    run.failed = failed;
    run.endedAt = std::max(run.timedFrom, now());
    run.task.runTime = std::chrono::nanoseconds(run.endedAt - run.timedFrom);
  }

  template <class Call>
  void forEachHook(const TaskInfo& info, Call call) const {
    for (const std::shared_ptr<ExecutorHooks>& hooks : hooks_) {
      errors_->guard(info, [&] { call(*hooks); });
    }
  }

  os::TaskClock clock_;
  std::vector<std::shared_ptr<ExecutorHooks>> hooks_;
  std::shared_ptr<ErrorSink> errors_;
};

}  // namespace livepool::detail
