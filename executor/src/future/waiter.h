#pragma once

#include <livepool/detail/executor_ref.h>

#include "future/running_future.h"
#include "os/futex.h"
#include "task/inside.h"

namespace livepool::detail {

/// How long a waiter leaves a queued task to a spare thread before it looks again.
inline constexpr std::chrono::milliseconds spareThreadRecheck{1};

/// What a wait needs to know of the pool that its thread belongs to.
class WorkerPool : public Backend {
 public:
  /// The pool whose worker this thread is.
  static inline constinit thread_local const WorkerPool* current = nullptr;

  /// It takes no lock.
  virtual int threadCount() const noexcept = 0;

 protected:
  ~WorkerPool() = default;
};

/// A sleeping thread that other work depends on, and what it waits for. Together these are the
/// process's wait-for graph, which lets livepool end four kinds of wait that would never end:
///
///   - Tasks that wait for each other. The last to wait gets `std::logic_error`.
///   - Threads that wait for each other and for room in a pool. One submitter goes above capacity.
///   - A thread of a stopped pool that waits for a task which `shutdownNow` returned. That task is
///     cancelled.
///   - A pool's destructor, called by a task that one of the pool's workers waits for. It does not
///     wait for that worker.
///
/// Only a thread that is about to sleep comes here. The graph's mutex is taken with no pool lock
/// held, and none of the program's code runs under it.
class Waiter {
 public:
  enum class Kind {
    timed,
    /// For one future, from a place that cannot throw.
    untimed,
    /// The same, from a place that can.
    mayThrow,
    /// Untimed, for any of several futures. One that is not done stands for them all.
    anyOf,
    /// Untimed, for room in a pool.
    room,
  };

  /// Whether this thread is in a pool, or in a task with a future. No other can be in a cycle.
  static bool wouldHoldUpWork() noexcept {
    return Inside::isAnywhere() || RunningFuture::innermost() != nullptr;
  }

  /// Calls `block`, which sleeps on `future`, unless it cancels the future instead.
  template <class Block>
  static void sleep(FutureCore& future, Kind kind, Block block) {
    if (!wouldHoldUpWork()) return block();
    {
      const Waiter waiter(future, kind);
      if (waiter.isDeadlocked_) throwDeadlock();
      if (!waiter.awaitsReturnedTask()) return block();
    }
    future.cancelIfReturned();
  }

  /// Sleeps while `signal` is zero. `submitted` is the future of the task that needs the room, if
  /// it has one. Returns true if the caller must go above capacity, to end a deadlock.
  static bool sleepForRoom(const WorkerPool& full, const FutureCore* submitted,
                           os::Futex& signal) noexcept;

  /// Follows the stop of any pool, with no lock held.
  static void cancelAwaitedReturnedTasks() noexcept;
  /// Whether this is a worker of a stopped pool whose task has thrown, or has had a wait cut short.
  /// The other tasks that it would have waited for must not run after it has unwound.
  static bool isGivingUp() noexcept;

  /// How many `Inside` scopes of `pool` are on threads that wait, directly or not, for this one.
  static int scopesWaitingForThisThread(const FutureHost& pool, bool countsTimedWaits) noexcept;

  ~Waiter();
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;

 private:
  class Graph;
  class Search;

  Waiter(FutureCore& future, Kind kind) noexcept;
  Waiter(const WorkerPool& full, const FutureCore* submitted, os::Futex& signal,
         bool& goesAboveCapacity) noexcept;

  bool awaitsReturnedTask() const noexcept {
    return awaited_ != nullptr && awaited_->isReturned() && Inside::anyIsStopped(scopes_);
  }
  [[noreturn]] static void throwDeadlock();

  // The thread. Its lists do not change while it sleeps.
  const WorkerPool* const pool_ = WorkerPool::current;
  const RunningFuture* const running_ = RunningFuture::innermost();
  const Inside* const scopes_ = Inside::innermost();

  const Kind kind_;
  FutureCore* const awaited_ = nullptr;
  bool isDeadlocked_ = false;

  // For a wait for room.
  const WorkerPool* const full_ = nullptr;
  const FutureCore* const submitted_ = nullptr;
  os::Futex* const signal_ = nullptr;
  bool* const goesAboveCapacity_ = nullptr;

  // Guarded by the graph's mutex.
  Waiter* previous_ = nullptr;
  Waiter* next_ = nullptr;
  std::uint64_t visitedIn_ = 0;
  Waiter* nextToVisit_ = nullptr;
};

}  // namespace livepool::detail
