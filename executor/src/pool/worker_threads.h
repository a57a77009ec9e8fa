#pragma once

#include <functional>
#include <mutex>
#include <string>

#include "base/mutex.h"
#include "pool/dropper.h"
#include "pool/thread_time_meter.h"

namespace livepool::detail {

/// Makes, sets up, names and ends the threads of a pool's workers.
class WorkerThreads {
 public:
  /// Runs tasks on the calling worker until it has left.
  using Loop = std::function<void(Worker&)>;
  using MakeTask = std::function<Task()>;

  WorkerThreads(PoolContext& pool, TaskCounts& counts, UpkeepThread& upkeep, Lifecycle& lifecycle,
                AdmissionControl& admission, Workers& workers, Dropper& dropper, Loop loop) noexcept
      : pool_(pool),
        counts_(counts),
        upkeep_(upkeep),
        lifecycle_(lifecycle),
        admission_(admission),
        workers_(workers),
        dropper_(dropper),
        loop_(std::move(loop)) {}

  // These three let go of the locks.

  /// Starts a worker. `firstTask`, if given, is called once the thread exists, and its result is
  /// accepted and bypasses the queue. Returns the failure if no thread could be made.
  std::exception_ptr start(BothLocks& both, const MakeTask& firstTask = {});
  /// The same, and a failure also goes to `onError`.
  std::exception_ptr startOrReport(BothLocks& both, const TaskInfo& task = {},
                                   const MakeTask& firstTask = {});
  /// Starts those that the tasks already queued call for.
  void startForBacklog(BothLocks& both,
                       bool needsThread(const Limits&, const Load&) = backlogNeedsThread);

  /// With no lock: starts an idle worker if there are fewer than the core size. Throws if it
  /// cannot.
  bool prestart();

  /// Whether the caller is code of the program's that `start` has called.
  bool isStartingHere() const noexcept;
  /// Whether the caller is a worker that has left, and is now destroying its thread-local objects.
  bool hasRetiredHere() const noexcept;

  /// With no lock. `prefix` is called with other renaming held off, so the latest prefix wins.
  void rename(const std::function<std::string()>& prefix);
  ThreadTimeMeter& timeMeter() noexcept { return timeMeter_; }

 private:
  Workers::Roster spawn(std::int64_t number);
  void launch(BothLocks& both, Workers::Roster& spawned, os::Nanos submittedAt) noexcept;

  // On the worker's own thread.
  void main(Worker& worker);
  void setUp(Worker& worker);
  void runFirstTask(Worker& worker);
  void callOnExit();
  void replace(Worker& exiting) noexcept;
  void retire(Worker& worker) noexcept;

  PoolContext& pool_;
  TaskCounts& counts_;
  UpkeepThread& upkeep_;
  Lifecycle& lifecycle_;
  AdmissionControl& admission_;
  Workers& workers_;
  Dropper& dropper_;
  const Loop loop_;

  /// What the pool's maker blocked, and then what the first starter of a worker blocks, since a
  /// global pool is made before `main` can block anything.
  os::SignalMask signalMask_ = os::SignalMask::ofProgram();
  std::once_flag isSignalMaskFixed_;
  Mutex naming_;
  std::string namePrefix_ LIVEPOOL_GUARDED_BY(naming_);
  ThreadTimeMeter timeMeter_;
};

}  // namespace livepool::detail
