// The workers' side of a `ScheduledThreadPoolExecutor`.

#include "pool/timer_pool.h"
#include "queues/next_tick.h"
#include "task/inline_run.h"

namespace livepool::detail {

using enum Worker::State;

void TimerPool::work(Worker& worker) {
  Guard guard = lockBoth();
  becomeIdle(guard, worker);
  std::optional<Deadline> idleSince;
  while (!hasSurplusWorker()) {
    if (runIfDue(guard, worker, worker.run)) {
      becomeIdle(guard, worker);
      idleSince.reset();
      continue;
    }
    if (isFinished()) break;
    if (!idleSince) idleSince = std::chrono::steady_clock::now();
    const Worker* const napper = producer_.idle.napper();
    const bool watches = !heap_.empty() && (napper == nullptr || napper == &worker);
    Deadline until = idleDeadline(*idleSince);
    if (hasPassed(until)) {
      if (!watches) break;
      hasOverstayingWorker_ = true;
      until = never;
    }
    if (watches) napperWakesAt_ = until = std::min(until, heap_.top().due);
    sleep(guard, worker, watches ? napping : parked, until);
  }
  leave(guard, worker);
  watchFirstTimer(guard);
}

bool TimerPool::helpOnce(Worker& worker) {
  if (worker.running == nullptr) return false;
  Guard guard = lockBoth();
  Run run;
  return runIfDue(guard, worker, run);
}

bool TimerPool::runIfDue(Guard& guard, Worker& worker, Run& run) {
  const Deadline steadyNow = std::chrono::steady_clock::now();
  Place place;
  while (!place && !heap_.empty() && heap_.top().due <= steadyNow) place = claim(heap_.top());
  if (place) runTimer(guard, worker, run, place, steadyNow);
  return static_cast<bool>(place);
}

/// Brings back a thread that timed out, if every other is busy and a timer is pending.
void TimerPool::startWatcherIfNone(Guard& guard) {
  if (!heap_.empty() && producer_.idle.count() + workers_.starting() == 0 &&
      workers_.size() < limits_.ceiling) {
    startWorkerOrReport(guard, {});
  }
}

void TimerPool::runTimer(Guard& guard, Worker& worker, Run& run, Place place, Deadline steadyNow) {
  Timer& timer = timerAt(place);
  const os::Nanos now = runner_.now();
  consumer_.countLeaving();
  run.callable = timer.record().callable();
  run.task = infoOf(timer.meta());
  beginRun(worker, run, now - (steadyNow - timer.due).count(), now);
  producer_.idle.set(worker, busy);
  watchFirstTimer(guard);
  offerRoom(guard);
  rouseHousekeeper(guard);

  bool livesOn = false;
  const ScopeExit always([&] {
    guard.lock();
    endRun(worker);
    if (!livesOn) release(place);
  });
  if (timer.repeat != Timing::Repeat::never && timer.record().isLinked()) {
    livesOn = runPeriodic(guard, worker, run, timer);
  } else {
    startWatcherIfNone(guard);
    guard.unlock();
    runner_.runOnce(worker, run);
  }
}

/// Returns true, with the locks held, if the timer is back in the heap.
bool TimerPool::runPeriodic(Guard& guard, Worker& worker, Run& run, Timer& timer) {
  FutureCore& future = *run.callable.future();
  bool ends = false;
  {
    ++repeating_;
    startWatcherIfNone(guard);
    guard.unlock();
    const ScopeExit always([&] {
      guard.lock();
      --repeating_;
    });
    std::exception_ptr error = runner_.runAgain(worker, run);
    ends = error && scheduler_.stopOnError;
    if (ends) {
      runner_.deliver(run.callable, run.task, std::exchange(error, nullptr));
    } else {
      future.clearFailure();  // a decorator's call leaves it there
      if (error) runner_.errors().report(run.task, error);
    }
  }
  const bool shutOut = scheduler_.repeatAfterShutdown ? state_ > RunState::shutdown
                                                      : state_ > RunState::running || isDraining_;
  if (!ends && !shutOut && link(timer)) {
    const Tick tick = nextTick(timer.repeat, timer.period, timer.due,
                               std::chrono::steady_clock::now(), scheduler_.catchUp);
    timer.due = tick.due;
    missedTicks_ += tick.missed;
    heap_.push(timer);
    ++producer_.accepted;
    // This worker is about to look itself, unless another is asleep until a later time.
    if (producer_.idle.napper() != nullptr || run.outer != nullptr) watchFirstTimer(guard);
    return true;
  }
  guard.unlock();
  runner_.finish(run.callable, run.task, shutOut ? NotRun::shutdown : NotRun::cancelled);
  return false;
}

// Every other worker may be waiting too, so the waiter runs the timer if it is first there when the
// timer falls due.
Deadline TimerPool::awaitedFromInside(FutureCore& future) {
  Worker* const worker = ownWorker();
  if (worker == nullptr) return never;
  const bool hasStack = InlineRun::hasStack();
  Guard guard = lockBoth();
  if (future.queuedIn() != this) return never;
  if (limits_.ceiling == 1) {
    guard.unlock();
    throw std::logic_error("livepool: a task of pool \"" + name_ +
                           "\" waits for a timer that only its own thread could run");
  }
  const Place place = future.place();
  const Deadline steadyNow = std::chrono::steady_clock::now();
  if (timerAt(place).due > steadyNow) return timerAt(place).due;
  if (options_.strictOrder) return awaitTurn(guard, *worker, steadyNow - timerAt(place).due);
  if (!claim(timerAt(place))) return never;
  if (!hasStack) refuseToNest(guard, place);
  const InlineRun nested;
  Run inner;
  runTimer(guard, *worker, worker->running != nullptr ? inner : worker->run, place, steadyNow);
  return never;
}

}  // namespace livepool::detail
