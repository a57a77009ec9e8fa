#include "pool/pool_core.h"

#include "task/decorated_task.h"
#include "task/inline_run.h"

namespace livepool::detail {

PoolCore::PoolCore(const PoolSpec& spec, TaskQueue& queue, TimerPolicy* timers,
                   WorkerThreads::Loop loop)
    : context{spec.name, spec.options, *this, queue, timers},
      admission(context, lifecycle, spec.handlerNames),
      threads(context, counts, upkeep, lifecycle, admission, workers, dropper, std::move(loop)) {
  os::hasSeveralCpus();  // so that its first call is not made under a lock
}

void PoolCore::adoptAfterFork() {
  if (!context.origin.hasStartedThread()) {
    forkGeneration_ = os::forkGeneration();
    return;
  }
  if (!isInForkedChild()) return;  // another thread of the child has just adopted it
  throw std::logic_error("livepool: pool \"" + context.name +
                         "\" belongs to the process that forked this one, and has no threads here; "
                         "make a new pool in the child");
}

std::optional<Rejection> PoolCore::hold(WhenFull whenFull) {
  const SubmitLock lock(context.locks);
  if (lifecycle.accepts(whenFull)) {
    counts.hold(lock);
    return std::nullopt;
  }
  // A handler of the program's might run the task, beside the one that has its key.
  RejectHandlers::Handler* handler = &admission.handlerFor(lock, whenFull);
  if (handler->kind == RejectHandlers::Kind::custom)
    handler = &admission.handlers()[RejectHandlers::Kind::abort];
  return Rejection{Rejection::Cause::shutDown, handler, nullptr, context.settings(lock).limits,
                   workers.load(lock)};
}

void PoolCore::withdraw(FutureCore& future) {
  const std::shared_ptr<void> alive = context.keepAlive();  // a capture may own the pool
  BothLocks both(context.locks);
  context.queue.remove(future.place());
  dropper.drop(both, future.place(), DropReason::cancelled);
}

Deadline PoolCore::awaitAnotherWorker(const BothLocks& both, Duration age) const {
  if (workers.hasSpare(both) || (workers.size() > 1 && age < patienceForBusyThread))
    return deadlineAfter(spareThreadRecheck);
  refuseWait("one that is queued behind it, and the pool's order forbids running that one first");
}

void PoolCore::refuseWait(std::string_view what) const {
  throw std::logic_error("livepool: a task of pool \"" + context.name + "\" waits for " +
                         std::string(what));
}

void PoolCore::decorate(Task& task) {
  if (!context.options.taskDecorator || TaskAccess::decorated(task)) return;
  if (auto around = context.options.taskDecorator())
    TaskAccess::wrap<DecoratedTask>(task, std::move(around));
  TaskAccess::decorated(task) = true;
}

Admission PoolCore::reject(const Rejection& rejection, const Submission& submission,
                           ThreadPoolExecutor* handle) {
  using Kind = RejectHandlers::Kind;
  const RejectHandlers::Handler& handler = *rejection.handler;
  admission.noteRejection(*rejection.handler, infoOf(submission.meta));
  if (rejection.throws()) rejection.raise(context.name, isScheduler());

  const TaskName name = submission.meta.name();  // a handler may destroy the task that has it
  Task task = submission.toTask(submission);
  TaskInfo info = infoOf(task);
  info.name = name.view();
  TaskAccess::whyUnrun(task) = rejection.whyNotRun();
  const InlineRun nested;
  if (handler.kind == Kind::custom) {
    const auto call = [&](ThreadPoolExecutor& pool) {
      return (*handler.function)(std::move(task), info, pool);
    };
    return handle != nullptr ? call(*handle) : lendHandle_(std::cref(call));
  }
  if (handler.kind != Kind::callerRuns) return Admission::discarded;
  if (rejection.cause == Rejection::Cause::shutDown) {
    context.errors().guard(info, [&] { rejection.raise(context.name, isScheduler()); });
    return Admission::discarded;
  }
  context.runner.runInCaller(task, info);
  return Admission::ranInCaller;
}

}  // namespace livepool::detail
