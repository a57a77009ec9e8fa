#pragma once

#include <livepool/detail/intrusive_list.h>

#include <cassert>
#include <utility>

#include "base/futex.h"

namespace livepool::detail {

/// The workers that are available for a task, and which of them will notice one. The submit lock
/// guards it.
///
/// A ready task needs one searcher: a worker that is spinning, or has been notified and is waking.
/// The others stay parked, and a searcher that takes a task notifies the next if work remains. The
/// most recently parked is notified first, so under a light load the rest reach their keep-alive.
///
/// At most one worker is the poller. It sleeps until a set time and then looks at the queue by
/// itself, either because a timer is due then or because it is backing off from another worker.
class IdleWorkers {
 public:
  enum class State { busy, available, spinning, polling, parked, notified };

  /// A worker's entry.
  struct Member {
    State state = State::busy;
    /// Changes whenever the worker should look at the pool again.
    os::Futex signal{0};
    ListHook<Member> inParked;
  };

  int count() const noexcept { return count_; }
  bool hasSpinner() const noexcept { return hasSpinner_; }
  const Member* poller() const noexcept { return poller_; }

  /// Whether a ready task needs a wake-up. A poller is left alone while another worker is busy,
  /// because it backs off when that worker is getting through tiny tasks faster alone.
  bool needsSearcher(int threads) const noexcept {
    if (count_ == 0 || hasSpinner_ || notified_ > 0) return false;
    return poller_ == nullptr || count_ == threads;
  }

  /// The worker to wake, which now counts as notified. Null if none is asleep.
  [[gnu::noinline]] Member* chooseSearcher() noexcept {
    Member* const worker = poller_ != nullptr ? poller_ : parked_.front();
    if (worker != nullptr) set(*worker, State::notified);
    return worker;
  }

  void set(Member& worker, State state) noexcept {
    if (worker.state == state) return;  // a parked worker keeps its place
    record(worker, false);
    worker.state = state;
    record(worker, true);
  }

  template <class Visit>
  void forEachAsleep(Visit visit) const {
    if (poller_ != nullptr) visit(*poller_);
    parked_.forEach(visit);
  }

 private:
  /// Books the worker into its present state, or out of it.
  void record(Member& worker, bool enters) noexcept {
    switch (worker.state) {
      case State::busy:
        count_ += enters ? -1 : 1;
        break;
      case State::available:
        break;
      case State::spinning:
        assert(hasSpinner_ != enters);
        hasSpinner_ = enters;
        break;
      case State::polling:
        assert(poller_ == (enters ? nullptr : &worker));
        poller_ = enters ? &worker : nullptr;
        break;
      case State::parked:
        enters ? parked_.pushFront(worker) : parked_.remove(worker);
        break;
      case State::notified:
        notified_ += enters ? 1 : -1;
        break;
    }
  }

  int count_ = 0;
  int notified_ = 0;
  bool hasSpinner_ = false;
  Member* poller_ = nullptr;
  IntrusiveList<Member, &Member::inParked> parked_;
};

}  // namespace livepool::detail
