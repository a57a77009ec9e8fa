#include "pool/thread_time_meter.h"

#include <algorithm>
#include <utility>

namespace livepool::detail {
namespace {

/// Takes from `unexplained` what a kernel counter has gained. The counters also run between tasks,
/// so the gain may be more than there is to explain.
double explain(os::Nanos& unexplained, os::Nanos& last, std::optional<os::Nanos> reading) {
  const os::Nanos gain = reading ? *reading - std::exchange(last, *reading) : 0;
  const os::Nanos share = std::clamp<os::Nanos>(gain, 0, unexplained);
  unexplained -= share;
  return static_cast<double>(share) / 1e9;
}

}  // namespace

void ThreadTimeMeter::sample(Account& account, os::ThreadId thread, os::Nanos inTasks) noexcept {
  const MutexLock lock(mutex_);
  if (inTasks <= account.inTasks) return;
  os::Nanos unexplained = inTasks - std::exchange(account.inTasks, inTasks);
  const std::optional<os::Nanos> onCpu = thread.timeOnCpu();
  // The kernel books a wait when it ends, so a thread that has not run spares the costly reading.
  if (onCpu != account.onCpu) {
    total_.cpuSeconds += explain(unexplained, account.onCpu, onCpu);
    const std::optional<os::Nanos> waiting = thread.timeWaitingForCpu();
    total_.runqueueSeconds += explain(unexplained, account.waitingForCpu, waiting);
    account.isWaitKnown = waiting.has_value();
  }
  const double rest = static_cast<double>(unexplained) / 1e9;
  total_.blockedSeconds += rest;
  if (!account.isWaitKnown) total_.unsplitSeconds += rest;
}

ThreadTime ThreadTimeMeter::total() const noexcept {
  const MutexLock lock(mutex_);
  return total_;
}

}  // namespace livepool::detail
