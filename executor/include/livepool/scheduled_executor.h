#pragma once

#include <livepool/pool.h>

#include <string>

namespace livepool {

namespace detail {
class TimerQueue;
}

/// The first three, when set, give the JDK's default behaviour in place of ours.
struct SchedulerOptions {
  /// A periodic task that throws ends, and its future holds the exception. By default the failure
  /// goes to `onError` and the task goes on.
  bool stopOnError = false;
  /// A fixed-rate task that fell behind runs once for each tick. By default it skips, and counts,
  /// the ticks that it missed.
  bool catchUp = false;
  /// One-shot timers that are not yet due survive `shutdown`, and delay termination.
  bool runDelayedAfterShutdown = false;
  /// Periodic tasks go on after `shutdown`, until they are cancelled.
  bool repeatAfterShutdown = false;
};

/// A pool of `corePoolSize` threads (one, on demand, for core 0) whose queue is its pending timers,
/// 1,048,576 at most by default. `execute` and `submit` are timers that are due at once.
///
/// It refuses `maximumPoolSize`, `growth` and `queueTimeout`, and every reject handler but `abort`,
/// `discard` and `block`. Timers run in the order in which they fall due, whatever their priority.
class ScheduledThreadPoolExecutor final : public detail::PoolService<ScheduledExecutorService> {
 public:
  explicit ScheduledThreadPoolExecutor(std::string name, const PoolConfig& config = {},
                                       PoolOptions options = {}, SchedulerOptions scheduler = {});
  ~ScheduledThreadPoolExecutor() override { close(); }

  Admission dispatch(Task&& task) override { return dispatchTimer(std::move(task), {}); }
  Admission dispatchTimer(Task&& task, const Timing& timing) override;

 private:
  explicit ScheduledThreadPoolExecutor(const detail::PoolRef<detail::TimerQueue>& made);

  detail::BasicPool<detail::TimerQueue>* pool_;
};

}  // namespace livepool
