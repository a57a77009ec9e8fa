// Starting workers, letting them sleep, and ending them.

#include "pool/pool_core.h"
#include "task/inline_run.h"
#include "task/inside.h"
#include "task/task_info.h"

namespace livepool::detail {

namespace {

constinit thread_local const PoolCore* startingWorkerOf = nullptr;
constinit thread_local const PoolCore* retiredFrom = nullptr;

}  // namespace

StopScope::StopScope() {
  Worker* const worker = Worker::current;
  if (worker != nullptr && worker->running != nullptr)
    worker->stop.attach(*this, worker->running->startedAt);
}

bool PoolCore::prestartCoreThread() {
  requireSameProcess();
  Guard guard = lockBoth();
  if (state_ != RunState::running || workers_.size() + workers_.starting() >= limits_.core)
    return false;
  if (const std::exception_ptr failure = startWorker(guard)) std::rethrow_exception(failure);
  return true;
}

std::exception_ptr PoolCore::startWorker(Guard& guard, const std::function<Task()>& firstTask) {
  guard.lock();
  const std::int64_t number = workers_.reserve();
  guard.unlock();

  const os::Nanos submittedAt = runner_.now();
  WorkerSet::Roster spawned;
  // Also on the way out if `firstTask` throws: the thread exists by then, and joins without a task.
  const auto commit = [&] {
    guard.lock();
    pokeSubmitters(guard);  // they may be waiting to learn whether a thread exists
    if (spawned.empty()) {
      workers_.cancelReservation();
      dropIfUnattended(guard);
      settle(guard);
      return;
    }
    Worker& worker = workers_.admit(spawned);
    if (state_ >= RunState::stop) worker.stop.stopTasksStartedBy(StopRequests::forEver);
    if (worker.firstTask) {
      ++producer_.accepted;
      consumer_.countLeaving();
      worker.run.task = infoOf(worker.firstTask);
      worker.run.callable = TaskAccess::release(worker.firstTask);
      beginRun(worker, worker.run, submittedAt, runner_.now());
      worker.run.timedOut = true;  // `runTimeout` leaves it alone until its thread is ready
      rouseHousekeeper(guard);
    } else {
      // Available, but no lookout: its `onStart` may take any time.
      producer_.idle.set(worker, Worker::State::searching);
    }
    // Workers that parked within the core size set no keep-alive timer.
    if (workers_.size() == limits_.core + 1 || hasSurplusWorker()) pokeWorkers(guard);
    guard.wake(worker.launch);  // from `pending` to `go`
  };
  const ScopeExit always(commit);
  const auto markThisThread = [&] {
    return ScopeExit([outer = std::exchange(startingWorkerOf, this)] { startingWorkerOf = outer; });
  };
  const auto mark = markThisThread();
  std::exception_ptr failure = exceptionFrom([&] {
    hasNeededWorker_ = true;
    if (hasChores_) startHousekeeper();
    workers_.settleSignalMask();
    origin_.create([&](os::ThreadOrigin::Correction correction) {
      const auto creatorMark = markThisThread();  // this may be another thread
      spawned =
          workers_.spawn(*this, number, std::move(correction),
                         [core = shared_from_this()](Worker& worker) { core->workerMain(worker); });
    });
  });
  if (!failure && firstTask) {
    Task& task = spawned.front()->firstTask;
    task = firstTask();
    // It has been accepted, so `cancel` is now too late for it.
    FutureCore* const future = TaskAccess::callable(task).future();
    if (future != nullptr && future->acquire()) future->noteHost(*this);
  }
  return failure;
}

std::exception_ptr PoolCore::startWorkerOrReport(Guard& guard, const TaskInfo& info,
                                                 const std::function<Task()>& firstTask) {
  std::exception_ptr failure = startWorker(guard, firstTask);
  if (failure) {
    guard.unlock();
    runner_.errors().report(info, failure);
    guard.lock();
  }
  return failure;
}

bool PoolCore::isStartingWorkerHere() const noexcept { return startingWorkerOf == this; }

void PoolCore::dropIfUnattended(Guard& guard) {
  if (workers_.size() + workers_.starting() > 0) return;
  guard.lock();
  DropLog log(runner_.errors(), "the loss of its last thread");
  dropQueue(guard, log);
  log.write(guard);
}

void PoolCore::startWorkersForBacklog(Guard& guard) {
  // Bounded at the outset, since submitters may keep the backlog up.
  for (int most = limits_.ceiling; most > 0 && backlogNeedsThread(limits_, load()); --most) {
    if (startWorkerOrReport(guard, {})) return;
  }
}

void PoolCore::workerMain(Worker& worker) {
  Worker::current = &worker;
  WorkerPool::current = this;
  os::watchForThreadEnd();
  const ScopeExit retirement([&] { retire(worker); });
  const Inside inside(*this, &runner_.errors());
  const ScopeExit ifMadeToExit([&] {
    if (!worker.leaving) replaceExitingWorker(worker);
  });
  {
    ScopeExit ifItExitsFirst([&] {
      if (worker.running != nullptr) runner_.abandon(worker, worker.run);
    });
    workers_.setUpThisThread(worker);
    ifItExitsFirst.dismiss();
  }
  if (worker.running != nullptr) {
    {
      // Its wait in the queue was the wait for this thread.
      const std::lock_guard lock(consumer_.lock);
      Run& run = worker.run;
      const os::Nanos now = std::max(run.startedAt, runner_.now());
      run.task.queueWait += std::chrono::nanoseconds(now - std::exchange(run.startedAt, now));
      run.timedOut = false;
    }
    runner_.runOnce(worker, worker.run);
  }
  work(worker);
  workers_.tearDownThisThread();
}

void PoolCore::replaceExitingWorker(Worker& worker) noexcept {
  workers_.tearDownThisThread();
  Guard guard = lockBoth();
  becomeIdle(guard, worker);
  leave(guard, worker);
  const bool belowCore =
      state_ == RunState::running && workers_.size() + workers_.starting() < limits_.core;
  if (belowCore && worker.timeInEndedTasks > 0) startWorker(guard);
  startWorkersForBacklog(guard);
  dropIfUnattended(guard);
}

void PoolCore::retire(Worker& worker) noexcept {
  threadTime_.sample(worker.time, worker.id, worker.timeInEndedTasks);
  Worker::current = nullptr;
  retiredFrom = this;
  Guard guard = lockBoth();
  // Before taking the place, not after: a thread that waits there would make the next wait for it,
  // and under load such a chain grows faster than it unwinds.
  while (os::Thread previous = workers_.takeLastToLeave()) {
    guard.unlock();
    previous = {};  // joins it
    guard.lock();
  }
  workers_.finishLeaving(worker);
  settle(guard);
}

bool PoolCore::hasRetiredHere() const noexcept { return retiredFrom == this; }

void PoolCore::wakeLookout(Guard& guard) noexcept {
  if (Worker* const worker = producer_.idle.chooseLookout()) guard.wake(worker->signal);
}

void PoolCore::pokeWorkers(Guard& guard) noexcept {
  // As lookouts they are not poked twice, which keeps the shutdown of many threads linear.
  if (state_ != RunState::running) {
    while (Worker* const worker = producer_.idle.chooseLookout()) guard.wake(worker->signal);
  }
  producer_.idle.forEachAsleep([&](Worker& worker) { guard.wake(worker.signal); });
}

void PoolCore::becomeIdle(Guard& guard, Worker& worker) noexcept {
  if (worker.running != nullptr) endRun(worker);
  producer_.idle.set(worker, Worker::State::searching);
  offerRoom(guard);
  if (settleWaiters_ > 0 && isIdle()) guard.wake(settled_, os::everyone);
}

Deadline PoolCore::idleDeadline(Deadline since) const noexcept {
  const bool stillNeeded = workers_.size() == 1 && load().queued > 0;
  if (stillNeeded || (workers_.size() <= limits_.core && !coreTimesOut_)) return never;
  return later(since, keepAlive_);
}

void PoolCore::sleep(Guard& guard, Worker& worker, Worker::State activity,
                     Deadline until) noexcept {
  producer_.idle.set(worker, activity);
  const std::uint32_t seen = worker.signal.load(std::memory_order_relaxed);
  guard.unlock();
  os::futexWait(worker.signal, seen, until);
  guard.lock();
}

void PoolCore::leave(Guard& guard, Worker& worker) noexcept {
  producer_.idle.set(worker, Worker::State::busy);
  workers_.beginLeaving(worker);
  WorkerPool::current = nullptr;
  offerRoom(guard);
  if (queued() > 0) ensureLookout(guard);
  if (state_ != RunState::running) pokeWorkers(guard);
  if (closingFromInside_) guard.wake(settled_, os::everyone);
}

bool PoolCore::hasSpareWorkerBesides(const Worker* worker) const noexcept {
  const bool countsAsIdle = worker != nullptr && worker->activity != Worker::State::busy;
  return producer_.idle.count() + workers_.starting() > (countsAsIdle ? 1 : 0);
}

bool PoolCore::hasSpareThread() const noexcept {
  const Guard guard = lockBoth();
  return hasSpareWorkerBesides(ownWorker());
}

Deadline PoolCore::awaitTurn(Guard& guard, const Worker& waiter, Duration age) const {
  if (hasSpareWorkerBesides(&waiter) || (workers_.size() > 1 && age < patienceForBusyThread))
    return deadlineAfter(spareThreadRecheck);
  guard.unlock();
  throw std::logic_error("livepool: a task of pool \"" + name_ +
                         "\" waits for one that is queued behind it, and the pool's order forbids "
                         "running that one first");
}

void PoolCore::refuseToNest(Guard& guard, Place place) {
  drop(guard, place, DropReason::cancelled);
  guard.unlock();
  InlineRun::throwTooDeep();
}

Worker* PoolCore::ownWorker() const noexcept {
  Worker* const worker = Worker::current;
  return worker != nullptr && &worker->pool == this && !worker->leaving ? worker : nullptr;
}

}  // namespace livepool::detail
