#include "queues/timer_heap.h"

#include <algorithm>

namespace livepool::detail {

void TimerHeap::fit(std::size_t timers) {
  // There are never more gaps than timers.
  const std::size_t needed = std::max<std::size_t>(2 * timers, 16);
  if (entries_.capacity() >= needed && entries_.capacity() <= 16 * needed) return;
  std::vector<Entry> resized;
  resized.reserve(2 * needed);
  resized.assign(entries_.begin(), entries_.end());
  entries_.swap(resized);
}

void TimerHeap::push(Timer& timer) noexcept {
  const Entry entry{timer.due, nextOrder_++, &timer};
  std::size_t hole = entries_.size();
  entries_.emplace_back();
  while (hole > 0 && entry.before(entries_[(hole - 1) / arity])) {
    const std::size_t parent = (hole - 1) / arity;
    put(std::exchange(hole, parent), entries_[parent]);
  }
  put(hole, entry);
}

void TimerHeap::remove(Timer& timer) noexcept {
  entries_[std::exchange(timer.position, Timer::notInHeap)].timer = nullptr;
  ++gaps_;
  while (!entries_.empty() && entries_.front().timer == nullptr) {
    const Entry last = entries_.back();
    entries_.pop_back();
    --gaps_;
    if (!entries_.empty()) siftDown(0, last);
  }
  if (2 * gaps_ > entries_.size()) sweep();
}

void TimerHeap::sweep() noexcept {
  std::erase_if(entries_, [](const Entry& entry) { return entry.timer == nullptr; });
  gaps_ = 0;
  for (std::size_t position = entries_.size(); position-- > 0;)
    siftDown(position, entries_[position]);
}

void TimerHeap::siftDown(std::size_t hole, Entry entry) noexcept {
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
  if (entry.timer != nullptr) entry.timer->position = static_cast<std::uint32_t>(position);
}

}  // namespace livepool::detail
