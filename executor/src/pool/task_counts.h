#pragma once

#include <livepool/pool_stats.h>

#include <array>
#include <atomic>
#include <cassert>
#include <cstdint>

#include "pool/locks.h"

namespace livepool::detail {

/// A pool's ledger. Each task that is accepted has exactly one outcome, so under both locks
///
///     accepted = queued + running + completed + dropped
///
/// Each run of a periodic task is a task of its own: it completes, and the next is accepted.
class TaskCounts {
 public:
  TaskCounts(Arrivals& arrivals, Departures& departures) noexcept
      : in_(arrivals), out_(departures) {}

  // What each task does goes through the lock, which saves it a load.
  static void accept(const SubmitLock& lock) noexcept { ++lock->arrivals.accepted; }
  /// Keeps a place in the queue for a task that will come once its thread has the lock again.
  void reserve(const SubmitLock& /*held*/) noexcept { ++in_.reserved; }
  void endReservation(const SubmitLock& /*held*/) noexcept {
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
  void beginDrop([[maybe_unused]] const BothLocks& held, std::int64_t tasks,
                 DropReason reason) noexcept {
    leave(out_, tasks);
    dropped_ += tasks;
    droppedByReason_.at(static_cast<std::size_t>(reason)) += tasks;
    ++dropsInProgress_;
    assert(left() <= in_.accepted);
  }
  void endDrop(const BothLocks& /*held*/) noexcept { --dropsInProgress_; }
  void countRunTimeout(const BothLocks& /*held*/) noexcept { ++runTimeouts_; }

  std::int64_t accepted(const SubmitLock& /*held*/) const noexcept { return in_.accepted; }
  std::int64_t queued(const SubmitLock& /*held*/) const noexcept { return in_.accepted - left(); }
  int reserved(const SubmitLock& /*held*/) const noexcept { return in_.reserved; }
  static std::int64_t left(const WorkerLock& lock) noexcept {
    return lock->departures.left.load(std::memory_order_relaxed);
  }
  std::int64_t running(const WorkerLock& /*held*/) const noexcept { return running(); }
  std::int64_t completed(const WorkerLock& /*held*/) const noexcept { return out_.completed; }
  std::uint64_t runTime(const WorkerLock& /*held*/) const noexcept { return out_.runTime; }
  int dropsInProgress(const BothLocks& /*held*/) const noexcept { return dropsInProgress_; }
  std::int64_t runTimeouts(const BothLocks& /*held*/) const noexcept { return runTimeouts_; }
  const auto& droppedByReason(const BothLocks& /*held*/) const noexcept { return droppedByReason_; }

  /// The ledger's part of a snapshot.
  PoolStats stats(const BothLocks& /*held*/) const noexcept {
    return {.activeCount = static_cast<int>(running()),
            .queueSize = static_cast<int>(in_.accepted - left()),
            .acceptedTaskCount = in_.accepted,
            .completedTaskCount = out_.completed,
            .failedTaskCount = out_.failed,
            .droppedTaskCount = dropped_};
  }

 private:
  std::int64_t left() const noexcept { return out_.left.load(std::memory_order_relaxed); }
  std::int64_t running() const noexcept { return left() - out_.completed - dropped_; }
  static void leave(Departures& out, std::int64_t tasks) noexcept {
    out.left.store(out.left.load(std::memory_order_relaxed) + tasks, std::memory_order_relaxed);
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
