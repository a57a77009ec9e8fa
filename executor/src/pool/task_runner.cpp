#include "pool/task_runner.h"

#include <stdexcept>

namespace livepool::detail {

template <class Body>
std::exception_ptr TaskRunner::betweenHooks(Worker& worker, Run& run, Body body) const {
  ScopeExit ifThreadExits([&] { abandon(worker, run); });
  worker.recorder.observeQueueWait(run.task.queueWait, run.startedAt);
  if (!hooks_.empty()) {
    forEachHook(run.task, [&](ExecutorHooks& hooks) { hooks.beforeExecute(run.task); });
    run.timedFrom = std::max(run.startedAt, now());
  }
  std::exception_ptr error = exceptionFrom(body);
  stopClock(run, error != nullptr);
  forEachHook(run.task, [&](ExecutorHooks& hooks) { hooks.afterExecute(run.task, error); });
  ifThreadExits.dismiss();
  return error;
}

[[gnu::flatten]] void TaskRunner::runInFull(Worker& worker, Run& run) const {
  const Callable& callable = run.callable;
  FutureCore* const future = callable.future();
  std::exception_ptr error = betweenHooks(worker, run, [&] {
    callable.invoke();
    // Here, the time that destructors take is charged to the task that owns them.
    if (future != nullptr && future->acquire()) {
      errors_->guard(run.task, [&] { future->destroyCaptures(); });
    }
  });
  // The future gets the only reference, so that its reader is the one to destroy the exception.
  if (error) deliver(callable, run.task, std::exchange(error, nullptr));

  // The continuations that resolving the future runs here are part of the task's run time. Without
  // any, the run is recorded first, so that whoever waits for the future finds it in the metrics.
  const bool isRecorded = future == nullptr || !future->isTaken() || !future->hasContinuations();
  if (isRecorded) worker.recorder.observeRunTime(run.task.runTime, run.endedAt);
  const bool mayContinue = !isRecorded || (future != nullptr && future->isKeyed());
  const bool hasRunOtherCode = run.failed || !hooks_.empty();
  run.timedFrom = mayContinue && hasRunOtherCode ? std::max(run.endedAt, now()) : run.endedAt;
  const bool ranMore = finish(callable, run.task, NotRun::abandoned);
  if (ranMore || hasRunOtherCode || callable.ops != &opsFor<FutureHandle>)
    run.endedAt = std::max(run.timedFrom, now());
  const std::chrono::nanoseconds continued(ranMore ? run.endedAt - run.timedFrom : 0);
  if (!isRecorded) {
    worker.recorder.observeRunTime(run.task.runTime + continued, run.endedAt);
  } else if (ranMore) {
    worker.recorder.extendLastRun(continued);  // it freed a key, or a continuation came late
  }
}

std::exception_ptr TaskRunner::runAgain(Worker& worker, Run& run) const {
  std::exception_ptr error = betweenHooks(worker, run, [&] { run.callable.invoke(); });
  worker.recorder.observeRunTime(run.task.runTime, run.endedAt);
  return error;
}

void TaskRunner::runInCaller(Task& task, const TaskInfo& info) const {
  const Callable callable = TaskAccess::callable(task);
  if (const std::exception_ptr error = exceptionFrom([&] { callable.invoke(); })) {
    deliver(callable, info, error);
  }
  errors_->guard(info, [&] { TaskAccess::finish(task, NotRun::abandoned); });
}

void TaskRunner::deliver(Callable callable, const TaskInfo& info,
                         const std::exception_ptr& error) const noexcept {
  if (FutureCore* const future = resultOf(callable)) {
    future->fail(error, errors_, info);
  } else {
    errors_->report(info, error);
  }
}

bool TaskRunner::finish(Callable callable, const TaskInfo& info, NotRun why) const {
  bool ranMore = true;
  errors_->guard(info, [&] { ranMore = callable.finish(why); });
  return ranMore;
}

void TaskRunner::abandon(Worker& worker, Run& run) const noexcept {
  stopClock(run, true);
  worker.recorder.observeRunTime(run.task.runTime, run.endedAt);
  const std::exception_ptr error =
      exceptionFrom([] { throw std::runtime_error("the task's thread exited or was cancelled"); });
  deliver(run.callable, run.task, error);
  finish(run.callable, run.task, NotRun::abandoned);
}

}  // namespace livepool::detail
