#pragma once

#include <livepool/pool_stats.h>

#include <array>
#include <atomic>
#include <cassert>
#include <cstdint>
#include <utility>

#include "pool/locks.h"

namespace livepool::detail {

/// A pool's ledger. Each task that is accepted has exactly one outcome, so under both locks
///
///     accepted = queued + running + completed + dropped
///
/// A queued task may be held: it is accepted, but not ready, so it wakes no worker. A timer is held
/// in its queue. A keyed task is held outside it (see `TaskHolder`), and uses none of its capacity.
///
/// Each run of a periodic task is a task of its own: it completes, and the next is accepted.
class TaskCounts {
 public:
  TaskCounts(Arrivals& arrivals, Departures& departures) noexcept
      : in_(arrivals), out_(departures) {}

  // What each task does goes through the lock, which saves it a load.
  static void accept(const SubmitLock& lock) noexcept { ++lock->arrivals.accepted; }
  /// Accepts a task that stays outside the queue until `enqueueHeld`, or `endHold` and a drop.
  void hold(const SubmitLock& lock) noexcept {
    accept(lock);
    ++in_.held;
  }
  void endHold(const SubmitLock& /*lock*/) noexcept {
    assert(in_.held > 0);
    --in_.held;
  }
  void enqueueHeld(const SubmitLock& lock) noexcept {
    endHold(lock);
    ++in_.onceHeld;
  }
  /// Comes before the `start` or `beginDrop` of a task that `enqueueHeld` counted.
  static void claimOnceHeld(const WorkerLock& lock) noexcept {
    lock->departures.onceHeld.fetch_add(1, std::memory_order_relaxed);
  }
  /// Keeps a place in the queue for a task that will come once its thread has the lock again.
  void reserve(const SubmitLock& /*lock*/) noexcept { ++in_.reserved; }
  void endReservation(const SubmitLock& /*lock*/) noexcept {
    assert(in_.reserved > 0);
    --in_.reserved;
  }
  static void start(const WorkerLock& lock) noexcept { leave(lock->departures, 1); }
  static void finish(const WorkerLock& lock, bool failed,
                     std::chrono::nanoseconds runTime) noexcept {
    assert(lock->departures.completed < left(lock));
    ++lock->departures.completed;
    lock->departures.runTime += static_cast<std::uint64_t>(runTime.count());
    if (failed) [[unlikely]]
      ++lock->departures.failed;
  }
  /// The tasks count as dropped at once. Their destruction, with no lock held, lasts to `endDrop`.
  void beginDrop(const BothLocks& /*lock*/, std::int64_t tasks, DropReason reason) noexcept {
    leave(out_, tasks);
    dropped_ += tasks;
    droppedByReason_.at(std::to_underlying(reason)) += tasks;
    ++dropsInProgress_;
    assert(left() + in_.held <= in_.accepted);
  }
  void endDrop(const BothLocks& /*lock*/) noexcept { --dropsInProgress_; }
  void countRunTimeout(const BothLocks& /*lock*/) noexcept { ++runTimeouts_; }

  std::int64_t accepted(const SubmitLock& /*lock*/) const noexcept { return in_.accepted; }
  std::int64_t queued(const SubmitLock& /*lock*/) const noexcept { return in_.accepted - left(); }
  int held(const SubmitLock& /*lock*/) const noexcept { return in_.held; }
  /// Those that are queued and not held outside the queue.
  std::int64_t inQueue(const SubmitLock& lock) const noexcept { return queued(lock) - in_.held; }
  /// Those of them that were held before. Read it after `inQueue`, so that it is never too high.
  std::int64_t onceHeld(const SubmitLock& /*lock*/) const noexcept {
    return in_.onceHeld - out_.onceHeld.load(std::memory_order_relaxed);
  }
  int reserved(const SubmitLock& /*lock*/) const noexcept { return in_.reserved; }
  static std::int64_t left(const WorkerLock& lock) noexcept {
    return lock->departures.left.load(std::memory_order_relaxed);
  }
  std::int64_t running(const WorkerLock& /*lock*/) const noexcept { return running(); }
  std::int64_t completed(const WorkerLock& /*lock*/) const noexcept { return out_.completed; }
  std::uint64_t runTime(const WorkerLock& /*lock*/) const noexcept { return out_.runTime; }
  int dropsInProgress(const BothLocks& /*lock*/) const noexcept { return dropsInProgress_; }
  std::int64_t runTimeouts(const BothLocks& /*lock*/) const noexcept { return runTimeouts_; }
  const auto& droppedByReason(const BothLocks& /*lock*/) const noexcept { return droppedByReason_; }

  /// The ledger's part of a snapshot.
  PoolStats stats(const BothLocks& /*lock*/) const noexcept {
    return {.activeCount = static_cast<int>(running()),
            .queueSize = static_cast<int>(in_.accepted - left()),
            .acceptedTaskCount = in_.accepted,
            .completedTaskCount = out_.completed,
            .failedTaskCount = out_.failed,
            .droppedTaskCount = dropped_,
            .heldCount = in_.held};
  }

 private:
  std::int64_t left() const noexcept { return out_.left.load(std::memory_order_acquire); }
  std::int64_t running() const noexcept { return left() - out_.completed - dropped_; }
  static void leave(Departures& out, std::int64_t tasks) noexcept {
    out.left.store(out.left.load(std::memory_order_relaxed) + tasks, std::memory_order_release);
  }

  Arrivals& in_;
  Departures& out_;
  // Written under both locks.
  std::int64_t dropped_ = 0;
  std::array<std::int64_t, dropReasonNames.size()> droppedByReason_{};
  int dropsInProgress_ = 0;
  std::int64_t runTimeouts_ = 0;
};

}  // namespace livepool::detail
