#include "queues/timer_queue.h"

#include <algorithm>
#include <cassert>

namespace livepool::detail {
namespace {

using std::chrono::steady_clock;

/// A time of the steady clock on the task clock, given one moment on both.
os::Nanos onTaskClock(Deadline time, Deadline steadyNow, os::Nanos taskNow) {
  return taskNow +
         std::min<std::chrono::nanoseconds>(time - steadyNow, std::chrono::years(1)).count();
}

}  // namespace

TimerQueue::Storage::Storage(const Arrival& task, const Timing& timing)
    : timer_(::new (::operator new(sizeof(Timer) + TaskRecord::sizeFor(task)))
                 Timer{.due = later(steady_clock::now(), timing.delay),
                       .period = timing.period,
                       .repeat = timing.repeat,
                       .priority = task.meta.priority()}) {}

bool TimerQueue::grow(const Arrival& /*task*/, Storage& storage) {
  if (!storage.block_) return false;
  heap_.add(std::move(storage.block_));
  return true;
}

void TimerQueue::push(const Arrival& task, Storage& storage) noexcept {
  Timer& timer = *storage.timer_.release();
  ++timers_;
  (::new (&timer.record()) TaskRecord(task))->link(task.host, {&timer, nullptr});
  heap_.push(timer);
}

bool TimerQueue::requeue(Place place, FutureHost& host, Deadline due) noexcept {
  Timer& timer = timerAt(place);
  if (!timer.record().link(host, place)) return false;
  timer.due = due;
  heap_.push(timer);
  return true;
}

Place TimerQueue::claim(Timer& timer) noexcept {
  heap_.remove(timer);
  return timer.record().winsAgainstCancel() ? Place{&timer, nullptr} : Place{};
}

Place TimerQueue::claimDueBy(Deadline time) noexcept {
  while (heap_.size() > 0 && nextDue() <= time) {
    if (const Place place = claim(heap_.at(0))) return place;
  }
  return {};
}

Place TimerQueue::claimNext(os::Nanos /*expiredBefore*/) noexcept {
  if (const Place place = claimDueBy(lastClockReading_)) return place;
  lastClockReading_ = steady_clock::now();
  return claimDueBy(lastClockReading_);
}

Place TimerQueue::claimFirst() noexcept { return claimDueBy(never); }

void TimerQueue::claimAll([[maybe_unused]] std::int64_t skipped,
                          std::vector<Place>& places) noexcept {
  assert(skipped == 0);  // no timer is handed off
  while (const Place place = claimFirst()) places.push_back(place);
}

// The heap shifts between calls, so the search is over only when a whole pass, made within one
// call, finds nothing.
Place TimerQueue::claimMatching(const Filter& matches) noexcept {
  for (bool isWholePass = false;;) {
    unsearched_ = std::min(unsearched_, heap_.size());
    if (unsearched_ == 0) {
      if (std::exchange(isWholePass, true)) return {};
      unsearched_ = heap_.size();
    } else if (Timer& timer = heap_.at(--unsearched_); matches(timer)) {
      if (const Place place = claim(timer)) return place;
      isWholePass = false;
    }
  }
}

bool TimerQueue::contains(const Filter& matches) const noexcept {
  for (std::size_t position = 0; position < heap_.size(); ++position) {
    if (matches(heap_.at(position))) return true;
  }
  return false;
}

void TimerQueue::remove(Place place) noexcept {
  Timer& timer = timerAt(place);
  if (timer.position != Timer::notInHeap) heap_.remove(timer);
}

void TimerQueue::release(Place place) noexcept {
  Storage::Free()(&timerAt(place));
  heap_.shrinkFor(--timers_);
}

QueuedTask TimerQueue::view(Place place) const noexcept {
  Timer& timer = timerAt(place);
  return {timer.record().callable(), timer.record().meta(timer.priority), timer.record().heldFor()};
}

os::Nanos TimerQueue::readySince(Place place, os::Nanos now) const noexcept {
  return onTaskClock(timerAt(place).due, steady_clock::now(), now);
}

std::optional<os::Nanos> TimerQueue::oldestReady(os::Nanos now) noexcept {
  const Deadline steadyNow = steady_clock::now();
  if (nextDue() > steadyNow) return std::nullopt;
  return onTaskClock(nextDue(), steadyNow, now);
}

void TimerQueue::list(Listing& listing, os::Nanos now) {
  const Deadline steadyNow = steady_clock::now();
  for (std::size_t position = 0; position < heap_.size();) {
    Timer& timer = heap_.at(position++);
    listing.add(timer.record().site(),
                onTaskClock(timer.due, steadyNow, now) - timer.record().heldFor());
    if (position % Listing::longestSlice == 0 || position == heap_.size()) listing.endSlice();
  }
}

}  // namespace livepool::detail
