#include "timers/timer_heap.h"

#include <algorithm>

namespace livepool::detail {

void TimerHeap::fit(std::size_t count) {
  constexpr std::size_t smallest = 64;
  if (count <= entries_.capacity() && entries_.capacity() <= std::max(smallest, 8 * count)) return;
  std::vector<Entry> resized;
  resized.reserve(std::max(smallest, 2 * count));
  resized.assign(entries_.begin(), entries_.end());
  entries_.swap(resized);
}

void TimerHeap::push(Timer& timer) noexcept {
  entries_.emplace_back();
  settle(entries_.size() - 1, {timer.due, nextOrder_++, &timer});
}

void TimerHeap::remove(Timer& timer) noexcept {
  const std::size_t hole = std::exchange(timer.position, Timer::notInHeap);
  const Entry last = entries_.back();
  entries_.pop_back();
  if (hole < entries_.size()) settle(hole, last);
}

/// Moves the hole up or down to where `entry` belongs.
void TimerHeap::settle(std::size_t hole, const Entry& entry) noexcept {
  while (hole > 0 && entry.before(entries_[(hole - 1) / arity])) {
    const std::size_t parent = (hole - 1) / arity;
    put(std::exchange(hole, parent), entries_[parent]);
  }
  for (std::size_t first = hole * arity + 1; first < entries_.size(); first = hole * arity + 1) {
    std::size_t least = first;
    for (std::size_t child = first + 1; child < std::min(first + arity, entries_.size()); ++child) {
      if (entries_[child].before(entries_[least])) least = child;
    }
    if (!entries_[least].before(entry)) break;
    put(std::exchange(hole, least), entries_[least]);
  }
  put(hole, entry);
}

void TimerHeap::put(std::size_t position, const Entry& entry) noexcept {
  entries_[position] = entry;
  entry.timer->position = position;
}

}  // namespace livepool::detail
