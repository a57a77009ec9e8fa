#include "pool/shutdown.h"

#include "pool/timer_policy.h"
#include "task/inline_run.h"

namespace livepool::detail {
namespace {

void advanceTo(PoolCore& pool, BothLocks& both, RunState state) noexcept {
  pool.lifecycle.advanceTo(both, state);
  pool.workers.wakeAll(both);
  pool.admission.wakeAll(both);
}

void dropEndedTimers(PoolCore& pool, BothLocks& both, std::string_view occasion) {
  TimerPolicy* const timers = pool.context.timers;
  if (timers == nullptr) return;
  pool.dropper.dropEach(both, occasion,
                        [&] { return timers->claimEndedByShutdown(both, pool.lifecycle.state()); });
}

/// A stopped pool queues no held task, so each key's tasks come out in order, after any that was
/// ready.
template <class Keep>
void takeOutHeld(PoolCore& pool, TaskHolder& holder, Keep& keep) {
  holder.wakeSubmitters();
  while (std::optional<TaskHolder::HeldTask> held = holder.takeOldest()) {
    const QueuedTask task{TaskAccess::callable(held->task), TaskAccess::meta(held->task)};
    FutureCore& future = *task.callable.future();
    const bool isWanted = future.acquire();
    future.markReturned();
    pool.dropper.dropHeld(task.meta, held->since, DropReason::shutdown, [&] {
      if (isWanted) pool.context.errors().guard(infoOf(task.meta), [&] { keep(task); });
      TaskAccess::end(held->task, NotRun::shutdown);
    });
  }
  Waiter::endWaitsOfStoppedPools();
}

/// Stops the pool, and calls `keep` on each claimed task and each held one before it ends the
/// task's life.
///
/// The queue is claimed first, or a worker whose task stops would start the next. Running tasks
/// hear second, since ending the queued ones runs the program's code, which may take any time.
template <class Keep, class Finally>
void stopAndTakeOut(PoolCore& pool, BothLocks& both, std::span<const Place> places, Keep keep,
                    Finally finally) {
  const TaskQueue& queue = pool.context.queue;
  // A parent that unwinds, or the destructor of a task that is dropped, can then cancel these.
  for (const Place place : places) {
    if (FutureCore* const future = queue.view(place).callable.future()) future->markReturned();
  }
  advanceTo(pool, both, RunState::stop);
  pool.dropper.dropTogether(both, std::ssize(places), places, DropReason::shutdown, [&] {
    stopRunningTasks(pool);
    for (const Place place : places) {
      const QueuedTask task = queue.view(place);
      const TaskInfo info = pool.dropper.announce(place, task, DropReason::shutdown);
      pool.context.errors().guard(info, [&] { keep(task); });
      pool.context.runner.finish(task.callable, info, NotRun::shutdown);
    }
    pool.holders.forEach([&](TaskHolder& holder) { takeOutHeld(pool, holder, keep); });
    finally();
  });
}

void prepareToWait(PoolCore& pool, const char* operation) {
  pool.requireSameProcess();
  if (pool.isCallerInside()) {
    throw std::logic_error(std::string("livepool: ") + operation + " on pool \"" +
                           pool.context.name +
                           "\" from one of its own tasks or hooks would wait for itself");
  }
  if (!Continuation::resumeDeferred()) InlineRun::throwTooDeep();
}

}  // namespace

void shutdown(PoolCore& pool, std::string_view occasion) {
  pool.requireSameProcess();
  const std::shared_ptr<void> alive = pool.context.keepAlive();
  BothLocks both(pool.context.locks);
  advanceTo(pool, both, RunState::shutdown);
  dropEndedTimers(pool, both, occasion);
  pool.workers.outstandingWorkEnded(both);
  std::move(both).end();
  pool.holders.forEach([](TaskHolder& holder) { holder.wakeSubmitters(); });
}

std::vector<Task> shutdownNow(PoolCore& pool) {
  pool.requireSameProcess();
  const std::shared_ptr<void> alive = pool.context.keepAlive();
  std::vector<Task> tasks;
  std::vector<Place> places;
  BothLocks both(pool.context.locks);
  places.reserve(static_cast<std::size_t>(pool.counts.queued(both)));
  tasks.reserve(places.capacity());
  pool.context.queue.claimAll(pool.workers.handedOff(both), places);
  const auto keep = [&](const QueuedTask& task) {
    const FutureCore* const future = task.callable.future();
    if (future != nullptr && future->isTaken()) return;  // `cancel` was asked for meanwhile
    tasks.push_back(TaskAccess::adopt(task.callable, task.meta));
    TaskAccess::whyUnrun(tasks.back()) = NotRun::shutdown;
  };
  stopAndTakeOut(pool, both, places, keep, [] {});
  return tasks;
}

void stopAndDrop(PoolCore& pool, std::string_view occasion) {
  TaskQueue& queue = pool.context.queue;
  DropLog log(pool.context.errors(), occasion);
  std::vector<Place> places;
  BothLocks both(pool.context.locks);
  if (exceptionFrom([&] { places.reserve(static_cast<std::size_t>(pool.counts.queued(both))); })) {
    advanceTo(pool, both, RunState::stop);
    pool.dropper.dropEach(both, occasion, [&] { return queue.claimFirst(); });
  } else {
    queue.claimAll(0, places);
  }
  stopAndTakeOut(
      pool, both, places, [&](const QueuedTask& task) { log.add(task.meta.site()); },
      [&] { log.write(); });
}

void stopRunningTasks(PoolCore& pool) noexcept {
  const auto next = [&] {
    BothLocks both(pool.context.locks);
    return pool.workers.nextToStop(both);
  };
  while (const std::shared_ptr<Worker> worker = next())
    worker->stop.stopTasksStartedBy(StopRequests::forEver);
  Waiter::endWaitsOfStoppedPools();  // a token does not end a wait for a returned task
}

void stopRepeating(PoolCore& pool) {
  prepareToWait(pool, "drain");
  BothLocks both(pool.context.locks);
  if (pool.context.timers != nullptr) pool.context.timers->stopRepeating(both);
  dropEndedTimers(pool, both, {});  // ending a periodic task loses no work
}

bool awaitTermination(PoolCore& pool, Deadline deadline) {
  prepareToWait(pool, "awaitTermination");
  BothLocks both(pool.context.locks);
  return pool.lifecycle.await(both, deadline,
                              [&] { return pool.lifecycle.state() == RunState::terminated; });
}

std::optional<std::int64_t> awaitIdle(PoolCore& pool, Deadline deadline, Deadline horizon) {
  prepareToWait(pool, "awaitIdle");
  BothLocks both(pool.context.locks);
  if (!pool.lifecycle.await(both, deadline, [&] { return pool.lifecycle.isIdle(both, horizon); }))
    return std::nullopt;
  return pool.counts.accepted(both);
}

}  // namespace livepool::detail
