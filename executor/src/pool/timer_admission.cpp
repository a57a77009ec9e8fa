// Timers into the heap, and out of it other than by running.

#include <mutex>

#include "pool/timer_pool.h"
#include "task/task_info.h"

namespace livepool::detail {
namespace {

using Kind = Rejections::Kind;

/// A time of the steady clock on the task clock, given one moment on both.
os::Nanos onTaskClock(Deadline time, Deadline steadyNow, os::Nanos taskNow) {
  return taskNow +
         std::min<std::chrono::nanoseconds>(time - steadyNow, std::chrono::years(1)).count();
}

}  // namespace

Admission TimerPool::schedule(Task& task, const Timing& timing) {
  requireSameProcess();
  if (!task) throw std::invalid_argument("livepool: the Task is empty or has already run");
  const Deadline due = later(std::chrono::steady_clock::now(), timing.delay);
  if (options_.taskDecorator) decorate(task);
  Wait wait{.whenFull = takeWhenFull(task), .submitted = TaskAccess::callable(task)};
  const Arrival arrival{wait.submitted, TaskAccess::meta(task), *this, 0,
                        isFollowUp(wait.whenFull)};
  Timer::Owner timer = Timer::allocate(arrival, timing, due);

  Guard guard = lockBoth();
  const TaskInfo info = infoOf(task);
  if (const std::optional<Rejection> refused = makeRoom(guard, wait, info)) {
    guard.unlock();
    noteRejection(*refused, info);
    if (refused->throws()) refused->raise(name_, PoolKind::scheduled);
    TaskAccess::end(task, refused->whyNotRun());
    return Admission::discarded;
  }
  heap_.fit(timers_ + 1);
  ++timers_;
  ++(timing.repeat == Timing::Repeat::never ? scheduledOnce_ : scheduledRepetitively_);
  ::new (&timer->record()) TaskRecord(arrival);
  link(*timer);
  heap_.push(*timer.release());
  ++producer_.accepted;
  watchFirstTimer(guard);
  guard.unlock();
  TaskAccess::finish(task, NotRun::abandoned);  // what the move left behind
  return Admission::accepted;
}

/// Returns nothing once there is room for a timer and a thread to run it.
std::optional<Rejection> TimerPool::makeRoom(Guard& guard, Wait& wait, const TaskInfo& info) {
  std::exception_ptr threadFailure;
  const ScopeExit onLeaving([&] {
    if (wait.mayHoldSignal) offerRoom(guard);
  });
  for (bool startedOne = false;;) {
    Rejections::Handler& handler = handlerFor(wait.whenFull);
    if (!accepts(wait.whenFull)) return refusal(Rejection::Cause::shutDown, handler);

    if (queued() + repeating_ >= limits_.capacity && !goesAboveCapacity(wait, handler)) {
      if (handler.kind != Kind::block) return refusal(Rejection::Cause::saturated, handler);
      if (const auto cause = awaitRoom(guard, wait)) return refusal(*cause, handler);
    } else if (!threadFailure &&
               workers_.size() + workers_.starting() < (startedOne ? 1 : limits_.ceiling)) {
      // The reservation keeps the new thread from leaving before the timer is there.
      ++producer_.reserved;
      threadFailure = startWorkerOrReport(guard, info);
      startedOne = true;
      --producer_.reserved;
      if (threadFailure || state_ != RunState::running) settle(guard);
    } else if (workers_.size() > 0) {
      return std::nullopt;
    } else if (workers_.starting() > 0 && !isStartingWorkerHere()) {
      awaitChange(guard, wait, never);
    } else {
      Rejection refused = refusal(Rejection::Cause::saturated, handler);
      refused.threadFailure = threadFailure;
      return refused;
    }
  }
}

bool TimerPool::link(Timer& timer) noexcept {
  return timer.record().link(*this, {&timer, nullptr});
}

void TimerPool::watchFirstTimer(Guard& guard) noexcept {
  if (heap_.empty()) return;
  if (producer_.idle.napper() == nullptr) {
    ensureLookout(guard);
  } else if (heap_.top().due < napperWakesAt_) {
    wakeLookout(guard);
  }
}

PoolCore::Place TimerPool::claim(Timer& timer) noexcept {
  heap_.remove(timer);
  if (!timer.record().winsAgainstCancel()) return {};
  return Place{&timer, nullptr};
}

PoolCore::Place TimerPool::claimNext() noexcept {
  while (!heap_.empty()) {
    if (Place place = claim(heap_.top())) return place;
  }
  return {};
}

// The locks are let go between calls and the heap shifts, so the sweep is over only when a whole
// pass, made within one call, finds nothing.
PoolCore::Place TimerPool::claimEndedByShutdown() noexcept {
  if (!shutDownAt_ && state_ != RunState::running) shutDownAt_ = std::chrono::steady_clock::now();
  for (bool wholePass = false;;) {
    shutdownCursor_ = std::min(shutdownCursor_, heap_.entries());
    if (shutdownCursor_ == 0) {
      if (std::exchange(wholePass, true)) return {};
      shutdownCursor_ = heap_.entries();
    } else if (Timer* timer = heap_.at(--shutdownCursor_);
               timer != nullptr && !survivesShutdown(*timer)) {
      if (const Place place = claim(*timer)) return place;
      wholePass = false;
    }
  }
}

bool TimerPool::survivesShutdown(Timer& timer) const noexcept {
  if (timer.repeat != Timing::Repeat::never) return scheduler_.repeatAfterShutdown;
  return !shutDownAt_ || scheduler_.runDelayedAfterShutdown || timer.due <= *shutDownAt_ ||
         timer.record().isFollowUp();
}

void TimerPool::unlink(Place place) noexcept {
  Timer& timer = timerAt(place);
  if (timer.position != Timer::notInHeap) heap_.remove(timer);
}

QueuedTask TimerPool::view(Place place) const noexcept {
  Timer& timer = timerAt(place);
  QueuedTask task{timer.record().callable(), timer.meta(), infoOf(timer.meta())};
  // Only hooks read the time of a task that is dropped.
  if (!options_.hooks.empty())
    task.readySince = onTaskClock(timer.due, std::chrono::steady_clock::now(), runner_.now());
  return task;
}

void TimerPool::release(Place place) noexcept {
  Timer::Free()(&timerAt(place));
  exceptionFrom([&] { heap_.fit(--timers_); });  // shrinking can wait if memory is short
}

std::optional<os::Nanos> TimerPool::oldestReady(os::Nanos now) const noexcept {
  const Deadline steadyNow = std::chrono::steady_clock::now();
  if (heap_.empty() || heap_.top().due > steadyNow) return std::nullopt;
  return onTaskClock(heap_.top().due, steadyNow, now);
}

bool TimerPool::hasOneShotTimerBefore(Deadline horizon) const noexcept {
  if (heap_.empty() || heap_.top().due >= horizon) return false;
  for (std::size_t position = 0; position < heap_.entries(); ++position) {
    const Timer* const timer = heap_.at(position);
    if (timer != nullptr && timer->repeat == Timing::Repeat::never && timer->due < horizon)
      return true;
  }
  return false;
}

// In slices, so that a million timers stall nobody. One that moves between slices may be missed
// or counted twice.
void TimerPool::countQueued(SiteCounter& sites) const {
  constexpr std::size_t slice = 512;
  const Deadline steadyNow = std::chrono::steady_clock::now();
  const os::Nanos now = runner_.now();
  std::vector<std::pair<std::source_location, Deadline>> copied;
  copied.reserve(slice);
  for (std::size_t position = 0, end = 1; position < end;) {
    copied.clear();
    {
      const std::lock_guard lock(consumer_.lock);
      end = heap_.entries();
      for (const std::size_t last = std::min(position + slice, end); position < last; ++position) {
        if (Timer* const timer = heap_.at(position))
          copied.emplace_back(timer->record().site(), timer->due);
      }
    }
    for (const auto& [site, due] : copied) sites.add(site, onTaskClock(due, steadyNow, now));
  }
}

void TimerPool::addOwnMetrics(PoolMetrics& metrics) const noexcept {
  metrics.scheduledOnce = scheduledOnce_;
  metrics.scheduledRepetitively = scheduledRepetitively_;
  metrics.missedTicks = missedTicks_;
}

}  // namespace livepool::detail
