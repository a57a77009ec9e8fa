#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "queues/timer.h"

namespace livepool::detail {

/// Timers by due time and, for equal times, in the order in which they were added. It does not own
/// them. It is used under a pool's locks, so no step takes more than logarithmic time: a removal
/// closes its gap at once, and the heap grows by blocks that never move.
class TimerHeap {
  /// The key is kept here so that sifting compares without following pointers.
  struct Entry {
    Deadline::rep due;
    std::uint64_t order;
    Timer* timer;

    bool before(const Entry& other) const noexcept {
      return due != other.due ? due < other.due : order < other.order;
    }
  };
  static constexpr std::size_t blockSize = 512;

 public:
  using Block = std::array<Entry, blockSize>;

  std::size_t size() const noexcept { return size_; }
  /// The first is at position 0.
  Timer& at(std::size_t position) const noexcept { return *entry(position).timer; }

  std::size_t capacity() const noexcept { return blocks_.size() * blockSize; }
  /// Throws only if the list of blocks cannot double.
  void add(std::unique_ptr<Block> block) { blocks_.push_back(std::move(block)); }
  /// Frees a block if two are beyond what `timers` need.
  void shrinkFor(std::size_t timers) noexcept;

  void push(Timer& timer) noexcept;
  void remove(Timer& timer) noexcept;

 private:
  /// Half as deep as a binary heap, and a node's children are neighbours in memory.
  static constexpr std::size_t arity = 4;

  Entry& entry(std::size_t position) const noexcept {
    return (*blocks_[position / blockSize])[position % blockSize];
  }
  /// These two move entries into `hole` until `moving` belongs there, and return where it then is.
  std::size_t siftUp(std::size_t hole, const Entry& moving) noexcept;
  std::size_t siftDown(std::size_t hole, const Entry& moving) noexcept;
  void put(std::size_t position, const Entry& moved) noexcept;

  std::vector<std::unique_ptr<Block>> blocks_;
  std::size_t size_ = 0;
  std::uint64_t nextOrder_ = 0;
};

}  // namespace livepool::detail
