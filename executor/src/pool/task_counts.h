#pragma once

#include <livepool/pool_stats.h>

#include <array>
#include <atomic>
#include <cassert>
#include <cstdint>

#include "base/cpu.h"

namespace livepool::detail {

class BothLocks;
class SubmitLock;
class WorkerLock;

/// A pool's ledger. Each task that is accepted has exactly one outcome, so under both locks
///
///     accepted = queued + running + completed + dropped
///
/// Each run of a periodic task is a task of its own: it completes, and the next is accepted.
class TaskCounts {
 public:
  // The counters lie beside the lock that guards them, in `PoolLocks`.
  class Arrivals {
    friend class TaskCounts;

    std::int64_t accepted = 0;
    int reserved = 0;
  };
  class Departures {
    friend class TaskCounts;

    /// Tasks that have left the queue, by any way. Submitters read it without the worker lock, and
    /// an old value only makes the queue look longer.
    std::atomic<std::int64_t> left{0};
    std::int64_t completed = 0;
    std::int64_t failed = 0;
  };

  TaskCounts(Arrivals& arrivals, Departures& departures) noexcept
      : in_(arrivals), out_(departures) {}

  void accept(const SubmitLock& /*held*/) noexcept { ++in_.accepted; }
  /// Keeps a place in the queue for a task that will come once its thread has the lock again.
  void reserve(const SubmitLock& /*held*/) noexcept { ++in_.reserved; }
  void endReservation(const SubmitLock& /*held*/) noexcept {
    assert(in_.reserved > 0);
    --in_.reserved;
  }
  void start(const WorkerLock& /*held*/) noexcept { leave(1); }
  void finish(const WorkerLock& /*held*/, bool failed) noexcept {
    assert(running() > 0);
    ++out_.completed;
    out_.failed += failed ? 1 : 0;
  }
  /// The tasks count as dropped at once. Their destruction, with no lock held, lasts to `endDrop`.
  void beginDrop([[maybe_unused]] const BothLocks& held, std::int64_t tasks,
                 DropReason reason) noexcept {
    leave(tasks);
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
  std::int64_t left(const WorkerLock& /*held*/) const noexcept { return left(); }
  std::int64_t running(const WorkerLock& /*held*/) const noexcept { return running(); }
  std::int64_t completed(const WorkerLock& /*held*/) const noexcept { return out_.completed; }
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
  void leave(std::int64_t tasks) noexcept {
    out_.left.store(left() + tasks, std::memory_order_relaxed);
  }

  Arrivals& in_;
  Departures& out_;
  // Written under both locks, and kept off the cache line that every task reads.
  alignas(os::falseSharingRange) std::int64_t dropped_ = 0;
  std::array<std::int64_t, dropReasonNames.size()> droppedByReason_{};
  int dropsInProgress_ = 0;
  std::int64_t runTimeouts_ = 0;
};

}  // namespace livepool::detail
