// Dropping tasks, shutting down, and waiting for either end.

#include <numeric>

#include "pool/pool_core.h"
#include "task/inline_run.h"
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

void PoolCore::dropQueue(Guard& guard, DropLog& log) {
  while (const Place place = claimNext()) {
    log.add(view(place).info);
    drop(guard, place, DropReason::shutdown);
  }
}

void PoolCore::dropEndedByShutdown(Guard& guard, DropLog& log) {
  while (const Place place = claimEndedByShutdown()) {
    log.add(view(place).info);
    drop(guard, place, DropReason::shutdown);
  }
}

void PoolCore::advanceTo(Guard& guard, RunState state) noexcept {
  state_ = std::max(state_, state);
  if (state == RunState::stop) isStopped_ = true;
  pokeWorkers(guard);
  pokeSubmitters(guard);
}

void PoolCore::stopRepeating() {
  prepareToWait("drain");
  DropLog unwritten(runner_.errors(), {});  // ending a periodic task loses no work
  Guard guard = lockBoth();
  isDraining_ = true;
  dropEndedByShutdown(guard, unwritten);
}

void PoolCore::shutdown(std::string_view occasion) {
  requireSameProcess();
  const std::shared_ptr<PoolCore> self = shared_from_this();
  DropLog log(runner_.errors(), occasion);
  Guard guard = lockBoth();
  advanceTo(guard, RunState::shutdown);
  dropEndedByShutdown(guard, log);
  log.write(guard);
  settle(guard);
}

/// The queue has been claimed first, or a worker whose task stops would start the next. Running
/// tasks hear second, since `endTasks` runs the program's code, which may take any time.
template <class Body>
void PoolCore::stopAndTakeOut(Guard& guard, std::span<const Place> places, Body endTasks) {
  // A parent that unwinds, or the destructor of a task that is dropped, can then cancel these.
  for (const Place place : places) {
    if (FutureCore* const future = view(place).callable.future()) future->markReturned();
  }
  advanceTo(guard, RunState::stop);
  whileDropping(guard, places, DropReason::shutdown, [&] {
    stopRunningTasks();
    endTasks();
  });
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
  stopAndTakeOut(guard, places, [&] {
    for (const Place place : places) {
      const QueuedTask task = announceDrop(place, DropReason::shutdown);
      const FutureCore* const future = task.callable.future();
      runner_.errors().guard(task.info, [&] {
        if (future != nullptr && future->isTaken()) return;  // `cancel` was asked for meanwhile
        tasks.push_back(TaskAccess::adopt(task.callable, task.meta));
        TaskAccess::whyUnrun(tasks.back()) = NotRun::shutdown;
      });
      runner_.finish(task.callable, task.info, NotRun::shutdown);
    }
  });
  return tasks;
}

void PoolCore::stopAndDrop(std::string_view occasion) {
  DropLog log(runner_.errors(), occasion);
  std::vector<Place> places;
  Guard guard = lockBoth();
  if (exceptionFrom([&] { places.reserve(static_cast<std::size_t>(queued())); })) {
    advanceTo(guard, RunState::stop);
    dropQueue(guard, log);
  } else {
    while (const Place place = claimNext()) places.push_back(place);
  }
  stopAndTakeOut(guard, places, [&] {
    for (const Place place : places) {
      const QueuedTask task = announceDrop(place, DropReason::shutdown);
      log.add(task.info);
      runner_.finish(task.callable, task.info, NotRun::shutdown);
    }
    log.write();
  });
}

void PoolCore::stopRunningTasks() noexcept {
  for (;;) {
    Guard guard = lockBoth();
    const std::shared_ptr<Worker> worker = workers_.nextToStop();
    guard.unlock();
    if (!worker) break;
    worker->stop.stopTasksStartedBy(StopRequests::forEver);
  }
  Waiter::endWaitsOfStoppedPools();
}

std::int64_t PoolCore::active() const noexcept {
  return consumer_.left.load(std::memory_order_relaxed) - consumer_.completed -
         std::accumulate(consumer_.dropped.begin(), consumer_.dropped.end(), std::int64_t{0});
}

std::int64_t PoolCore::handedOff() const noexcept {
  if (kind() == PoolKind::scheduled) return 0;
  return std::clamp<std::int64_t>(queued() - limits_.capacity, 0, producer_.idle.count());
}

bool PoolCore::isIdle(Deadline horizon) const noexcept {
  if (active() > 0 || dropping_ > 0 || producer_.reserved > 0) return false;
  return queued() == 0 || (kind() == PoolKind::scheduled && !oldestReady(runner_.now()) &&
                           !hasOneShotTimerBefore(horizon));
}

int PoolCore::outstanding() const noexcept {
  return workers_.outstanding() + producer_.reserved + dropping_;
}

void PoolCore::settle(Guard& guard) {
  const bool empty = load().queued == 0;
  // Workers that stayed for the queue's sake may now be free to go.
  const bool lastMayTimeOut = workers_.size() == 1 && (limits_.core == 0 || coreTimesOut_);
  if (empty && (std::exchange(hasOverstayingWorker_, false) || state_ != RunState::running ||
                lastMayTimeOut)) {
    pokeWorkers(guard);
  }

  if ((state_ == RunState::shutdown || state_ == RunState::stop) && empty && outstanding() == 0) {
    beginTermination(guard);
  } else if (settleWaiters_ > 0 && (isIdle() || closingFromInside_)) {
    guard.wake(settled_, os::everyone);
  }
}

// The last worker's thread-local objects are destroyed after its last word to the pool, and it
// cannot join itself. So the destructor does that if it is waiting, and otherwise the housekeeper.
void PoolCore::beginTermination(Guard& guard) {
  state_ = RunState::tidying;
  terminationIsDue_ = true;
  guard.wake(settled_, os::everyone);
  if (destructorTerminates_) return;
  if (workers_.hasUnjoinedThread()) {
    guard.unlock();
    const bool isHandedOver = !exceptionFrom([&] { startHousekeeper(); });
    housekeeper_.wake();
    guard.lock();
    if (isHandedOver) return;
  }
  terminateIfDue(guard);
}

void PoolCore::terminateIfDue(Guard& guard) {
  if (!std::exchange(terminationIsDue_, false)) return;
  os::Thread last = workers_.takeLastToLeave();
  guard.unlock();
  last = {};  // joins it
  const ScopeExit always([&] {
    housekeeper_.stop();
    guard.lock();
    state_ = RunState::terminated;
    guard.wake(settled_, os::everyone);
  });
  const Inside inside(*this, &runner_.errors());
  runner_.terminated();
}

bool PoolCore::awaitState(const std::function<bool()>& reached, Deadline deadline) {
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

void PoolCore::prepareToWait(const char* operation) const {
  requireSameProcess();
  if (Inside::depthIn(*this) > 0 || hasRetiredHere()) {
    throw std::logic_error(std::string("livepool: ") + operation + " on pool \"" + name_ +
                           "\" from one of its own tasks or hooks would wait for itself");
  }
  if (!Continuation::resumeDeferred()) InlineRun::throwTooDeep();
}

bool PoolCore::awaitTermination(Deadline deadline) {
  prepareToWait("awaitTermination");
  return awaitState([&] { return state_ == RunState::terminated; }, deadline);
}

bool PoolCore::awaitIdle(Deadline deadline, Deadline horizon) {
  prepareToWait("awaitIdle");
  return awaitState([&] { return isIdle(horizon); }, deadline);
}

std::optional<std::int64_t> PoolCore::acceptedIfIdle(Deadline horizon) const {
  const Guard guard = lockBoth();
  return isIdle(horizon) ? std::optional(producer_.accepted) : std::nullopt;
}

bool PoolCore::isOver() const {
  if (isInForkedChild()) return true;
  const Guard guard = lockBoth();
  return state_ == RunState::terminated || closingFromInside_;
}

}  // namespace livepool::detail
