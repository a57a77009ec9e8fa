#pragma once

#include <cstddef>
#include <vector>

#include "queues/timer.h"

namespace livepool::detail {

/// Timers by due time and, for equal times, in the order in which they were added. It does not own
/// them. Removing one only leaves a gap in its entry, because closing the gap costs a cache miss
/// for each level; the gaps are swept out together once they outnumber the timers.
class TimerHeap {
 public:
  bool empty() const noexcept { return entries_.empty(); }
  Timer& top() const noexcept { return *entries_.front().timer; }
  /// For walking through it. An entry may be a gap, and then `at` is null.
  std::size_t entries() const noexcept { return entries_.size(); }
  Timer* at(std::size_t position) const noexcept { return entries_[position].timer; }

  /// Makes sure that `push` cannot fail while there are at most `timers`, and gives back the memory
  /// of a burst that has passed.
  void fit(std::size_t timers);
  void push(Timer& timer) noexcept;
  void remove(Timer& timer) noexcept;

 private:
  /// The key is kept here so that sifting compares without following pointers.
  struct Entry {
    Deadline due;
    std::uint64_t order;
    Timer* timer;

    bool before(const Entry& other) const noexcept {
      return due != other.due ? due < other.due : order < other.order;
    }
  };

  /// Half as deep as a binary heap, and a node's children are neighbours in memory.
  static constexpr std::size_t arity = 4;

  void sweep() noexcept;
  void siftDown(std::size_t hole, Entry entry) noexcept;
  void put(std::size_t position, const Entry& entry) noexcept;

  std::vector<Entry> entries_;
  std::size_t gaps_ = 0;
  std::uint64_t nextOrder_ = 0;
};

}  // namespace livepool::detail
