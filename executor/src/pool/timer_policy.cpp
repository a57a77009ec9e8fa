#include "pool/timer_policy.h"

#include "pool/next_tick.h"

namespace livepool::detail {

using std::chrono::steady_clock;

void TimerPolicy::addTo(const BothLocks& /*both*/, PoolMetrics& metrics) const noexcept {
  metrics.scheduledOnce = scheduledOnce_;
  metrics.scheduledRepetitively = scheduledRepetitively_;
  metrics.missedTicks = missedTicks_;
}

bool TimerPolicy::hasWorkBefore(const BothLocks& /*both*/, Deadline horizon) const noexcept {
  const auto isWork = [horizon](Timer& timer) {
    return !timer.isPeriodic() && timer.due < horizon;
  };
  return hasPassed(queue_.nextDue()) || (queue_.nextDue() < horizon && queue_.contains(isWork));
}

void TimerPolicy::runPeriodic(const TaskRunner& runner, Worker& worker, Run& run) const {
  std::exception_ptr error = runner.runAgain(worker, run);
  if (error && options_.stopOnError)
    return runner.deliver(run.callable, run.task, std::exchange(error, nullptr));
  run.callable.future()->clearFailure();  // a decorator's call leaves it there
  if (error) runner.errors().report(run.task, error);
}

std::optional<NotRun> TimerPolicy::repeat(BothLocks& /*both*/, RunState state, FutureHost& host,
                                          const Run& run) noexcept {
  if (options_.repeatAfterShutdown ? state > RunState::shutdown
                                   : state > RunState::running || isDraining_) {
    return NotRun::shutdown;
  }
  if (run.failed && options_.stopOnError) return NotRun::cancelled;
  const Timer& timer = TimerQueue::timerAt(run.place);
  const Tick tick =
      nextTick(timer.repeat, timer.period, timer.due, steady_clock::now(), options_.catchUp);
  if (!queue_.requeue(run.place, host, tick.due)) return NotRun::cancelled;
  missedTicks_ += tick.missed;
  return std::nullopt;
}

Place TimerPolicy::claimEndedByShutdown(BothLocks& /*both*/, RunState state) noexcept {
  if (!shutDownAt_ && state != RunState::running) shutDownAt_ = steady_clock::now();
  return queue_.claimMatching([this](Timer& timer) {
    if (timer.isPeriodic()) return !options_.repeatAfterShutdown;
    return shutDownAt_ && timer.due > *shutDownAt_ && !options_.runDelayedAfterShutdown &&
           !timer.record().isFollowUp();
  });
}

}  // namespace livepool::detail
