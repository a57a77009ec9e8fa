#pragma once

#include <livepool/pool_stats.h>

#include "base/mutex.h"
#include "base/thread.h"

namespace livepool::detail {

/// Splits the time that workers spend inside tasks by asking the kernel about each thread. That
/// takes microseconds, so it happens when someone looks and when a thread exits, never per task.
class ThreadTimeMeter {
 public:
  /// One thread's readings at its last sample.
  struct Account {
    os::Nanos inTasks = 0;
    os::Nanos onCpu = 0;
    os::Nanos waitingForCpu = 0;
    bool isWaitKnown = false;
  };

  /// `inTasks` is all the time that the thread has spent inside tasks, unfinished ones included.
  void sample(Account& account, os::ThreadId thread, os::Nanos inTasks) noexcept;
  ThreadTime total() const noexcept;

 private:
  mutable Mutex mutex_;
  ThreadTime total_ LIVEPOOL_GUARDED_BY(mutex_);
};

}  // namespace livepool::detail
