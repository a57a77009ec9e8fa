#pragma once

#include <livepool/detail/executor_ref.h>
#include <livepool/detail/intrusive_list.h>

#include <functional>

#include "base/futex.h"
#include "future/running_future.h"
#include "task/inside.h"

namespace livepool::detail {

/// How long a waiter leaves a queued task to a spare thread before it looks again.
inline constexpr std::chrono::milliseconds spareThreadRecheck{1};
/// How long it gives a busy thread, which may be about to finish, before it acts for itself.
inline constexpr std::chrono::milliseconds patienceForBusyThread{100};

/// What a wait needs to know of the pool that its thread belongs to.
class WorkerPool : public Backend {
 public:
  /// The pool whose worker this thread is, until it leaves.
  static inline constinit thread_local WorkerPool* current = nullptr;

  // Neither takes a lock.
  virtual int threadCount() const noexcept = 0;
  virtual bool isScheduler() const noexcept = 0;

 protected:
  ~WorkerPool() = default;

 private:
  friend class Waiter;

  /// Guarded by the mutex of the wait-for graph.
  mutable int waitingWorkers_ = 0;
};

/// A sleeping thread that other work depends on, and what it waits for. Together these are the
/// process's wait-for graph, which lets livepool end the waits that would never end by themselves:
///
///   - Threads wait for each other and for room in a pool. One submitter goes above capacity.
///   - The workers of several pools wait for tasks that are queued in each other's. One worker is
///     given such a task of its own pool to run, as an errand.
///   - Running tasks wait for each other. The last to wait that can throw gets `std::logic_error`.
///   - A thread of a stopped pool depends on a task that `shutdownNow` returned. That task is
///     cancelled.
///   - A pool's workers wait for the thread that is in its destructor. It does not wait for them.
///
/// Only a thread that is about to sleep comes here. The graph's mutex is taken with no pool lock
/// held, and none of the program's code runs under it.
class Waiter {
 public:
  enum class Kind {
    /// For a future or for room. It ends by itself, so it is part of no deadlock.
    timed,
    /// For one future, from a place that can neither throw nor run a task.
    untimed,
    /// For one future, from a place that can do both.
    helping,
    /// The same for any of several futures. One that is not done stands for them all, so a deadlock
    /// that it is part of is not certain.
    anyOf,
    /// Untimed, for room in a pool.
    room,
  };

  /// A submitter's wait for room.
  struct RoomWait {
    const WorkerPool& full;
    /// It sleeps while this is zero.
    os::Futex& signal;
    /// The future of its task, if that has one. Cancelling it ends the sleep.
    FutureCore* submitted;
    /// Whether the stop of the submitter's own pool ends the sleep too.
    bool endsAtStop;
    /// Set if the submitter must not wait again.
    bool isDeadlocked = false;
  };

  /// A keyed task that this thread waits for only because the one that it wants is held behind
  /// that. A stop does not cancel it for this thread's sake.
  static inline constinit thread_local const FutureCore* taskAhead = nullptr;

  /// Whether this thread is in a pool, or in a task with a future. No other can be in a cycle.
  static bool wouldHoldUpWork() noexcept {
    return Inside::isAnywhere() || RunningFuture::innermost() != nullptr;
  }

  /// Calls `block`, which sleeps on `future` until `wake` is called at the latest. Before it
  /// returns it may run an errand, cancel a returned task or throw, so the caller then looks again.
  static void sleep(FutureCore& future, Kind kind, const std::function<void()>& block,
                    const std::function<void()>& wake);
  static void sleepForRoom(RoomWait& wait, Deadline deadline) noexcept;

  /// Wakes each submitter that no longer needs its room, or may no longer wait for it.
  static void wakeSubmitters() noexcept;
  /// Follows the stop of any pool, with no lock held.
  static void endWaitsOfStoppedPools() noexcept;
  /// Whether this is a worker of a stopped pool whose task has thrown, or has had a wait cut short.
  /// The other tasks that it would have waited for must not run after it has unwound.
  static bool isGivingUp() noexcept;

  // For the destructor of `pool`.

  /// A task that one of its workers waits for, and that is queued in this thread's own pool.
  static FutureRef findErrandFor(const FutureHost& pool) noexcept;
  /// How many of its `Inside` scopes are on threads that wait for a task that runs on this one. At
  /// `exit`, that includes timed waits, and waits for a pool that has no other thread to give.
  static int scopesWaitingForThisThread(const FutureHost& pool, bool isExiting) noexcept;

  ~Waiter();
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;

 private:
  class Graph;
  class Search;

  /// A wait for a future, and what the graph has for its thread to do afterwards.
  struct FutureWait {
    FutureCore& future;
    const std::function<void()>& wake;
    FutureRef errand{};
    FutureRef toCancel{};
    bool isDeadlocked = false;
  };

  Waiter(FutureWait& wait, Kind kind) noexcept;
  Waiter(RoomWait& wait, Kind kind) noexcept;

  FutureCore* awaited() const noexcept { return wait_ != nullptr ? &wait_->future : nullptr; }
  /// Whether it has been woken, and has yet to notice.
  bool isWaking() const noexcept;
  bool awaitsRoomInVain() const noexcept;
  /// The pool that has to take or run a task before this thread can go on, if any.
  const FutureHost* awaitedPool() const noexcept {
    return room_ != nullptr ? &room_->full : wait_->future.queuedIn();
  }
  /// Whether `future` cannot resolve while this thread sleeps.
  bool holds(const FutureCore& future) const noexcept {
    return (room_ != nullptr && room_->submitted == &future) ||
           RunningFuture::includes(future, running_);
  }
  void wakeFromRoomWait() const noexcept;

  // The thread. Its lists do not change while it sleeps.
  const WorkerPool* const pool_ = WorkerPool::current;
  RunningFuture* const running_ = RunningFuture::innermost();
  const FutureCore* const taskAhead_ = taskAhead;
  Inside* const scopes_ = Inside::innermost();

  // It waits for a future or for room.
  const Kind kind_;
  FutureWait* const wait_ = nullptr;
  RoomWait* const room_ = nullptr;

  // Guarded by the graph's mutex.
  ListHook<Waiter> inGraph_;
  std::uint64_t reachedIn_ = 0;
  Waiter* nextToVisit_ = nullptr;
};

}  // namespace livepool::detail
