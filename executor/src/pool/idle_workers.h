#pragma once

#include <utility>

#include "pool/worker.h"

namespace livepool::detail {

/// The workers that are available for a task, and which of them will notice one. Guarded by the
/// producer lock.
///
/// A queued task needs one lookout: a worker that is spinning, being woken, or napping for a
/// bounded time. The others stay parked, and a lookout that takes a task wakes the next if work
/// remains. The most recently parked is woken first, so under a light load the rest time out.
class IdleWorkers {
  using enum Worker::State;

 public:
  int count() const noexcept { return count_; }
  bool hasSpinner() const noexcept { return spinner_ != nullptr; }
  Worker* napper() const noexcept { return napper_; }

  /// Whether a queued task needs a wake-up. A napper is left alone while another worker is busy,
  /// because it naps when that worker is getting through tiny tasks faster alone.
  bool needsLookout(int threads) const noexcept {
    if (count_ == 0 || spinner_ != nullptr || waking_ > 0) return false;
    return napper_ == nullptr || count_ == threads;
  }

  /// The worker to wake, now counted as a lookout. Null if the only idle one is the caller.
  Worker* chooseLookout() noexcept {
    Worker* const worker = napper_ != nullptr ? napper_ : top_;
    if (worker != nullptr) set(*worker, waking);
    return worker;
  }

  void set(Worker& worker, Worker::State activity) noexcept {
    if (worker.activity == activity) return;  // a parked worker keeps its place
    switch (std::exchange(worker.activity, activity)) {
      case busy:
        ++count_;
        break;
      case searching:
        break;
      case spinning:
        spinner_ = nullptr;
        break;
      case napping:
        napper_ = nullptr;
        break;
      case parked:
        unlink(worker);
        break;
      case waking:
        --waking_;
        break;
    }
    switch (activity) {
      case busy:
        --count_;
        break;
      case searching:
        break;
      case spinning:
        spinner_ = &worker;
        break;
      case napping:
        napper_ = &worker;
        break;
      case parked:
        push(worker);
        break;
      case waking:
        ++waking_;
        break;
    }
  }

  template <class F>
  void forEachAsleep(F visit) const {
    if (napper_ != nullptr) visit(*napper_);
    for (Worker* worker = top_; worker != nullptr; worker = worker->parkedBelow) visit(*worker);
  }

 private:
  void push(Worker& worker) noexcept {
    worker.parkedAbove = nullptr;
    worker.parkedBelow = std::exchange(top_, &worker);
    if (worker.parkedBelow != nullptr) worker.parkedBelow->parkedAbove = &worker;
  }
  void unlink(Worker& worker) noexcept {
    (worker.parkedAbove != nullptr ? worker.parkedAbove->parkedBelow : top_) = worker.parkedBelow;
    if (worker.parkedBelow != nullptr) worker.parkedBelow->parkedAbove = worker.parkedAbove;
  }

  int count_ = 0;
  int waking_ = 0;
  Worker* spinner_ = nullptr;
  Worker* napper_ = nullptr;
  Worker* top_ = nullptr;
};

}  // namespace livepool::detail
