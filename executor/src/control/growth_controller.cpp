#include "control/growth_controller.h"

#include <cmath>
#include <utility>

namespace livepool::detail {
namespace {

/// A step of half the size must bring 8% to stay, and a cut of a third may cost 5%. The gap between
/// them keeps the size from swinging.
constexpr double gainPerGrowth = 0.16;
constexpr double lossTolerated = 0.05;
/// Threads that only take CPUs from other work raise throughput too, but not in proportion.
constexpr double gainPerDoubtfulGrowth = 0.75;
/// Throughput is trusted after this many completions, and three for each thread, or after this
/// long.
constexpr double fewestCompletions = 20;
constexpr double longestWindowSeconds = 5;
constexpr int longestHold = 16;
/// Throughput that moves this much by itself means another kind of load, so trials resume at once.
constexpr double changeOfLoad = 0.3;
/// Without a backlog: room above the threads in use, and ticks to wait before shrinking.
constexpr double headroom = 1.5;
constexpr int calmTicksBeforeShrinking = 10;

int usefulSize(const GrowthSample& sample, const WorkTotals& activity) {
  const double filling = std::ceil(activity.threadsToFill(sample.cpus)) + 1;
  return std::max(sample.least, static_cast<int>(std::min<double>(filling, sample.most)));
}

/// Whether `size` is more than work that only computes can use, and this work may be such.
bool isDoubtful(int size, const GrowthSample& sample, const WorkTotals& activity) {
  return size > sample.cpus + 1 && activity.mayLackCpus(sample.cpus);
}

}  // namespace

GrowthStep GrowthController::step(const GrowthSample& sample) {
  const std::optional<WorkTotals> last = std::exchange(lastTick_, sample.totals);
  if (!last) {
    windowStart_ = sample.totals;
    return {sample.size};
  }
  const WorkTotals tick = sample.totals.since(*last);
  const WorkTotals window = sample.totals.since(windowStart_);
  if (trial_ && trial_->toSize != sample.size) trial_.reset();  // the config moved it

  GrowthStep next{sample.size};
  const bool backlog = lacksThreads(sample, tick);
  hadWaiting_ = sample.waiting > 0;
  if (!backlog) {
    next = withoutBacklog(sample, tick);
  } else if (window.completions == 0) {
    trial_.reset();
    if (sample.size < usefulSize(sample, tick) && !isDoubtful(sample.size + 1, sample, tick))
      next = {sample.size + 1, "no task finished while others waited"};
  } else if (window.completions >= std::max(fewestCompletions, 3.0 * sample.size) ||
             window.seconds >= longestWindowSeconds) {
    next = withBacklog(sample, window);
  } else {
    return next;
  }
  if (backlog) calmTicks_ = 0;
  windowStart_ = sample.totals;
  next.tasksPerSecond = window.perSecond(window.completions);
  return next;
}

bool GrowthController::lacksThreads(const GrowthSample& sample, const WorkTotals& tick) const {
  const bool isBusy = tick.busyThreads() > 0.75 * sample.size;
  const double heldBefore = sample.totals.held - tick.held;
  if (sample.totals.held == 0 && heldBefore == 0)
    return tick.turnedWorkAway() || (isBusy && sample.waiting > 0);
  // Beside held tasks, a refusal may be a `KeyedExecutor`'s, and a ready task that is seen only
  // once may be taking over its key.
  return tick.shed > 0 || (isBusy && sample.isQueueFull && tick.rejections > 0) ||
         (isBusy && sample.waiting > 0 && hadWaiting_);
}

GrowthStep GrowthController::withoutBacklog(const GrowthSample& sample, const WorkTotals& tick) {
  trial_.reset();
  growNext_ = true;
  windowsToHold_ = lastHold_ = 0;
  const int demand =
      std::max(sample.least, static_cast<int>(std::ceil(tick.busyThreads() * headroom)) + 1);
  calmTicks_ = demand < sample.size ? calmTicks_ + 1 : 0;
  if (calmTicks_ < calmTicksBeforeShrinking) return {sample.size};
  return {std::max(demand, sample.size - std::max(1, sample.size / 8)), "threads are idle"};
}

GrowthStep GrowthController::withBacklog(const GrowthSample& sample, const WorkTotals& window) {
  if (const int useful = usefulSize(sample, window); sample.size > useful + useful / 2) {
    trial_.reset();
    return {std::max(useful, sample.size / 2), "threads are waiting for a CPU"};
  }
  if (trial_) return judge(sample, window, *std::exchange(trial_, std::nullopt));

  const double throughput = window.perSecond(window.completions);
  if (lastHold_ > 0 &&
      std::abs(throughput - settledThroughput_) > changeOfLoad * settledThroughput_) {
    growNext_ = throughput > settledThroughput_;
    windowsToHold_ = lastHold_ = 0;
  }
  if (windowsToHold_ > 0) {
    --windowsToHold_;
    return {sample.size};
  }
  return growNext_ ? tryLarger(sample, window) : trySmaller(sample, window, throughput);
}

GrowthStep GrowthController::judge(const GrowthSample& sample, const WorkTotals& window,
                                   Trial trial) {
  const double gain = window.perSecond(window.completions) / trial.baseThroughput - 1;
  const double growth = static_cast<double>(trial.toSize) / trial.fromSize - 1;
  const double gainNeeded =
      isDoubtful(trial.toSize, sample, window) ? gainPerDoubtfulGrowth : gainPerGrowth;
  if (growth > 0 ? gain >= gainNeeded * growth : gain >= -lossTolerated) {
    lastHold_ = 0;
    // A descent keeps its first base, so that small losses cannot add up.
    return growth > 0 ? tryLarger(sample, window)
                      : trySmaller(sample, window, trial.baseThroughput * std::max(1.0, 1 + gain));
  }
  backOff(trial.baseThroughput);
  return {
      std::clamp(trial.fromSize, sample.least, sample.most),
      growth > 0 ? "more threads did not raise throughput" : "fewer threads lowered throughput"};
}

GrowthStep GrowthController::tryLarger(const GrowthSample& sample, const WorkTotals& window) {
  const double throughput = window.perSecond(window.completions);
  const int size = std::min(sample.size + std::max(1, sample.size / 2), usefulSize(sample, window));
  if (size <= sample.size) {
    backOff(throughput);
    return {sample.size};
  }
  trial_ = Trial{sample.size, size, throughput};
  return {size, "tasks are waiting and CPUs are free"};
}

GrowthStep GrowthController::trySmaller(const GrowthSample& sample, const WorkTotals& window,
                                        double baseThroughput) {
  // Fewer threads than the CPUs in use are sure to do less, so that is not worth a trial.
  const int cpusInUse =
      static_cast<int>(std::ceil(window.perSecond(window.time.cpuSeconds) * (1 - lossTolerated)));
  const int size = std::max({sample.least, cpusInUse, sample.size - std::max(1, sample.size / 3)});
  if (size >= sample.size) {
    backOff(baseThroughput);
    return {sample.size};
  }
  trial_ = Trial{sample.size, size, baseThroughput};
  return {size, "trying whether fewer threads do as well"};
}

void GrowthController::backOff(double settledThroughput) {
  growNext_ = !growNext_;
  settledThroughput_ = settledThroughput;
  windowsToHold_ = lastHold_ = std::clamp(2 * lastHold_, 1, longestHold);
}

}  // namespace livepool::detail
