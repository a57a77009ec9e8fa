// The submitter's side of a `ThreadPoolExecutor`.

#include <limits>

#include "queue/queue_pool.h"
#include "task/task_info.h"

namespace livepool::detail {
namespace {

using Kind = Rejections::Kind;

/// Stands for a whole `Task`, which its callable's address alone would not give back.
struct TaskSubmission : Submission {
  TaskSubmission(Task& submitted, const TaskLabel& given)
      : Submission{TaskAccess::callable(submitted), take, given}, task(submitted) {
    if (!submitted) throw std::invalid_argument("livepool: the Task is empty or has already run");
  }

  static Task take(const Submission& self) {
    Task& taken = static_cast<const TaskSubmission&>(self).task;
    TaskAccess::relabel(taken, self.label);
    return std::move(taken);
  }

  Task& task;
};

}  // namespace

inline bool QueuePool::enqueueIfDecided(Guard& guard, const Submission& submission,
                                        os::Nanos now) noexcept {
  const TaskInfo info = infoOf(submission.label);
  if (producer_.accepted >= producer_.enqueueBelow || submission.callable.ops == nullptr ||
      !queue_.fits(*submission.callable.ops, info)) [[unlikely]] {
    return false;
  }
  queue_.push(submission.callable, info, now, *this);
  ++producer_.accepted;
  ensureLookout(guard);
  return true;
}

inline std::optional<Refusal> QueuePool::admit(const Submission& submission, Effort effort) {
  requireSameProcess();
  const os::Nanos now = runner_.now();
  Guard guard(producer_, consumer_, Guard::ToSubmit{});
  if (enqueueIfDecided(guard, submission, now)) [[likely]]
    return std::nullopt;
  return admitSlowly(guard, submission, effort);
}

Admission QueuePool::execute(const Submission& submission, ThreadPoolExecutor* handle) {
  if (options_.taskDecorator) [[unlikely]] {
    Task task = submission.toTask(submission);
    return dispatch(task, handle);
  }
  const std::optional<Refusal> refused = admit(submission, Effort::useHandler);
  return refused ? reject(*refused, submission, handle) : Admission::accepted;
}

bool QueuePool::tryExecute(const Submission& submission) {
  std::optional<Refusal> refused;
  if (options_.taskDecorator) [[unlikely]] {
    // The callable must stay untouched until there is room, so it is decorated only then.
    struct Late : Submission {
      const Submission& original;
      QueuePool& pool;
    };
    const auto decorated = [](const Submission& self) {
      const auto& late = static_cast<const Late&>(self);
      Task task = late.original.toTask(late.original);
      late.pool.decorate(task);
      return task;
    };
    refused = admit(Late{{{}, decorated, submission.label}, submission, *this}, Effort::tryOnly);
  } else {
    refused = admit(submission, Effort::tryOnly);
  }
  if (refused) noteRejection(*refused, infoOf(submission.label));
  return !refused;
}

Admission QueuePool::dispatch(Task& task, ThreadPoolExecutor* handle) {
  if (options_.taskDecorator && task) decorate(task);
  const TaskSubmission submission(task, TaskAccess::label(task));
  const WhenFull whenFull = std::exchange(TaskAccess::whenFull(task), WhenFull::useHandler);
  const Effort effort = whenFull == WhenFull::useHandler ? Effort::useHandler
                        : whenFull == WhenFull::wait     ? Effort::wait
                                                         : Effort::overfill;
  if (const std::optional<Refusal> refused = admit(submission, effort))
    return reject(*refused, submission, handle);
  TaskAccess::finish(task, NotRun::abandoned);  // what the move left behind
  return Admission::accepted;
}

bool QueuePool::tryDispatch(Task& task, const TaskLabel& label) {
  if (!tryExecute(TaskSubmission(task, label))) return false;
  TaskAccess::finish(task, NotRun::abandoned);
  return true;
}

Decision QueuePool::decide(Effort effort, bool canStartThread) noexcept {
  if (effort == Effort::overfill && state_ <= RunState::shutdown) {
    Limits roomy = limits_;
    roomy.capacity = unbounded;
    return decideAdmission(roomy, load(), canStartThread);
  }
  if (state_ != RunState::running) return {Decision::Step::shutDown};
  const Decision decision = decideAdmission(limits_, load(), canStartThread);
  if (canStartThread) producer_.enqueueBelow = producer_.accepted + decision.room;
  return decision;
}

std::optional<Refusal> QueuePool::admitSlowly(Guard& guard, const Submission& submission,
                                              Effort effort) {
  using enum Decision::Step;
  std::exception_ptr threadFailure;
  Wait wait;
  const ScopeExit onLeaving([&] {
    if (!wait.mayHoldSignal) return;
    guard.lock();
    if (decideAdmission(limits_, load(), true).step != saturated) offerRoom(guard);
  });
  const auto refuse = [&](Refusal::Cause cause) {
    Rejections::Handler* handler = effort == Effort::tryOnly ? &rejections_.none() : handler_;
    if (effort == Effort::overfill) handler = &rejections_.named("discard");
    if (effort == Effort::wait) {
      const bool runsHere = cause == Refusal::Cause::ownWorker && !options_.strictOrder;
      handler = &rejections_.named(runsHere ? "callerRuns" : "block");
    }
    Refusal refused = refusal(cause, *handler);
    refused.threadFailure = threadFailure;
    return refused;
  };

  for (;;) {
    rouseHousekeeper(guard);
    switch (decide(effort, !threadFailure).step) {
      case startThread:
        threadFailure = startWorkerOrReport(guard, infoOf(submission.label),
                                            [&] { return submission.toTask(submission); });
        if (!threadFailure) return std::nullopt;
        break;
      case enqueue:
        if (submission.callable.ops == nullptr) {
          enqueueByReservation(guard, submission);
        } else {
          push(guard, submission.callable, infoOf(submission.label));
        }
        return std::nullopt;
      case awaitThread:
        if (isStartingWorkerHere()) return refuse(Refusal::Cause::ownWorker);
        awaitChange(guard, wait, never);
        break;
      case shutDown:
        return refuse(Refusal::Cause::shutDown);
      case saturated:
        const Kind kind = effort == Effort::useHandler ? handler_->kind : Kind::none;
        if (kind == Kind::discardOldest) {
          if (!guard.holdsBoth()) {
            guard.lock();
            break;  // a task may have left since the decision
          }
          if (replaceOldest(guard, submission)) return std::nullopt;
        }
        // With no thread at all, no room will ever come.
        if ((kind != Kind::block && effort != Effort::wait) || workers_.size() == 0) {
          return refuse(Refusal::Cause::saturated);
        }
        const Duration timeout = effort == Effort::wait ? off : blockTimeout_;
        if (const auto cause = awaitRoom(guard, wait, timeout)) return refuse(*cause);
        break;
    }
  }
}

void QueuePool::push(Guard& guard, Callable callable, const TaskInfo& info) {
  if (!queue_.fits(*callable.ops, info)) {
    guard.lock();
    queue_.grow(info.priority);
  }
  queue_.push(callable, info, runner_.now(), *this);
  ++producer_.accepted;
  ensureLookout(guard);
}

void QueuePool::enqueueByReservation(Guard& guard, const Submission& submission) {
  ++producer_.reserved;
  producer_.enqueueBelow = 0;
  guard.unlock();
  ScopeExit ifItFails([&] {
    guard.lock();
    --producer_.reserved;
    offerRoom(guard);
    settle(guard);
  });
  Task task = submission.toTask(submission);
  const ScopeExit unlockBeforeDestroyingIt([&] { guard.unlock(); });
  guard.lockProducer();
  push(guard, TaskAccess::callable(task), infoOf(task));
  --producer_.reserved;
  ifItFails.dismiss();
  dropIfUnattended(guard);
}

bool QueuePool::replaceOldest(Guard& guard, const Submission& submission) {
  const TaskInfo info = infoOf(submission.label);
  if (queued() <= producer_.idle.count()) return false;  // each of them has a thread coming
  if (!queue_.fits(*submission.callable.ops, info)) queue_.grow(info.priority);
  const Place oldest = queue_.claimOldest(info.priority, std::numeric_limits<os::Nanos>::max());
  if (!oldest) return false;
  push(guard, submission.callable, info);
  const std::shared_ptr<PoolCore> self = shared_from_this();  // a capture may own the pool
  drop(guard, oldest, DropReason::evicted);
  guard.unlock();
  return true;
}

Admission QueuePool::reject(const Refusal& refusal, const Submission& submission,
                            ThreadPoolExecutor* handle) {
  noteRejection(refusal, infoOf(submission.label));
  const Kind kind = refusal.handler->kind;
  if (kind == Kind::abort || kind == Kind::block) refusal.raise(name_, PoolKind::threadPool);

  const bool isShutDown = refusal.cause == Refusal::Cause::shutDown;
  const TaskName name = submission.label.name;  // a handler may destroy the task that has it
  Task task = submission.toTask(submission);
  TaskInfo info = infoOf(task);
  info.name = name.view();
  TaskAccess::whyUnrun(task) = isShutDown ? NotRun::shutdown : NotRun::rejected;
  if (kind == Kind::custom) {
    if (handle != nullptr) return (*refusal.handler->function)(std::move(task), info, *handle);
    ThreadPoolExecutor borrowed(*this, ThreadPoolExecutor::Borrowed{});
    return (*refusal.handler->function)(std::move(task), info, borrowed);
  }
  if (kind == Kind::callerRuns && !isShutDown) {
    runner_.runInCaller(task, info);
    return Admission::ranInCaller;
  }
  if (kind == Kind::callerRuns)
    runner_.errors().guard(info, [&] { refusal.raise(name_, PoolKind::threadPool); });
  return Admission::discarded;
}

}  // namespace livepool::detail
