#pragma once

#include <functional>
#include <memory>

#include "queues/task_queue.h"
#include "queues/timer_heap.h"

namespace livepool::detail {

/// Tasks in the order in which they fall due, on the steady clock. Each is held until then. The
/// submit lock guards it, so even `claimNext` and `release` need both locks.
class TimerQueue final : public TaskQueue {
 public:
  static constexpr bool isTimed = true;

  /// The timer's own memory and, now and then, a block for the heap.
  class Storage {
   public:
    Storage(const Arrival& task, const Timing& timing);
    const Timer& timer() const noexcept { return *timer_; }
    void allocateMore() { block_ = std::make_unique_for_overwrite<TimerHeap::Block>(); }

   private:
    friend class TimerQueue;
    struct Free {
      void operator()(Timer* timer) const noexcept { ::operator delete(timer); }
    };

    std::unique_ptr<Timer, Free> timer_;
    std::unique_ptr<TimerHeap::Block> block_;
  };

  bool fits(const Arrival& /*task*/) const noexcept { return timers_ < heap_.capacity(); }
  bool grow(const Arrival& task, Storage& storage);
  void push(const Arrival& task, Storage& storage) noexcept;

  Place claimNext(os::Nanos expiredBefore) noexcept override;
  void remove(Place place) noexcept override;
  void release(Place place) noexcept override;
  QueuedTask view(Place place) const noexcept override;
  os::Nanos readySince(Place place, os::Nanos now) const noexcept override;
  std::optional<os::Nanos> oldestReady(os::Nanos now) noexcept override;
  /// A timer that moves between slices may be missed or listed twice.
  void list(Listing& listing, os::Nanos now) override;
  Place claimFirst() noexcept override;
  void claimAll(std::int64_t skipped, std::vector<Place>& places) noexcept override;
  // A scheduled pool takes neither `queueTimeout` nor `discardOldest`.
  Place claimExpired(os::Nanos /*before*/) noexcept override { return {}; }
  Place claimEvictable(Priority /*highest*/) noexcept override { return {}; }

  static Timer& timerAt(Place place) noexcept { return *static_cast<Timer*>(place.entry); }
  /// When the first timer falls due; `never` if there is none.
  Deadline nextDue() const noexcept { return heap_.size() == 0 ? never : heap_.at(0).due; }
  /// Puts a claimed periodic timer back, unless it has been cancelled. It needs no memory.
  bool requeue(Place place, FutureHost& host, Deadline due) noexcept;

  using Filter = std::function<bool(Timer&)>;
  bool contains(const Filter& matches) const noexcept;
  /// Each call goes on from the last, so claiming all that match takes about two passes.
  Place claimMatching(const Filter& matches) noexcept;

 private:
  Place claim(Timer& timer) noexcept;
  Place claimDueBy(Deadline time) noexcept;

  TimerHeap heap_;
  /// Timers that exist, claimed ones included. The heap always has room for all of them.
  std::size_t timers_ = 0;
  /// Spares `claimNext` the clock while timers are overdue.
  Deadline lastClockReading_{};
  /// `claimMatching` has yet to look at the positions below this.
  std::size_t unsearched_ = 0;
};

}  // namespace livepool::detail
