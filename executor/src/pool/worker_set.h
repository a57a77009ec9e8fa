#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "base/thread_origin.h"
#include "pool/worker.h"
#include "task/error_sink.h"

namespace livepool::detail {

/// A pool's threads: making, naming and joining them, and how many there are. The counts and the
/// roster are written under both of the pool's locks, and read under either.
class WorkerSet {
 public:
  using Roster = std::list<std::shared_ptr<Worker>>;

  WorkerSet(const ThreadFactory& factory, ErrorSink& errors) noexcept
      : factory_(factory), errors_(errors) {}

  /// Threads that may take a task. Only this one may also be read with no lock.
  int size() const noexcept { return size_.load(std::memory_order_relaxed); }
  int starting() const noexcept { return starting_; }
  /// Every thread that is not yet done with the pool.
  int outstanding() const noexcept { return starting_ + static_cast<int>(roster_.size()); }
  int largest() const noexcept { return largest_; }
  std::int64_t everStarted() const noexcept { return everStarted_; }
  const Roster& roster() const noexcept { return roster_; }
  /// What the workers that have gone recorded.
  const Recorder& departed() const noexcept { return departed_; }

  // A worker's life, in order. Those marked "unlocked" may run the program's code.

  /// Returns the new worker's number.
  std::int64_t reserve() noexcept;
  /// Unlocked: the first call fixes the workers' signal mask, as what the pool's maker blocked and
  /// what the caller blocks. A global pool is made before `main` can block anything.
  void settleSignalMask();
  /// Unlocked: makes a thread that waits to be admitted, then calls `main`. Throws.
  Roster spawn(PoolCore& pool, std::int64_t number, os::ThreadOrigin::Correction correction,
               std::function<void(Worker&)> main);
  void cancelReservation() noexcept { --starting_; }
  Worker& admit(Roster& spawned) noexcept;
  /// Unlocked, on the worker.
  void setUpThisThread(Worker& worker);
  void beginLeaving(Worker& worker) noexcept;
  /// Unlocked, on the worker.
  void tearDownThisThread();
  /// The worker becomes the last to leave. It must have joined the one before, so that at most one
  /// thread is ever unjoined.
  void finishLeaving(Worker& worker) noexcept;
  bool hasUnjoinedThread() const noexcept { return static_cast<bool>(lastToLeave_); }
  os::Thread takeLastToLeave() noexcept { return std::move(lastToLeave_); }

  /// A worker that has not been told to stop, now marked as told; null if there is none.
  std::shared_ptr<Worker> nextToStop() noexcept;

  /// Unlocked. `current` gives the prefix and the workers, and is called with renaming held off.
  void rename(
      const std::function<std::vector<std::shared_ptr<Worker>>(std::string& prefix)>& current);

 private:
  std::atomic<int> size_{0};
  int starting_ = 0;
  int largest_ = 0;
  std::int64_t lastNumber_ = 0;
  std::int64_t everStarted_ = 0;
  Roster roster_;
  os::Thread lastToLeave_;
  Recorder departed_;

  const ThreadFactory& factory_;
  ErrorSink& errors_;
  os::SignalMask signalMask_ = os::SignalMask::ofProgram();
  std::once_flag signalMaskIsSettled_;

  Mutex naming_;
  std::string namePrefix_ LIVEPOOL_GUARDED_BY(naming_);
};

}  // namespace livepool::detail
