#pragma once

#include <livepool/hooks.h>

#include <list>
#include <memory>

#include "base/cpu.h"
#include "base/futex.h"
#include "base/thread_origin.h"
#include "future/waiter.h"
#include "pool/idle_workers.h"
#include "pool/recorder.h"
#include "pool/thread_time_meter.h"
#include "task/stop_requests.h"

namespace livepool::detail {

/// One run of a task on a worker. The worker lock guards `outer`, `startedAt`, `timedOut` and the
/// task's site and name; the rest is the worker's own.
struct Run {
  Callable callable;
  /// Empty for the task that a new thread was given, which was never queued.
  FutureCore::Place place;
  TaskInfo task;
  os::Nanos startedAt = 0;
  /// Its run time counts from here. Hooks and nested runs move this on, so it leaves them out.
  os::Nanos timedFrom = 0;
  /// When the worker was free again, which is also the start of its next task.
  os::Nanos endedAt = 0;
  bool failed = false;
  bool timedOut = false;
  /// It is a run of a periodic task.
  bool isPeriodic = false;
  /// Such a run has returned, and its task is still alive.
  bool mayRepeat = false;
  /// The run that waits for this one, on the same thread.
  Run* outer = nullptr;
};

/// A thread of a pool. The thread, the pool and any scrape in progress share it.
struct alignas(os::falseSharingRange) Worker {
  enum Launch : std::uint32_t { pending, go, abandoned };

  /// The worker that this thread is, of any pool.
  static inline constinit thread_local Worker* current = nullptr;

  Worker(const WorkerPool& owner, std::int64_t ordinal) noexcept : pool(owner), number(ordinal) {}

  const WorkerPool& pool;
  const std::int64_t number;

  // Set before the launch.
  os::Futex launch{pending};
  os::Thread thread;
  os::ThreadId id;
  os::ThreadOrigin::Correction correction;
  Task firstTask;

  // Guarded by the submit lock.
  IdleWorkers::Member idle;

  // Guarded by the worker lock.
  alignas(os::falseSharingRange) Run* running = nullptr;
  os::Nanos timeInEndedTasks = 0;
  /// The outermost run.
  Run run;

  Recorder recorder;

  // Guarded by both.
  std::list<std::shared_ptr<Worker>>::iterator inRoster;
  bool toldToStop = false;

  // These have locks of their own.
  StopRequests stop;
  ThreadTimeMeter::Account time;
};

}  // namespace livepool::detail
