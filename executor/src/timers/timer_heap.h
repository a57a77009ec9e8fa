#pragma once

#include <livepool/executor.h>

#include <cstddef>
#include <limits>
#include <vector>

namespace livepool::detail {

struct Timer {
  static constexpr std::size_t notInHeap = std::numeric_limits<std::size_t>::max();

  Task task;
  Timing::Repeat repeat = Timing::Repeat::never;
  Duration period{};
  Deadline due{};
  /// Whether its future knows this timer, so that a claim must win against `cancel`.
  bool linked = false;
  std::size_t position = notInHeap;
};

/// Timers by due time and, for equal times, in the order in which they were added. Each knows its
/// position, so a cancelled one leaves at once. It does not own them.
class TimerHeap {
 public:
  bool empty() const noexcept { return entries_.empty(); }
  std::size_t size() const noexcept { return entries_.size(); }
  Timer& top() const noexcept { return *entries_.front().timer; }
  Timer& at(std::size_t position) const noexcept { return *entries_[position].timer; }

  /// Makes sure that `push` cannot fail while there are at most `count` timers, and gives back the
  /// memory of a burst that has passed.
  void fit(std::size_t count);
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

  void settle(std::size_t hole, const Entry& entry) noexcept;
  void put(std::size_t position, const Entry& entry) noexcept;

  std::vector<Entry> entries_;
  std::uint64_t nextOrder_ = 0;
};

}  // namespace livepool::detail
