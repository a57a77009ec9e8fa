// The submitter's side of a `ThreadPoolExecutor`.

#include "pool/queue_pool.h"
#include "task/inline_run.h"
#include "task/task_info.h"

namespace livepool::detail {
namespace {

using Kind = Rejections::Kind;

/// Stands for a whole `Task`, which its callable's address alone would not give back.
struct TaskSubmission : Submission {
  TaskSubmission(Task& submitted, const TaskMeta& given)
      : Submission{TaskAccess::callable(submitted), take, given}, task(submitted) {
    if (!submitted) throw std::invalid_argument("livepool: the Task is empty or has already run");
  }

  static Task take(const Submission& self) {
    Task& taken = static_cast<const TaskSubmission&>(self).task;
    TaskAccess::setMeta(taken, self.meta);
    return std::move(taken);
  }

  Task& task;
};

}  // namespace

inline bool QueuePool::enqueueIfDecided(Guard& guard, const Submission& submission,
                                        WhenFull whenFull, os::Nanos now) noexcept {
  const Arrival arrival{submission.callable, submission.meta, *this, now, isFollowUp(whenFull)};
  if (producer_.accepted >= producer_.enqueueBelow || submission.callable.ops == nullptr ||
      !queue_.fits(arrival)) [[unlikely]] {
    return false;
  }
  queue_.push(arrival);
  ++producer_.accepted;
  ensureLookout(guard);
  return true;
}

// Inlined by force, so that `whenFull` is a constant for a plain task. That is a tenth of its cost.
[[gnu::always_inline]] inline std::optional<Rejection> QueuePool::admit(
    const Submission& submission, WhenFull whenFull) {
  requireSameProcess();
  const os::Nanos now = runner_.now();
  Guard guard(producer_, consumer_, Guard::ToSubmit{});
  if (enqueueIfDecided(guard, submission, whenFull, now)) [[likely]]
    return std::nullopt;
  return admitSlowly(guard, submission, whenFull);
}

Admission QueuePool::execute(const Submission& submission, ThreadPoolExecutor* handle) {
  if (options_.taskDecorator) [[unlikely]] {
    Task task = submission.toTask(submission);
    return dispatch(task, handle);
  }
  const std::optional<Rejection> refused = admit(submission, WhenFull::useHandler);
  return refused ? reject(*refused, submission, handle) : Admission::accepted;
}

bool QueuePool::tryExecute(const Submission& submission) {
  std::optional<Rejection> refused;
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
    refused = admit(Late{{{}, decorated, submission.meta}, submission, *this}, WhenFull::refuse);
  } else {
    refused = admit(submission, WhenFull::refuse);
  }
  if (refused) noteRejection(*refused, infoOf(submission.meta));
  return !refused;
}

Admission QueuePool::dispatch(Task& task, ThreadPoolExecutor* handle) {
  if (options_.taskDecorator && task) decorate(task);
  const TaskSubmission submission(task, TaskAccess::meta(task));
  if (const std::optional<Rejection> refused = admit(submission, takeWhenFull(task)))
    return reject(*refused, submission, handle);
  TaskAccess::finish(task, NotRun::abandoned);  // what the move left behind
  return Admission::accepted;
}

bool QueuePool::tryDispatch(Task& task, const TaskMeta& meta) {
  if (!tryExecute(TaskSubmission(task, meta))) return false;
  TaskAccess::finish(task, NotRun::abandoned);
  return true;
}

Decision QueuePool::decide(WhenFull whenFull, bool canStartThread) noexcept {
  if (!accepts(whenFull)) return {Decision::Step::shutDown};
  if (whenFull == WhenFull::overfill) {
    Limits roomy = limits_;
    roomy.capacity = unbounded;
    return decideAdmission(roomy, load(), canStartThread);
  }
  const Decision decision = decideAdmission(limits_, load(), canStartThread);
  if (canStartThread && state_ == RunState::running)
    producer_.enqueueBelow = producer_.accepted + decision.room;
  return decision;
}

std::optional<Rejection> QueuePool::admitSlowly(Guard& guard, const Submission& submission,
                                                WhenFull whenFull) {
  using Step = Decision::Step;
  std::exception_ptr threadFailure;
  Wait wait{.whenFull = whenFull, .submitted = submission.callable};
  const ScopeExit onLeaving([&] {
    if (!wait.mayHoldSignal) return;
    guard.lock();
    if (decideAdmission(limits_, load(), true).step != Step::saturated) offerRoom(guard);
  });
  const auto refuse = [&](Rejection::Cause cause, Rejections::Handler& handler) {
    Rejection refused = refusal(cause, handler);
    refused.threadFailure = threadFailure;
    return refused;
  };

  for (;;) {
    rouseHousekeeper(guard);
    switch (decide(whenFull, !threadFailure).step) {
      case Step::startThread:
        threadFailure = startWorkerOrReport(guard, infoOf(submission.meta),
                                            [&] { return submission.toTask(submission); });
        if (!threadFailure) return std::nullopt;
        break;
      case Step::enqueue:
        enqueue(guard, submission, whenFull);
        return std::nullopt;
      case Step::awaitThread:
        if (isStartingWorkerHere())
          return refuse(Rejection::Cause::ownWorker, handlerFor(whenFull));
        awaitChange(guard, wait, never);
        break;
      case Step::shutDown:
        return refuse(Rejection::Cause::shutDown, handlerFor(whenFull));
      case Step::saturated:
        // With no thread at all, no room will ever come.
        if (workers_.size() == 0) return refuse(Rejection::Cause::saturated, handlerFor(whenFull));
        const bool childRunsHere = whenFull == WhenFull::child && !options_.strictOrder;
        Rejections::Handler& handler =
            childRunsHere ? rejections_[Kind::callerRuns] : handlerFor(whenFull);
        const bool mayRunHere = handler.kind == Kind::callerRuns || handler.kind == Kind::custom;
        if ((mayRunHere && InlineRun::isAtDepthLimit()) ||
            (!childRunsHere && goesAboveCapacity(wait, handler))) {
          enqueue(guard, submission, whenFull);
          return std::nullopt;
        }
        if (handler.kind == Kind::discardOldest) {
          if (!guard.holdsBoth()) {
            guard.lock();
            break;  // a task may have left since the decision
          }
          if (replaceOldest(guard, submission)) return std::nullopt;
        }
        if (handler.kind != Kind::block) return refuse(Rejection::Cause::saturated, handler);
        if (const auto cause = awaitRoom(guard, wait)) return refuse(*cause, handler);
        break;
    }
  }
}

void QueuePool::enqueue(Guard& guard, const Submission& submission, WhenFull whenFull) {
  if (submission.callable.ops != nullptr)
    return push(guard, submission.callable, submission.meta, whenFull);

  // Making the task runs the program's code, so its place is reserved meanwhile.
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
  push(guard, TaskAccess::callable(task), TaskAccess::meta(task), whenFull);
  --producer_.reserved;
  ifItFails.dismiss();
  dropIfUnattended(guard);
}

void QueuePool::push(Guard& guard, Callable callable, const TaskMeta& meta, WhenFull whenFull) {
  if (!queue_.fits({callable, meta, *this})) {
    guard.lock();
    queue_.grow(meta.priority());
  }
  queue_.push({callable, meta, *this, runner_.now(), isFollowUp(whenFull)});
  ++producer_.accepted;
  ensureLookout(guard);
}

bool QueuePool::replaceOldest(Guard& guard, const Submission& submission) {
  const TaskMeta& meta = submission.meta;
  if (queued() <= producer_.idle.count()) return false;  // each of them has a thread coming
  if (!queue_.fits({submission.callable, meta, *this})) queue_.grow(meta.priority());
  const Place oldest = queue_.claimEvictable(meta.priority());
  if (!oldest) return false;
  push(guard, submission.callable, meta, WhenFull::useHandler);
  const std::shared_ptr<PoolCore> self = shared_from_this();  // a capture may own the pool
  drop(guard, oldest, DropReason::evicted);
  guard.unlock();
  return true;
}

Admission QueuePool::reject(const Rejection& refusal, const Submission& submission,
                            ThreadPoolExecutor* handle) {
  noteRejection(refusal, infoOf(submission.meta));
  const Kind kind = refusal.handler->kind;
  if (refusal.throws()) refusal.raise(name_, PoolKind::threadPool);

  const bool isShutDown = refusal.cause == Rejection::Cause::shutDown;
  const TaskName name = submission.meta.name();  // a handler may destroy the task that has it
  Task task = submission.toTask(submission);
  TaskInfo info = infoOf(task);
  info.name = name.view();
  TaskAccess::whyUnrun(task) = refusal.whyNotRun();
  const InlineRun nested;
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
