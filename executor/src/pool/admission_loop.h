#pragma once

#include <optional>

#include "pool/enqueue.h"

namespace livepool::detail {

/// Takes one submission into a pool, or finds why it is refused. `AdmissionControl` plans each
/// step, and this carries it out.
template <PoolQueue Queue>
class AdmissionLoop {
  using Action = AdmissionControl::Action;
  using Storage = Queue::Storage;

 public:
  /// The hot path, which each way in inlines whole. What is rare must stay out of line.
  static std::optional<Rejection> admit(PoolCore& pool, Queue& queue, const Submission& submission,
                                        WhenFull whenFull, const Timing& timing) {
    pool.requireSameProcess();
    Arrival arrival{submission.callable, submission.meta, pool,
                    Queue::isTimed ? 0 : pool.context.now(), isFollowUp(whenFull)};
    Storage storage(arrival, timing);
    SubmitLock lock(pool.context.locks);
    if (lock->credit <= 0) [[unlikely]]
      renewCredit(pool, lock);
    if (lock->credit > 0 && arrival.callable.ops != nullptr && queue.fits(arrival)) [[likely]] {
      TaskCounts::accept(lock);
      enqueue(pool, queue, lock, arrival, storage);
      return std::nullopt;
    }
    return admitSlowly(pool, queue, submission, whenFull, storage, std::move(lock));
  }

  ~AdmissionLoop() {
    if (!hasReservation_ && !mayBeUnattended_) return;
    BothLocks both(pool_.context.locks);
    if (mayBeUnattended_) {
      pool_.dropper.dropIfUnattended(both);
      return;
    }
    pool_.counts.endReservation(both);
    pool_.admission.offerRoom(both);
    pool_.workers.outstandingWorkEnded(both);
  }
  AdmissionLoop(const AdmissionLoop&) = delete;
  AdmissionLoop& operator=(const AdmissionLoop&) = delete;

 private:
  AdmissionLoop(PoolCore& pool, Queue& queue, const Submission& submission, WhenFull whenFull,
                Storage& storage) noexcept
      : pool_(pool),
        queue_(queue),
        submission_(submission),
        storage_(storage),
        request_{whenFull, submission.callable} {}

  [[gnu::noinline]] static void renewCredit(PoolCore& pool, SubmitLock& lock) noexcept {
    pool.upkeep.wakeIfDozing(lock);
    pool.admission.renewCredit(lock, pool.workers.load(lock));
  }
  [[gnu::noinline]] static std::optional<Rejection> admitSlowly(PoolCore& pool, Queue& queue,
                                                                const Submission& submission,
                                                                WhenFull whenFull, Storage& storage,
                                                                SubmitLock lock) {
    return AdmissionLoop(pool, queue, submission, whenFull, storage).run(std::move(lock));
  }

  /// The submit lock is enough to queue a task or to refuse it, so neither holds up the workers.
  std::optional<Rejection> run(SubmitLock given) {
    SubmitLock lock(std::move(given));  // so that it ends before this object does
    const AdmissionControl::Plan plan = planNext(lock);
    if (plan.action == Action::reject) return rejection(lock, plan, plan.cause);
    if (plan.action == Action::enqueue && tryToEnqueue(lock)) return std::nullopt;
    BothLocks both(pool_.context.locks, std::move(lock));
    return loop(both);
  }

  std::optional<Rejection> loop(BothLocks& both) {
    const ScopeExit onLeaving([&] {
      if (request_.mustPassOnRoom) pool_.admission.passOnRoom(both, pool_.workers.load(both));
    });
    for (;;) {
      const AdmissionControl::Plan plan = planNext(both);
      switch (plan.action) {
        case Action::enqueue:
          if (tryToEnqueue(both)) return std::nullopt;
          grow(queue_, both, arrival(), storage_);
          break;
        case Action::startThread:
          if (startThread(both)) return std::nullopt;
          break;
        case Action::awaitThread:
          if (pool_.threads.isStartingHere())
            return rejection(both, plan, Rejection::Cause::ownWorker);
          pool_.admission.awaitChange(both, request_, pool_.workers.load(both), never);
          break;
        case Action::awaitRoom:
          if (const auto cause =
                  pool_.admission.awaitRoom(both, request_, pool_.workers.load(both)))
            return rejection(both, plan, *cause);
          break;
        case Action::evict:
          if (!queue_.fits(arrival())) {
            grow(queue_, both, arrival(), storage_);
            break;
          }
          if (replaceOldest(both)) return std::nullopt;
          [[fallthrough]];
        case Action::reject:
          return rejection(both, plan, plan.cause);
      }
    }
  }

  AdmissionControl::Plan planNext(SubmitLock& lock) noexcept {
    if (hasReservation_) return {Action::enqueue};
    pool_.upkeep.wakeIfDozing(lock);
    return pool_.admission.plan(lock, request_, pool_.workers.load(lock));
  }

  Arrival arrival() const noexcept {
    return {request_.callable, made_ ? TaskAccess::meta(*made_) : submission_.meta, pool_, 0,
            isFollowUp(request_.whenFull)};
  }

  /// False if the queue has to grow first. It may let go of `lock`.
  template <class Lock>
  bool tryToEnqueue(Lock& lock) {
    if (request_.callable.ops == nullptr) {
      // Making the task runs the program's code, so its place is reserved meanwhile.
      pool_.counts.reserve(lock);
      --lock->credit;
      hasReservation_ = true;
      const Unlocked unlocked(lock);
      request_.callable = TaskAccess::callable(made_.emplace(submission_.toTask(submission_)));
    }
    Arrival task = arrival();
    if (!queue_.fits(task)) return false;
    task.now = pool_.context.now();
    TaskCounts::accept(lock);
    enqueue(pool_, queue_, lock, task, storage_);
    if (std::exchange(hasReservation_, false)) {
      pool_.counts.endReservation(lock);
      mayBeUnattended_ = pool_.workers.sizeWithStarting(lock) == 0;
    }
    return true;
  }

  /// Returns whether the new thread has taken the task.
  bool startThread(BothLocks& both) {
    const TaskInfo task = infoOf(submission_.meta);
    if constexpr (Queue::isTimed) {
      // The reservation keeps the new thread from leaving before the timer is there.
      pool_.counts.reserve(both);
      request_.threadFailure = pool_.threads.startOrReport(both, task);
      request_.hasStartedThread = true;
      pool_.counts.endReservation(both);
      if (request_.threadFailure || !pool_.lifecycle.isRunning())
        pool_.workers.outstandingWorkEnded(both);
      return false;
    } else {
      request_.threadFailure = pool_.threads.startOrReport(
          both, task, [this] { return submission_.toTask(submission_); });
      return !request_.threadFailure;
    }
  }

  bool replaceOldest(BothLocks& both) {
    // Each of these has a thread coming.
    if (pool_.counts.inQueue(both) <= both->idle.count()) return false;
    alive_ = pool_.context.keepAlive();
    const Place oldest = queue_.claimEvictable(submission_.meta.priority());
    if (!oldest) return false;
    tryToEnqueue(both);
    pool_.dropper.drop(both, oldest, DropReason::evicted);
    return true;
  }

  Rejection rejection(const SubmitLock& lock, const AdmissionControl::Plan& plan,
                      Rejection::Cause cause) const noexcept {
    return {cause, plan.handler, request_.threadFailure, pool_.context.settings(lock).limits,
            pool_.workers.load(lock)};
  }

  PoolCore& pool_;
  Queue& queue_;
  const Submission& submission_;
  Storage& storage_;
  AdmissionRequest request_;
  /// An evicted task's captures may own the pool.
  std::shared_ptr<void> alive_;
  /// The task, if the submission was not one yet. What its move leaves is destroyed with no lock.
  std::optional<Task> made_;
  bool hasReservation_ = false;
  /// The pool's last thread was made to exit during the reservation.
  bool mayBeUnattended_ = false;
};

}  // namespace livepool::detail
