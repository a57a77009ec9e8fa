#pragma once

#include <livepool/pool_options.h>

#include <memory>
#include <string>

#include "base/thread_origin.h"
#include "pool/admission_rules.h"
#include "pool/locks.h"
#include "pool/task_counts.h"
#include "pool/task_runner.h"
#include "queues/task_queue.h"

namespace livepool::detail {

class TimerPolicy;

/// The part of a config that a running pool reads.
struct Settings {
  /// A task that has been ready since before this has expired.
  os::Nanos expiredBefore(os::Nanos now) const noexcept {
    return now - std::chrono::nanoseconds(queueTimeout).count();
  }

  Limits limits{};
  Duration keepAlive{};
  bool coreTimesOut = false;
  Duration blockTimeout = off;
  Duration queueTimeout = off;
  Duration runTimeout = off;
  Duration drainTimeout = off;
};

/// What every part of a pool is given.
struct PoolContext {
  /// The pool's parts and threads use it only while they hold this.
  std::shared_ptr<void> keepAlive() const { return std::shared_ptr<void>(owner); }
  os::Nanos now() const noexcept { return runner.now(); }
  ErrorSink& errors() const noexcept { return runner.errors(); }

  const std::string& name;
  const PoolOptions& options;
  /// The pool, as futures and waits know it.
  WorkerPool& self;
  TaskQueue& queue;
  /// Null unless the queue is timed.
  TimerPolicy* const timers;
  const TaskRunner runner{name, options};
  const os::ThreadOrigin origin{};
  std::weak_ptr<void> owner{};
  UnderBothLocks<Settings> settings{};
  PoolLocks locks{};
};

}  // namespace livepool::detail
