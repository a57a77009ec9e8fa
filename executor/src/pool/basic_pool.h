#pragma once

#include "pool/admission_loop.h"
#include "pool/submissions.h"
#include "pool/worker_loop.h"
#include "task/inline_run.h"

namespace livepool::detail {

/// A base of `BasicPool`, so that the queue exists before the parts that refer to it.
template <PoolQueue Queue>
struct QueueOf {
  explicit QueueOf(SchedulerOptions options) {
    if constexpr (Queue::isTimed) timers = std::make_unique<TimerPolicy>(queue, options);
  }

  Queue queue;
  std::unique_ptr<TimerPolicy> timers;
};

/// A pool with its queue: the ways in, and what a worker does when it waits for a queued task.
template <class Queue>
class BasicPool final : private QueueOf<Queue>, public PoolCore {
  using QueueOf<Queue>::queue;

 public:
  explicit BasicPool(const PoolSpec& spec, SchedulerOptions scheduler = {})
      : QueueOf<Queue>(scheduler),
        PoolCore(spec, queue, this->timers.get(),
                 [this](Worker& worker) { WorkerLoop<Queue>(*this, queue, worker).run(); }) {}

  // `handle` is for the program's reject handlers, and may be null.

  [[gnu::flatten]] Admission execute(const Submission& submission, ThreadPoolExecutor* handle) {
    if (context.options.taskDecorator) [[unlikely]] {
      Task task = submission.toTask(submission);
      return dispatch(task, {}, handle);
    }
    const std::optional<Rejection> refused = admit(submission, WhenFull::useHandler);
    return refused ? reject(*refused, submission, handle) : Admission::accepted;
  }

  [[gnu::flatten, gnu::noinline]] Admission dispatch(Task& task, const Timing& timing,
                                                     ThreadPoolExecutor* handle) {
    if (context.options.taskDecorator && task) decorate(task);
    const TaskSubmission submission(task, TaskAccess::meta(task));
    if (const std::optional<Rejection> refused =
            admit(submission, admission.takeWhenFull(task), timing))
      return reject(*refused, submission, handle);
    TaskAccess::finish(task, NotRun::abandoned);  // what the move left behind
    return Admission::accepted;
  }
  Admission dispatch(Task&& task) override { return dispatch(task, {}, nullptr); }

  [[gnu::flatten]] bool tryExecute(const Submission& submission) {
    const std::optional<Rejection> refused =
        context.options.taskDecorator
            ? admit(DecoratedOnceAdmitted(submission, *this), WhenFull::refuse)
            : admit(submission, WhenFull::refuse);
    if (refused) admission.noteRejection(*refused->handler, infoOf(submission.meta));
    return !refused;
  }

  bool tryDispatch(Task& task, const TaskMeta& meta) {
    if (!tryExecute(TaskSubmission(task, meta))) return false;
    TaskAccess::finish(task, NotRun::abandoned);
    return true;
  }

  [[gnu::flatten]] Enqueued enqueueHeld(Callable callable, const TaskMeta& meta,
                                        os::Nanos heldSince) override {
    const os::Nanos now = context.now();
    const Arrival arrival{callable, meta, *this,
                          now,      true, std::max<os::Nanos>(1, now - heldSince)};
    typename Queue::Storage storage(arrival, {});
    const auto push = [&](SubmitLock& lock) {
      if (lifecycle.state() >= RunState::stop) return Enqueued::poolIsStopped;
      counts.enqueueHeld(lock);
      enqueue(*this, queue, lock, arrival, storage);
      upkeep.wakeIfDozing(lock);
      return handoverNeedsThread(context.settings(lock).limits, workers.load(lock))
                 ? Enqueued::butNeedsThread
                 : Enqueued::yes;
    };
    SubmitLock lock(context.locks);
    if (queue.fits(arrival)) return push(lock);
    BothLocks both(context.locks, std::move(lock));
    while (!queue.fits(arrival)) grow(queue, both, arrival, storage);
    return push(both);
  }

  // Every other worker may be waiting too, so the waiter runs the task itself. For a timer, it does
  // so if it is the first there when the timer falls due.
  Deadline awaitedFromInside(FutureCore& future) override {
    Worker* const worker = workers.current();
    if (worker == nullptr) return never;
    const bool hasStack = InlineRun::hasStack();
    BothLocks both(context.locks);
    if (future.queuedIn() != this) return never;
    const Place place = future.place();
    const os::Nanos now = context.now();
    const os::Nanos readySince = queue.readySince(place, now);
    if constexpr (Queue::isTimed) {
      if (context.settings(both).limits.ceiling == 1)
        refuseWait("a timer that only its own thread could run");
      if (readySince > now) return Queue::timerAt(place).due;
    }
    if (keepsOrder()) return awaitAnotherWorker(both, os::elapsed(readySince, now));
    if (!future.dequeue()) return never;
    queue.remove(place);
    if (!hasStack) {
      // The task may borrow from the frames that are about to unwind.
      dropper.drop(both, place, DropReason::cancelled);
      InlineRun::throwTooDeep();
    }
    if (readySince < context.settings(both).expiredBefore(now)) {
      dropper.drop(both, place, DropReason::expired);
    } else {
      runNested(std::move(both), *worker, place);
    }
    return never;
  }

  bool helpOnce(Worker& worker) override {
    if (worker.running == nullptr) return false;
    BothLocks both(context.locks);
    dropper.dropExpired(both);
    const Place place = queue.claimNext(std::numeric_limits<os::Nanos>::min());
    if (place) runNested(std::move(both), worker, place);
    return static_cast<bool>(place);
  }

 private:
  std::optional<Rejection> admit(const Submission& submission, WhenFull whenFull,
                                 const Timing& timing = {}) {
    return AdmissionLoop<Queue>::admit(*this, queue, submission, whenFull, timing);
  }

  void runNested(BothLocks&& both, Worker& worker, Place place) {
    const InlineRun nested;
    Runs<Queue> runs(*this, queue, worker);
    Run inner;
    Run& run = worker.running != nullptr ? inner : worker.run;  // the wait may be in `onStart`
    runs.beginAsBusy(both, run, place, context.now());
    std::move(both).end();
    const ScopeExit always([&] {
      typename Runs<Queue>::Lock lock(context.locks);
      runs.end(lock, run);
    });
    runs.execute(run);
  }
};

}  // namespace livepool::detail
