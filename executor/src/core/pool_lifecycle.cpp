// Dropping tasks, shutting down, and waiting for either end.

#include <numeric>

#include "core/pool_core.h"
#include "task/inside.h"

namespace livepool::detail {

static_assert(static_cast<int>(NotRun::shutdown) == static_cast<int>(DropReason::shutdown));

void PoolCore::withdraw(FutureCore& future) {
  const std::shared_ptr<PoolCore> self = shared_from_this();  // a capture may own the pool
  Guard guard = lockBoth();
  const Place place = future.place();
  unlink(place);
  drop(guard, place, DropReason::cancelled);
}

QueuedTask PoolCore::announceDrop(Place place, DropReason reason) const {
  QueuedTask task = view(place);
  if (!options_.hooks.empty()) {
    task.info.queueWait =
        std::chrono::nanoseconds(std::max<os::Nanos>(0, runner_.now() - task.readySince));
    runner_.dropped(task.info, reason);
  }
  return task;
}

template <class Body>
void PoolCore::whileDropping(Guard& guard, std::span<const Place> places, DropReason reason,
                             Body body) {
  const auto count = static_cast<std::int64_t>(places.size());
  consumer_.countLeaving(count);
  consumer_.dropped.at(static_cast<std::size_t>(reason)) += count;
  ++dropping_;
  offerRoom(guard);
  guard.unlock();
  const ScopeExit always([&] {
    guard.lock();
    for (const Place place : places) release(place);
    --dropping_;
    settle(guard);
  });
  const Inside inside(*this, &runner_.errors());
  body();
}

void PoolCore::drop(Guard& guard, Place place, DropReason reason) {
  whileDropping(guard, {&place, 1}, reason, [&] {
    const QueuedTask task = announceDrop(place, reason);
    runner_.finish(task.callable, task.info, static_cast<NotRun>(reason));
  });
}

void PoolCore::dropQueue(Guard& guard) {
  while (const Place place = claimNext()) drop(guard, place, DropReason::shutdown);
}

void PoolCore::advanceTo(Guard& guard, RunState state) noexcept {
  state_ = std::max(state_, state);
  pokeWorkers(guard);
  pokeSubmitters(guard);
}

void PoolCore::shutdown() {
  requireSameProcess();
  const std::shared_ptr<PoolCore> self = shared_from_this();
  Guard guard = lockBoth();
  advanceTo(guard, RunState::shutdown);
  while (const Place place = claimEndedByShutdown()) drop(guard, place, DropReason::shutdown);
  settle(guard);
}

std::vector<Task> PoolCore::shutdownNow() {
  requireSameProcess();
  const std::shared_ptr<PoolCore> self = shared_from_this();
  std::vector<Task> tasks;
  std::vector<Place> places;
  Guard guard = lockBoth();
  places.reserve(static_cast<std::size_t>(queued()));
  tasks.reserve(places.capacity());

  claimAll(places);
  advanceTo(guard, RunState::stop);
  whileDropping(guard, places, DropReason::shutdown, [&] {
    stopRunningTasks();
    for (const Place place : places) {
      const QueuedTask task = announceDrop(place, DropReason::shutdown);
      runner_.errors().guard(task.info, [&] {
        tasks.push_back(
            TaskAccess::adopt(task.callable, {task.info.site, task.info.name, task.info.priority}));
        TaskAccess::whyUnrun(tasks.back()) = NotRun::shutdown;
        if (FutureCore* const future = TaskAccess::callable(tasks.back()).future())
          future->disown();
      });
      runner_.finish(task.callable, task.info, NotRun::shutdown);
    }
  });
  return tasks;
}

void PoolCore::stopAndDrop() {
  Guard guard = lockBoth();
  advanceTo(guard, RunState::stop);
  dropQueue(guard);  // first, or a worker whose task stops would start the next
  settle(guard);
  guard.unlock();
  stopRunningTasks();
}

void PoolCore::stopRunningTasks() noexcept {
  for (;;) {
    Guard guard = lockBoth();
    const std::shared_ptr<Worker> worker = workers_.nextToStop();
    guard.unlock();
    if (!worker) return;
    worker->stop.stopTasksStartedBy(StopSignal::forEver);
  }
}

std::int64_t PoolCore::active() const noexcept {
  return consumer_.left.load(std::memory_order_relaxed) - consumer_.completed -
         std::accumulate(consumer_.dropped.begin(), consumer_.dropped.end(), std::int64_t{0});
}

std::int64_t PoolCore::handedOff() const noexcept {
  if (kind() == PoolKind::scheduled) return 0;
  return std::clamp<std::int64_t>(queued() - limits_.capacity, 0, producer_.idle.count());
}

bool PoolCore::isIdle() const noexcept {
  if (active() > 0 || dropping_ > 0 || producer_.reserved > 0) return false;
  return queued() == 0 || (kind() == PoolKind::scheduled && !oldestReady(runner_.now()));
}

int PoolCore::outstanding() const noexcept {
  return workers_.outstanding() + producer_.reserved + dropping_;
}

void PoolCore::settle(Guard& guard) {
  const bool empty = load().queued == 0;
  // Workers that stayed for the queue's sake may now be free to go.
  const bool lastMayTimeOut = workers_.size() == 1 && (limits_.core == 0 || coreTimesOut_);
  if (empty && (state_ != RunState::running || lastMayTimeOut)) pokeWorkers(guard);

  if ((state_ == RunState::shutdown || state_ == RunState::stop) && empty && outstanding() == 0) {
    state_ = RunState::tidying;
    guard.unlock();
    const ScopeExit always([&] {
      housekeeper_.stop();
      guard.lock();
      state_ = RunState::terminated;
      guard.wake(settled_, os::everyone);
    });
    const Inside inside(*this, &runner_.errors());
    runner_.terminated();
  } else if (settleWaiters_ > 0 && (isIdle() || closingFromInside_)) {
    guard.wake(settled_, os::everyone);
  }
}

template <class Predicate>
bool PoolCore::awaitState(Predicate reached, Deadline deadline) {
  Continuation::resumeDeferred();
  Guard guard = lockBoth();
  while (!reached()) {
    if (hasPassed(deadline)) return false;
    const std::uint32_t seen = settled_.load(std::memory_order_relaxed);
    ++settleWaiters_;
    guard.unlock();
    os::futexWait(settled_, seen, deadline);
    guard.lock();
    --settleWaiters_;
  }
  return true;
}

void PoolCore::requireOutside(const char* operation) const {
  requireSameProcess();
  if (Inside::depthIn(*this) > 0) {
    throw std::logic_error(std::string("livepool: ") + operation + " on pool \"" + name_ +
                           "\" from one of its own tasks or hooks would wait for itself");
  }
}

bool PoolCore::awaitTermination(Deadline deadline) {
  requireOutside("awaitTermination");
  return awaitState([&] { return state_ == RunState::terminated; }, deadline);
}

bool PoolCore::awaitIdle(Deadline deadline) {
  requireOutside("awaitIdle");
  return awaitState([&] { return isIdle(); }, deadline);
}

std::optional<std::int64_t> PoolCore::acceptedIfIdle() const {
  const Guard guard = lockBoth();
  return isIdle() ? std::optional(producer_.accepted) : std::nullopt;
}

bool PoolCore::isOver() const {
  if (isInForkedChild()) return true;
  const Guard guard = lockBoth();
  return state_ == RunState::terminated || closingFromInside_;
}

void PoolCore::close() noexcept {
  const int own = Inside::depthIn(*this);
  Guard guard = lockBoth();
  const Deadline deadline = deadlineAfter(drainTimeout_);
  closingFromInside_ = own > 0;
  guard.unlock();

  shutdown();
  if (stats().state >= RunState::stop) stopRunningTasks();  // this may be a part of that very stop
  Worker* const self = ownWorker();
  if (self != nullptr && deadline != never) {
    // A task that this thread helps with may end only when it is asked to stop.
    runner_.errors().guard({}, [&] { startHousekeeper(); });
    guard.lock();
    drainDeadline_ = deadline;
    guard.wake(housekeeper_.signal());
    guard.unlock();
  }
  while (self != nullptr && !hasPassed(deadline) && helpOnce(*self)) continue;
  // From inside, termination has to wait until this thread is out again.
  const auto othersAreDone = [&] {
    return own == 0 ? state_ == RunState::terminated : outstanding() <= own;
  };
  if (!awaitState(othersAreDone, deadline) || hasPassed(deadline)) {
    stopAndDrop();
    awaitState(othersAreDone, never);
  }
  housekeeper_.join();

  os::Thread joinedLast;
  guard.lock();
  joinedLast = workers_.takeLastToLeave();
  guard.unlock();
}

}  // namespace livepool::detail
