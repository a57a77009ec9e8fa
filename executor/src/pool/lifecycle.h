#pragma once

#include <atomic>

#include "pool/pool_context.h"
#include "pool/upkeep_thread.h"

namespace livepool::detail {

/// A pool's run state, the work that delays its end, and those who wait for it to be idle or over.
///
/// The state only advances:
///
///   running -> shutdown             `shutdown`
///   running or shutdown -> stop     `shutdownNow`, which also empties the queue
///   shutdown or stop -> tidying     nothing is queued or outstanding; only `tryTerminate` checks
///   tidying -> terminated           the last thread is joined, and the hooks have returned
///
/// Whatever goes on outside the locks is outstanding: a thread, a reservation, or a drop.
class Lifecycle {
 public:
  Lifecycle(PoolContext& pool, const TaskCounts& counts, UpkeepThread& upkeep) noexcept
      : pool_(pool), counts_(counts), upkeep_(upkeep) {}

  /// It needs no lock, and does not change while either is held.
  RunState state() const noexcept { return state_.load(); }
  bool isRunning() const noexcept { return state() == RunState::running; }
  /// Whether the pool was ever stopped. One that drains in order passes over that state.
  bool wasStopped() const noexcept { return wasStopped_; }
  bool accepts(WhenFull whenFull) const noexcept {
    return state() <= (isFollowUp(whenFull) ? RunState::shutdown : RunState::running);
  }
  void advanceTo(BothLocks& both, RunState state) noexcept;

  // A thread is outstanding from before it is made until its last word to the pool.

  void addThread(BothLocks& /*held*/) noexcept { ++threads_; }
  /// `thread` is empty if it could not be made. Otherwise it is the caller, which must have joined
  /// the one that ended before it, so that at most one thread is ever unjoined.
  void removeThread(BothLocks& both, os::Thread thread) noexcept;
  os::Thread takeUnjoinedThread(BothLocks& /*held*/) noexcept { return std::move(unjoined_); }
  int outstanding(const BothLocks& both) const noexcept;

  /// Whether nothing is running, ready or held behind a key. A one-shot timer that falls due before
  /// `horizon` counts.
  bool isIdle(const BothLocks& both, Deadline horizon = {}) const noexcept;
  /// Follows a worker's becoming idle.
  void notifyIfIdle(BothLocks& both) noexcept {
    if (waiters_ > 0 && isIdle(both)) notify(both);
  }
  /// Follows a worker's leaving.
  void notifyIfClosing(BothLocks& both) noexcept {
    if (closer_ == Closer::cannotWait) notify(both);
  }
  /// Waits until `reached`, which must be a matter of idleness, outstanding work or the state.
  template <class Predicate>
  bool await(BothLocks& both, Deadline deadline, Predicate reached) {
    while (!reached()) {
      if (hasPassed(deadline)) return false;
      const std::uint32_t seen = changed_.load(std::memory_order_relaxed);
      ++waiters_;
      {
        const Unlocked unlocked(both);
        os::futexWait(changed_, seen, deadline);
      }
      --waiters_;
    }
    return true;
  }

  // These two may let go of the locks.

  /// Follows anything that may have made the pool idle or finished.
  void tryTerminate(BothLocks& both);
  /// Joins the last thread and calls the hooks, if the pool is tidying and nobody else has begun.
  void finishTerminationIfDue(BothLocks& both);

  /// What the pool's destructor is doing.
  enum class Closer {
    none,
    /// It waits, and will finish the termination itself.
    waits,
    /// The termination waits for the destructor's own thread.
    cannotWait,
  };
  void setCloser(BothLocks& /*held*/, Closer closer) noexcept { closer_ = closer; }
  /// Whether it has terminated, or will do so after its handle has gone.
  bool isOver(const BothLocks& /*held*/) const noexcept {
    return state() == RunState::terminated || closer_ == Closer::cannotWait;
  }

 private:
  void notify(BothLocks& both) noexcept { both.wake(changed_, os::everyone); }
  void beginTermination(BothLocks& both);

  PoolContext& pool_;
  const TaskCounts& counts_;
  UpkeepThread& upkeep_;

  // Written under both locks.
  std::atomic<RunState> state_{RunState::running};
  std::atomic<bool> wasStopped_{false};
  int threads_ = 0;
  os::Thread unjoined_;
  bool isTerminationDue_ = false;
  Closer closer_ = Closer::none;
  os::Futex changed_{0};
  int waiters_ = 0;
};

}  // namespace livepool::detail
