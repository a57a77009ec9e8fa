#pragma once

// Why a pool has two locks. One lock is simple, but makes every submission wait for every worker. A
// lock-free ring is no faster, needs slots of one size, and cannot hand off or shut down in one
// step. Sharded queues lose the exact capacity and order. So submitters share the submit lock,
// workers share the worker lock, and whatever is rare takes both.
//
// A function's signature says which locks it needs. One that takes a lock by mutable reference may
// let go of it meanwhile only if its comment says so. The only code of the program's that runs
// under either lock is a `noexcept` move.
//
// Lock order: the naming of threads, the config store, the submit lock, the worker lock.

#include <atomic>
#include <cassert>
#include <memory>
#include <vector>

#include "base/backoff_lock.h"
#include "base/cpu.h"
#include "base/futex.h"
#include "pool/idle_workers.h"
#include "pool/task_counts.h"

namespace livepool::detail {

/// The two locks, each on one cache line with what the hot path writes under it.
struct PoolLocks {
  struct alignas(os::falseSharingRange) SubmitSide {
    BackoffLock lock;
    /// How many more tasks may be queued on the strength of the last admission decision.
    std::int64_t credit = 0;
    TaskCounts::Arrivals arrivals;
    IdleWorkers idle;
  };
  struct alignas(os::falseSharingRange) WorkerSide {
    BackoffLock lock;
    /// A submitter is blocked, and none has been signalled since one last came or went.
    bool isRoomWanted = false;
    TaskCounts::Departures departures;
  };

  SubmitSide submit;
  WorkerSide work;
};

/// Wake-ups that wait until the locks are released, since each is a system call.
class WakeUps {
 public:
  void add(const os::Futex& word, int count) noexcept;
  void send() noexcept {
    if (first_.word != nullptr) [[unlikely]]
      sendAll();
  }

 private:
  struct WakeUp {
    const os::Futex* word = nullptr;
    int count = 0;
  };

  void sendAll() noexcept;

  WakeUp first_;
  std::unique_ptr<std::vector<WakeUp>> others_;
};

/// Holds the lock of one side until it is destroyed.
template <class Side>
class SideLock {
 public:
  SideLock(SideLock&& other) noexcept
      : side_(other.side_),
        isHeld_(std::exchange(other.isHeld_, false)),
        wakeUps_(std::exchange(other.wakeUps_, {})) {}
  ~SideLock() { unlock(); }

  Side* operator->() const noexcept {
    assert(isHeld_);
    return &side_;
  }
  /// Changes `word` now, and wakes `count` of its sleepers after unlocking.
  void wake(os::Futex& word, int count = 1) noexcept {
    word.fetch_add(1, std::memory_order_release);
    wakeUps_.add(word, count);
  }

 protected:
  explicit SideLock(Side& side) noexcept : side_(side) {}

  void release() noexcept {
    if (std::exchange(isHeld_, false)) side_.lock.unlock();
  }
  void unlock() noexcept {
    release();
    wakeUps_.send();
  }

  Side& side_;
  bool isHeld_ = false;
  WakeUps wakeUps_;
};

template <class Lock>
class Unlocked;

class SubmitLock : public SideLock<PoolLocks::SubmitSide> {
 public:
  explicit SubmitLock(PoolLocks& locks) noexcept : SideLock(locks.submit) { lock(); }

 protected:
  using SideLock::SideLock;

 private:
  friend class Unlocked<SubmitLock>;

  void lock() noexcept {
    side_.lock.lockToSubmit();
    isHeld_ = true;
  }
};

class WorkerLock : public SideLock<PoolLocks::WorkerSide> {
 public:
  explicit WorkerLock(PoolLocks& locks) noexcept : SideLock(locks.work) {
    hadToWait_ = side_.lock.lock();
    isHeld_ = true;
  }

  bool hadToWait() const noexcept { return hadToWait_; }

 protected:
  using SideLock::SideLock;

 private:
  bool hadToWait_ = false;
};

/// Anything may change under both locks, so taking them cancels the submitters' credit.
class BothLocks : public SubmitLock, public WorkerLock {
 public:
  explicit BothLocks(PoolLocks& locks) noexcept : SubmitLock(locks.submit), WorkerLock(locks.work) {
    lock();
  }
  /// It may let go of `held` on the way, so whatever was decided under that must be decided again.
  BothLocks(PoolLocks& locks, SubmitLock&& held) noexcept
      : SubmitLock(std::move(held)), WorkerLock(locks.work) {
    lock();
  }
  BothLocks(BothLocks&&) noexcept = default;
  ~BothLocks() { unlock(); }

  using SubmitLock::operator->;
  using SubmitLock::wake;
  /// Ends the hold before the end of its scope: `std::move(both).end()`.
  void end() && noexcept { unlock(); }

 private:
  friend class Unlocked<BothLocks>;

  void lock() noexcept;
  void unlock() noexcept {
    WorkerLock::release();
    SubmitLock::unlock();
    WorkerLock::unlock();
  }
};

/// Lets go of a lock for a scope, and takes it again however the scope is left.
template <class Lock>
class Unlocked {
 public:
  explicit Unlocked(Lock& lock) noexcept : lock_(lock) { lock.unlock(); }
  ~Unlocked() { lock_.lock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  Lock& lock_;
};

/// In a signature: the caller holds one of the locks, and it does not matter which.
class EitherLock {
 public:
  EitherLock(const SubmitLock& /*held*/) noexcept {}
  EitherLock(const WorkerLock& /*held*/) noexcept {}
  EitherLock(const BothLocks& /*held*/) noexcept {}
};

/// A value that is written under both locks, and read under either.
template <class T>
class UnderBothLocks {
 public:
  const T& operator()(EitherLock /*held*/) const noexcept { return value_; }
  T& edit(BothLocks& /*held*/) noexcept { return value_; }

 private:
  T value_{};
};

}  // namespace livepool::detail
