#include "diagnosis/verdict.h"

#include <cmath>
#include <format>

namespace livepool::detail {
namespace {

/// A task is stuck when it is older than a window, and than this many usual tasks.
constexpr double stuckFactor = 10;
/// The downstream is to blame when run time doubled and arrivals rose by at most a quarter.
constexpr double slowdownFactor = 2;
constexpr double sameLoadFactor = 1.25;
/// Suggested sizes leave this much room above the measured demand.
constexpr double sizeMargin = 1.5;
/// Tasks that wait for a CPU for this share of their time are short of CPUs.
constexpr double starvedShare = 0.3;
constexpr int smallestOversized = 8;
/// A wait of a few tasks is what a key is for. It is a backlog once the mean wait, or the oldest
/// task's, is this many runs long.
constexpr double meanRunsBehindKey = 10;
constexpr double mostRunsBehindKey = 2;

double secondsOf(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}

std::string figure(double value) { return std::format("{:.{}f}", value, value < 9.95 ? 1 : 0); }

std::string timeText(double seconds) {
  if (seconds >= 1) return figure(seconds) + " s";
  return seconds >= 1e-3 ? figure(seconds * 1e3) + " ms" : figure(seconds * 1e6) + " µs";
}

std::string percent(double share) { return std::to_string(std::lround(share * 100)) + "%"; }

std::string counted(std::int64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

Evidence evidenceOf(const Observation& seen) {
  const WorkTotals& window = seen.window;
  const auto share = [&](double seconds) {
    return WorkTotals::ratio(seconds, window.secondsInTasks());
  };
  return {.windowSeconds = window.seconds,
          .arrivalsPerSecond = window.perSecond(window.arrivals),
          .completionsPerSecond = window.perSecond(window.completions),
          .rejectionsPerSecond = window.perSecond(window.rejections),
          .meanRunSeconds = window.meanRunSeconds(),
          .baselineRunSeconds = seen.baseline.runSeconds,
          .meanWaitSeconds = WorkTotals::ratio(window.waitSeconds, window.starts),
          .busyThreads = window.busyThreads(),
          .cpuShare = share(window.time.cpuSeconds),
          .runqueueShare = share(window.time.runqueueSeconds),
          .blockedShare = share(window.time.blockedSeconds),
          .poolSize = seen.now.stats.poolSize,
          .queueSize = seen.now.stats.queueSize,
          .usableCpus = seen.cpus,
          .heldCount = seen.now.stats.heldCount,
          .unsplitShare = share(window.time.unsplitSeconds)};
}

bool refusesWork(const Observation& seen) {
  return seen.window.turnedWorkAway() || seen.now.blockedSubmitters > 0;
}

bool hasOldTask(const Observation& seen) {
  return secondsOf(seen.now.oldestQueuedAge) > seen.fullWindowSeconds / 5;
}

/// One moment can mislead, since a key's next task is briefly ready while the last still runs.
bool waitsForKeys(const Observation& seen) { return seen.leadOfKeys + voteForKeys(seen) > 0; }

/// For a pool with a backlog. A few held tasks do not explain the refusals of a burst that has
/// passed.
bool hasHotKey(const Observation& seen) {
  const PoolStats& stats = seen.now.stats;
  return waitsForKeys(seen) &&
         (std::max(seen.mostHeld, stats.heldCount) > stats.poolSize || seen.alwaysQueued ||
          hasOldTask(seen) || seen.now.blockedSubmitters > 0);
}

/// The rules, in the order in which they are tried. Each fills in the diagnosis if it applies.
class Judge {
 public:
  explicit Judge(const Observation& seen)
      : seen_(seen),
        config_(seen.now.config.config),
        facts_(evidenceOf(seen)),
        backlog_(hasBacklog(seen)),
        hotKey_(backlog_ && hasHotKey(seen)) {}

  Diagnosis diagnosis() {
    if (auto found = stuck()) return *found;
    if (!backlog_) return oversized().value_or(healthy());
    if (hotKey_) return hotKey();
    Diagnosis found = byTimeInTasks();
    if (!seen_.window.isSplitKnown()) {
      found.explanation +=
          " This kernel has no schedstat, so it is unknown whether a task that is off the CPU is "
          "blocked or waiting for one.";
    }
    return found;
  }

 private:
  Diagnosis byTimeInTasks() const {
    if (auto found = downstreamSlow()) return *found;
    if (auto found = cpuBound()) return *found;
    if (auto found = perhapsCpuBound()) return *found;
    return maximumUnreachable().value_or(needsThreads());
  }

  Diagnosis verdict(Verdict kind, std::string explanation,
                    std::optional<PoolConfig> patch = {}) const {
    return {kind, std::move(explanation), facts_, std::move(patch)};
  }
  bool isScheduled() const { return seen_.kind == PoolKind::scheduled; }

  std::optional<Diagnosis> stuck() const {
    const Histogram& runs = seen_.now.runTime;
    const double usual = WorkTotals::ratio(runs.sumSeconds, static_cast<double>(runs.count()));
    const double limit = std::max(seen_.fullWindowSeconds, stuckFactor * usual);
    std::vector<std::string> sites;
    int count = 0;
    for (const RunningTask& task : seen_.running) {
      if (secondsOf(task.age) < limit) continue;
      ++count;
      if (!std::ranges::contains(sites, toString(task.site))) sites.push_back(toString(task.site));
    }
    // Under a backlog, a few stuck threads among many are not the cause. One is enough to block a
    // key.
    if (count == 0 || (backlog_ && !hotKey_ && 2 * count < facts_.poolSize)) return std::nullopt;
    Diagnosis found =
        verdict(Verdict::stuck,
                counted(count, "task") + " on " + counted(facts_.poolSize, "thread") +
                    (count == 1 ? " has" : " have") + " not finished, the oldest after " +
                    timeText(secondsOf(seen_.running.front().age)) + ", from " + sites.front() +
                    ". Find what holds it up: no setting ends a task that ignores its stop token.");
    found.evidence.stuckSites = std::move(sites);
    return found;
  }

  Diagnosis hotKey() const {
    const int held = facts_.heldCount;
    const std::string waiting =
        held == 0
            ? "Up to " + counted(seen_.mostHeld, "task") + " waited behind keys, for " +
                  timeText(facts_.meanWaitSeconds) + " on average"
            : counted(held, "task") + (held == 1 ? " waits behind a key" : " wait behind keys") +
                  ", the oldest for " + timeText(secondsOf(seen_.now.oldestQueuedAge));
    return verdict(Verdict::hotKey,
                   waiting +
                       ". A key runs one task at a time, so more threads will not help; split the "
                       "key, shorten its tasks, or send it less.");
  }

  std::optional<Diagnosis> downstreamSlow() const {
    const Baseline& before = seen_.baseline;
    if (before.runSeconds <= 0 || facts_.meanRunSeconds < slowdownFactor * before.runSeconds ||
        facts_.arrivalsPerSecond > sameLoadFactor * before.arrivalsPerSecond ||
        facts_.blockedShare < 0.5 || seen_.window.mayLackCpus(seen_.cpus)) {
      return std::nullopt;
    }
    const Duration timeout =
        std::chrono::milliseconds(std::llround(std::max(100.0, 4e3 * facts_.meanRunSeconds)));
    const bool helps = !isScheduled() && timeout < config_.queueTimeout;
    return verdict(Verdict::downstreamSlow,
                   "Tasks take " + timeText(facts_.meanRunSeconds) + ", up from " +
                       timeText(before.runSeconds) +
                       ", and no more are arriving: what they wait for has slowed. More threads "
                       "would add to its load" +
                       (helps ? "; a queueTimeout sheds the work that has waited too long." : "."),
                   helps ? std::optional(PoolConfig{.queueTimeout = timeout}) : std::nullopt);
  }

  std::optional<Diagnosis> cpuBound() const {
    const bool cpusFull = facts_.poolSize >= 0.8 * seen_.window.threadsToFill(seen_.cpus);
    if (!cpusFull && (facts_.runqueueShare < starvedShare || facts_.blockedShare > 0.5))
      return std::nullopt;
    const std::string waiting = seen_.window.isSplitKnown()
                                    ? " and " + percent(facts_.runqueueShare) + " waiting for one"
                                    : "";
    return verdict(Verdict::cpuBound, "Work is waiting, and " + counted(facts_.poolSize, "thread") +
                                          " already fill " + counted(seen_.cpus, "usable CPU") +
                                          ": tasks spend " + percent(facts_.cpuShare) +
                                          " of their time on a CPU" + waiting +
                                          ". More threads will not help; add CPUs "
                                          "or instances, or send less work.");
  }

  std::optional<Diagnosis> perhapsCpuBound() const {
    if (!seen_.window.mayLackCpus(seen_.cpus) || facts_.unsplitShare < starvedShare)
      return std::nullopt;
    return verdict(Verdict::cpuBound,
                   "Work is waiting, and the pool uses " +
                       figure(facts_.cpuShare * facts_.busyThreads) + " of " +
                       counted(seen_.cpus, "usable CPU") +
                       ". If other work takes the rest, more threads will not help, so look at "
                       "the machine's load first.");
  }

  /// By Little's law, with enough over to clear the queue in one window. When submitters are held
  /// back, arrivals understate the demand, so it is at least a doubling. Held tasks need no thread
  /// yet.
  int threadsNeeded() const {
    const double runSeconds = seen_.window.completions > 0 ? facts_.meanRunSeconds
                                                           : secondsOf(seen_.now.longestRunningAge);
    const double arrivals = seen_.window.arrivals - std::max(0.0, seen_.window.held);
    const double demand = runSeconds * (sizeMargin * seen_.window.perSecond(arrivals) +
                                        readyTasks(seen_.now.stats) / seen_.fullWindowSeconds);
    const double useful =
        std::min<double>(seen_.window.threadsToFill(seen_.cpus), seen_.now.threadLimit);
    return static_cast<int>(std::ceil(std::min(std::max(demand, 2.0 * facts_.poolSize), useful)));
  }

  std::string whyThreadsHelp() const {
    if (facts_.blockedShare < 0.5) return "CPUs are free";
    return std::string("tasks are ") + (seen_.window.isSplitKnown() ? "blocked" : "off the CPU") +
           " for " + percent(facts_.blockedShare) + " of their time";
  }

  std::optional<Diagnosis> maximumUnreachable() const {
    if (isScheduled() || config_.growth != Growth::queueFirst ||
        facts_.poolSize >= config_.maximumPoolSize || isQueueFull(seen_.now)) {
      return std::nullopt;
    }
    PoolConfig patch{.growth = Growth::threadsFirst};
    if (threadsNeeded() > config_.maximumPoolSize) patch.maximumPoolSize = threadsNeeded();
    return verdict(Verdict::maximumUnreachable,
                   "Work is waiting and " + whyThreadsHelp() + ", but the pool stays at " +
                       std::to_string(facts_.poolSize) + " of " +
                       counted(config_.maximumPoolSize, "thread") +
                       ", because it grows only when its queue is full. With threadsFirst it grows "
                       "before it queues.",
                   patch);
  }

  Diagnosis needsThreads() const {
    const int needed = threadsNeeded();
    PoolConfig patch;
    if (config_.growth == Growth::queueFirst && needed > config_.corePoolSize)
      patch.corePoolSize = needed;
    if (!isScheduled() && needed > config_.maximumPoolSize) patch.maximumPoolSize = needed;
    return verdict(Verdict::needsThreads,
                   "Work is waiting for " + counted(facts_.poolSize, "thread") + " and " +
                       whyThreadsHelp() + ". About " + counted(needed, "thread") +
                       " would keep up, if what the tasks wait for can take more calls at once.",
                   patch == PoolConfig{} ? std::nullopt : std::optional(patch));
  }

  std::optional<Diagnosis> oversized() const {
    const double inUse = std::max<double>(facts_.busyThreads, seen_.now.activeThreads);
    const int enough = static_cast<int>(std::ceil(2 * inUse)) + 1;
    const int kept = std::min(facts_.poolSize, config_.corePoolSize);
    if (seen_.window.seconds < 0.8 * seen_.fullWindowSeconds ||
        kept < std::max(smallestOversized, 3 * enough))
      return std::nullopt;
    PoolConfig patch{.corePoolSize = enough};
    // So that a smaller core does not leave the next burst to the queue.
    if (!isScheduled() && config_.growth == Growth::queueFirst) patch.growth = Growth::threadsFirst;
    return verdict(Verdict::oversized,
                   "The pool keeps " + counted(kept, "core thread") + " and uses " +
                       figure(facts_.busyThreads) +
                       " on average. Idle threads cost only memory, so this is not urgent.",
                   patch);
  }

  Diagnosis healthy() const {
    if (seen_.window.arrivals + seen_.window.completions == 0 && seen_.running.empty()) {
      return verdict(Verdict::healthy, "The pool is idle.");
    }
    return verdict(Verdict::healthy, "The pool keeps up: " + figure(facts_.completionsPerSecond) +
                                         " tasks a second, each after a wait of " +
                                         timeText(facts_.meanWaitSeconds) + ", on " +
                                         figure(facts_.busyThreads) + " of " +
                                         counted(facts_.poolSize, "thread") + ".");
  }

  const Observation& seen_;
  const ResolvedConfig& config_;
  Evidence facts_;
  bool backlog_;
  bool hotKey_;
};

}  // namespace

int voteForKeys(const Observation& seen) {
  const PoolStats& stats = seen.now.stats;
  const int idle = std::max(0, stats.poolSize - seen.now.activeThreads);
  // A hand-off pool has no ready tasks to show that it lacks threads, only refusals.
  const bool isSaturated = idle == 0 && stats.poolSize >= seen.now.config.config.maximumPoolSize &&
                           isQueueFull(seen.now) && refusesWork(seen);
  if (readyTasks(stats) > idle || isSaturated) return -1;
  return stats.heldCount > 0 && stats.heldCount >= readyTasks(stats) ? 1 : 0;
}

bool hasBacklog(const Observation& seen) {
  const WorkTotals& window = seen.window;
  if (seen.now.stats.state != RunState::running && seen.now.stats.queueSize == 0) return false;
  if (refusesWork(seen)) return true;
  const double run = window.meanRunSeconds();
  const double wait = WorkTotals::ratio(window.waitSeconds, window.starts);
  if (!waitsForKeys(seen)) return (seen.alwaysQueued && wait > run) || hasOldTask(seen);
  return (seen.alwaysQueued && wait > meanRunsBehindKey * run) ||
         (hasOldTask(seen) && secondsOf(seen.now.oldestQueuedAge) > mostRunsBehindKey * run);
}

Diagnosis judge(const Observation& seen) { return Judge(seen).diagnosis(); }

}  // namespace livepool::detail
