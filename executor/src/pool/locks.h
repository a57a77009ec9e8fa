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
// Lock order: the naming of threads, the config store, the pool's two. A thread never sleeps for
// one of those while it holds the other.

#include <atomic>
#include <vector>

#include "base/cpu.h"
#include "base/futex.h"
#include "base/parking_lock.h"
#include "pool/idle_workers.h"

namespace livepool::detail {

/// Wake-ups that wait until the locks are released, since each is a system call.
class WakeUps {
 public:
  bool empty() const noexcept { return first_.word == nullptr; }
  void add(const os::Futex& word, int count) noexcept;
  void send() const noexcept;

 private:
  struct WakeUp {
    const os::Futex* word = nullptr;
    int count = 0;
  };

  WakeUp first_;
  std::vector<WakeUp> others_;
};

// The counters of `TaskCounts` that each task writes. They lie beside the lock that guards them.
class Arrivals {
  friend class TaskCounts;

  std::int64_t accepted = 0;
  int reserved = 0;
  int held = 0;
  /// Tasks that have entered the queue after being held. It may wrap, like its counterpart.
  std::uint32_t onceHeld = 0;
};
class Departures {
  friend class TaskCounts;

  /// Tasks that have left the queue, by any way. Submitters read it without the worker lock, and
  /// an old value only makes the queue look longer.
  std::atomic<std::int64_t> left{0};
  std::atomic<std::uint32_t> onceHeld{0};
  std::int64_t completed = 0;
  std::int64_t failed = 0;
  /// Unsigned, since it may wrap. Only its differences are used.
  std::uint64_t runTime = 0;
};

/// The two locks, each on one cache line with what the hot path writes under it.
struct PoolLocks {
  struct alignas(os::falseSharingRange) SubmitSide {
    ParkingLock lock;
    /// How many more tasks may be queued on the strength of the last admission decision.
    std::int64_t credit = 0;
    Arrivals arrivals;
    IdleWorkers idle;
    WakeUps wakeUps;
  };
  struct alignas(os::falseSharingRange) WorkerSide {
    ParkingLock lock;
    /// A submitter is blocked, and none has been signalled since one last came or went.
    bool isRoomWanted = false;
    Departures departures;
    WakeUps wakeUps;
  };

  SubmitSide submit;
  WorkerSide work;
};

template <class Lock>
class Unlocked;

/// Holds the lock of one side until it is destroyed, and gives access to that side's data.
template <class Side>
class SideLock {
 public:
  SideLock(SideLock&& other) noexcept : side_(std::exchange(other.side_, nullptr)) {}
  ~SideLock() {
    if (side_ != nullptr) unlock(*side_);
  }

  Side* operator->() const noexcept { return side_; }
  /// Changes `word` now, and wakes `count` of its sleepers after unlocking.
  void wake(os::Futex& word, int count = 1) noexcept {
    word.fetch_add(1, std::memory_order_release);
    side_->wakeUps.add(word, count);
  }

 protected:
  explicit SideLock(Side& side) noexcept : side_(&side) {}

  static void unlock(Side& side) noexcept {
    side.wakeUps.empty() ? side.lock.unlock() : unlockAndWake(side);
  }
  [[gnu::noinline]] static void unlockAndWake(Side& side) noexcept {
    const WakeUps wakeUps = std::exchange(side.wakeUps, {});
    side.lock.unlock();
    wakeUps.send();
  }

  /// Null once it has been given away.
  Side* side_;
};

class SubmitLock : public SideLock<PoolLocks::SubmitSide> {
 public:
  explicit SubmitLock(PoolLocks& locks) noexcept : SideLock(locks.submit) {
    locks.submit.lock.lockToSubmit();
  }

 protected:
  using SideLock::SideLock;

 private:
  friend class Unlocked<SubmitLock>;

  void lock() noexcept { side_->lock.lockToSubmit(); }
  void unlock() noexcept { SideLock::unlock(*side_); }
};

class WorkerLock : public SideLock<PoolLocks::WorkerSide> {
 public:
  explicit WorkerLock(PoolLocks& locks) noexcept : SideLock(locks.work) { locks.work.lock.lock(); }
  WorkerLock(PoolLocks& locks, bool& hadToWait) noexcept : SideLock(locks.work) {
    hadToWait = locks.work.lock.lock();
  }

 protected:
  using SideLock::SideLock;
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
    addWorkerLock();
  }
  ~BothLocks() {
    if (SubmitLock::side_ != nullptr) std::move(*this).end();
  }

  using SubmitLock::operator->;
  using SubmitLock::wake;
  /// Ends the hold before the end of its scope: `std::move(both).end()`.
  void end() && noexcept {
    unlock();
    SubmitLock::side_ = nullptr;
    WorkerLock::side_ = nullptr;
  }

 private:
  friend class Unlocked<BothLocks>;

  void lock() noexcept {
    SubmitLock::side_->lock.lock();
    addWorkerLock();
  }
  void addWorkerLock() noexcept {
    if (!WorkerLock::side_->lock.tryLock()) [[unlikely]]
      waitForWorkerLock();
    SubmitLock::side_->credit = 0;
  }
  void unlock() noexcept {
    if (!WorkerLock::side_->wakeUps.empty()) [[unlikely]]
      return unlockAndWakeSubmitter();
    WorkerLock::side_->lock.unlock();
    SubmitLock::SideLock::unlock(*SubmitLock::side_);
  }
  void waitForWorkerLock() noexcept;
  void unlockAndWakeSubmitter() noexcept;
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
