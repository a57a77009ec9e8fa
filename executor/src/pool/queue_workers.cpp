// The workers' side of a `ThreadPoolExecutor`.

#include <mutex>

#include "pool/queue_pool.h"
#include "task/inline_run.h"

namespace livepool::detail {

using enum Worker::State;

/// A worker whose keep-alive is over stays while an admission has counted on it.
constexpr std::chrono::milliseconds spokenForRecheck{1};

inline void QueuePool::begin(Worker& worker, Run& run, Place place, os::Nanos now) noexcept {
  consumer_.countLeaving();
  TaskRecord& record = TaskQueue::recordAt(place);
  run.callable = record.callable();
  run.task = infoOf(record.meta(TaskQueue::priorityAt(place)));
  beginRun(worker, run, record.enqueuedAt(), now);
}

/// The fast way from one task to the next, under the consumer lock alone. If it fails it has
/// changed nothing, so that the completion is counted in the step that makes the worker available.
inline bool QueuePool::takeNext(Shift& shift) noexcept {
  if (shift.rivalry.shouldStandAside()) [[unlikely]]
    return false;
  Run& run = shift.worker.run;
  const bool waited = consumer_.lock.lock();
  const os::Nanos now = waited ? runner_.now() : run.endedAt;
  const os::Nanos lastRunTime = run.task.runTime.count();
  shift.letsBatchBuild = queue_.hasCaughtUp(shift.place) && os::hasSeveralCpus() &&
                         shift.batching.shouldWait(lastRunTime);
  const Place next =
      shift.letsBatchBuild || hasSurplusWorker() ? Place{} : queue_.claimNext(expiredBefore(now));
  if (!next) [[unlikely]] {
    consumer_.lock.unlock();
    return false;
  }
  endRun(shift.worker);
  queue_.release(std::exchange(shift.place, next));
  begin(shift.worker, run, next, now);
  shift.rivalry.tookTask(lastRunTime, consumer_.left.load(std::memory_order_relaxed));
  const os::Futex* const submitter = consumer_.roomWanted ? announceRoom() : nullptr;
  consumer_.lock.unlock();
  if (submitter != nullptr) [[unlikely]]
    os::futexWake(submitter, 1);
  return true;
}

void QueuePool::work(Worker& worker) {
  Shift shift{worker};
  const ScopeExit ifThreadExits([&] {
    if (!shift.place) return;
    const std::lock_guard lock(consumer_.lock);
    endRun(worker);
    queue_.release(shift.place);
  });
  while (awaitTask(shift)) {
    do {
      runner_.runOnce(worker, worker.run);
    } while (takeNext(shift));
  }
}

/// Returns with a task begun, or false once the worker has left.
bool QueuePool::awaitTask(Shift& shift) {
  Worker& worker = shift.worker;
  Guard guard = lockBoth();
  becomeIdle(guard, worker);
  if (shift.place) queue_.release(std::exchange(shift.place, {}));

  if (std::exchange(shift.letsBatchBuild, false)) letBatchBuild(guard, shift);

  bool standAside = shift.rivalry.shouldStandAside();
  if (standAside) shift.rivalry.forgetCollisions();
  bool maySpin = !standAside;
  std::optional<Deadline> idleSince;
  while (!hasSurplusWorker()) {
    if (std::exchange(standAside, false) && mayStandAside()) {
      if (producer_.idle.napper() == nullptr) {
        nap(guard, shift);
        continue;
      }
    } else if (takeFirst(guard, shift)) {
      return true;
    } else if (queued() > 0 && queue_.hasClaimable()) {
      // The next task has expired. Dropping it runs the program's code, which may take any time.
      becomeBusy(guard, worker);
      dropExpired(guard);
      becomeIdle(guard, worker);
      continue;
    } else if (isFinished()) {
      break;
    } else if (std::exchange(maySpin, false) && !producer_.idle.hasSpinner() &&
               shift.spin.worthTrying()) {
      spin(guard, shift);
      continue;
    }

    const Deadline now = std::chrono::steady_clock::now();
    if (!idleSince) idleSince = now;
    Deadline until = idleDeadline(*idleSince);
    if (now >= until) {
      if (load().queued < producer_.idle.count()) break;
      until = now + spokenForRecheck;
    }
    sleep(guard, worker, parked, until);
  }
  leave(guard, worker);
  return false;
}

/// From idle to busy, if there is a task.
bool QueuePool::takeFirst(Guard& guard, Shift& shift) noexcept {
  const os::Nanos now = runner_.now();
  shift.place = queue_.claimNext(expiredBefore(now));
  if (!shift.place) return false;
  const os::Nanos lastRunTime = shift.worker.run.task.runTime.count();
  begin(shift.worker, shift.worker.run, shift.place, now);
  shift.rivalry.tookTask(lastRunTime, consumer_.left.load(std::memory_order_relaxed));
  offerRoom(guard);
  becomeBusy(guard, shift.worker);
  return true;
}

/// The worker hands the lookout on, if more is queued.
void QueuePool::becomeBusy(Guard& guard, Worker& worker) noexcept {
  producer_.idle.set(worker, busy);
  if (queued() > 0) ensureLookout(guard);
}

/// Only while another worker is at it, and no hand-off depends on this one being prompt.
bool QueuePool::mayStandAside() const noexcept {
  return state_ == RunState::running && limits_.capacity > 0 &&
         producer_.idle.count() < workers_.size();
}

/// Beside a spinner no batch can build, which counts as a wait that did not pay.
void QueuePool::letBatchBuild(Guard& guard, Shift& shift) noexcept {
  bool stillComing = false;
  if (!producer_.idle.hasSpinner()) {
    producer_.idle.set(shift.worker, spinning);
    guard.unlock();
    pauseFor(shift.batching.waitTime() - Batching::probeTime);
    const TaskQueue::Tails seen = queue_.tails();
    pauseFor(Batching::probeTime);
    stillComing = queue_.tails() != seen;
    guard.lock();
  }
  shift.batching.waited(queued(), stillComing);
}

void QueuePool::spin(Guard& guard, Shift& shift) noexcept {
  producer_.idle.set(shift.worker, spinning);
  const TaskQueue::Tails seen = queue_.tails();
  guard.unlock();
  shift.spin.until([&] { return queue_.tails() != seen; });
  guard.lock();
}

void QueuePool::nap(Guard& guard, Shift& shift) noexcept {
  const auto progress = [&] {
    return Rivalry::Progress{consumer_.left.load(std::memory_order_relaxed), runner_.now()};
  };
  for (;;) {
    const Rivalry::Progress before = progress();
    sleep(guard, shift.worker, napping, deadlineAfter(std::chrono::nanoseconds(Rivalry::napTime)));
    if (shift.worker.activity != napping || hasSurplusWorker() || !mayStandAside() ||
        !shift.rivalry.shouldNapAgain(before, progress())) {
      return;
    }
  }
}

Deadline QueuePool::awaitedFromInside(FutureCore& future) {
  Worker* const worker = ownWorker();
  if (worker == nullptr) return never;
  const bool hasStack = InlineRun::hasStack();
  Guard guard = lockBoth();
  if (future.queuedIn() != this) return never;
  const Place place = future.place();
  if (options_.strictOrder) {
    const os::Nanos age = runner_.now() - TaskQueue::recordAt(place).enqueuedAt();
    return awaitTurn(guard, *worker, std::chrono::nanoseconds(age));
  }
  if (!future.dequeue()) return never;
  unlink(place);
  if (!hasStack) refuseToNest(guard, place);
  if (TaskQueue::recordAt(place).enqueuedAt() < expiredBefore(runner_.now())) {
    drop(guard, place, DropReason::expired);
  } else {
    runNested(guard, *worker, place);
  }
  return never;
}

bool QueuePool::helpOnce(Worker& worker) {
  if (worker.running == nullptr) return false;
  Guard guard = lockBoth();
  dropExpired(guard);
  const Place place = claimNext();
  if (place) runNested(guard, worker, place);
  return static_cast<bool>(place);
}

void QueuePool::runNested(Guard& guard, Worker& worker, Place place) {
  const InlineRun nested;
  Run inner;
  Run& run = worker.running != nullptr ? inner : worker.run;
  begin(worker, run, place, runner_.now());
  if (worker.activity != busy) becomeBusy(guard, worker);  // the wait is in its `onStart`
  offerRoom(guard);
  guard.unlock();
  const ScopeExit always([&] {
    const std::lock_guard lock(consumer_.lock);
    endRun(worker);
    queue_.release(place);
  });
  runner_.runOnce(worker, run);
}

}  // namespace livepool::detail
