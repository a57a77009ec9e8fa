#include "queues/timer_heap.h"

#include <algorithm>
#include <cassert>

#include "base/cpu.h"

namespace livepool::detail {

void TimerHeap::shrinkFor(std::size_t timers) noexcept {
  if (capacity() < timers + 2 * blockSize) return;
  blocks_.pop_back();
  if (blocks_.size() == 1) blocks_.shrink_to_fit();
}

void TimerHeap::push(Timer& timer) noexcept {
  assert(size_ < capacity());
  const Entry added{timer.due.time_since_epoch().count(), nextOrder_++, &timer};
  put(siftUp(size_++, added), added);
}

void TimerHeap::remove(Timer& timer) noexcept {
  const std::size_t hole = std::exchange(timer.position, Timer::notInHeap);
  const Entry last = entry(--size_);
  if (hole == size_) return;
  os::prefetchForWrite(entry(size_ - 1).timer);  // the next removal will move that one
  const std::size_t raised = siftUp(hole, last);
  put(raised != hole ? raised : siftDown(hole, last), last);
}

std::size_t TimerHeap::siftUp(std::size_t hole, const Entry& moving) noexcept {
  while (hole > 0 && moving.before(entry((hole - 1) / arity))) {
    const std::size_t parent = (hole - 1) / arity;
    put(std::exchange(hole, parent), entry(parent));
  }
  return hole;
}

std::size_t TimerHeap::siftDown(std::size_t hole, const Entry& moving) noexcept {
  for (std::size_t first = hole * arity + 1; first < size_; first = hole * arity + 1) {
    std::size_t least = first;
    for (std::size_t child = first + 1; child < std::min(first + arity, size_); ++child) {
      if (entry(child).before(entry(least))) least = child;
    }
    if (!entry(least).before(moving)) break;
    put(std::exchange(hole, least), entry(least));
  }
  return hole;
}

void TimerHeap::put(std::size_t position, const Entry& moved) noexcept {
  entry(position) = moved;
  moved.timer->position = static_cast<std::uint32_t>(position);
}

}  // namespace livepool::detail
