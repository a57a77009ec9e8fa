#include <livepool/diagnosis.h>

#include <deque>
#include <map>

#include "base/fork.h"
#include "base/housekeeper.h"
#include "base/mutex.h"
#include "diagnosis/verdict.h"
#include "task/error_sink.h"

namespace livepool {
namespace {

using detail::WorkTotals;

constexpr std::size_t intervalsInWindow = 5;
/// The baseline follows a lasting change over about a hundred intervals.
constexpr double slowestLearning = 0.01;

}  // namespace

/// One pool's latest samples, and its baseline.
class Diagnostician::Track {
 public:
  /// Fills in what only the past can tell.
  void complete(detail::Observation& seen, const WorkTotals& totals) const {
    seen.baseline = baseline_;
    if (samples_.empty()) return;
    seen.window = totals.since(samples_.front().totals);
    seen.alwaysQueued =
        isQueued(seen) && samples_.size() > 1 && std::ranges::all_of(samples_, &Sample::queued);
    for (const Sample& sample : samples_) {
      seen.leadOfKeys += sample.voteForKeys;
      seen.mostHeld = std::max(seen.mostHeld, static_cast<int>(sample.totals.held));
    }
  }

  void add(const detail::Observation& seen, const WorkTotals& totals) {
    // A sample joins the baseline only as it leaves a window that stayed well, so the start of the
    // trouble does not.
    if (samples_.size() == intervalsInWindow) {
      if (!detail::hasBacklog(seen)) learn(samples_[1].totals.since(samples_[0].totals));
      samples_.pop_front();
    }
    samples_.push_back({totals, isQueued(seen), detail::voteForKeys(seen)});
  }

 private:
  struct Sample {
    WorkTotals totals;
    bool queued;
    int voteForKeys;
  };

  static bool isQueued(const detail::Observation& seen) {
    return seen.now.oldestQueuedAge.count() > 0;
  }

  void learn(const WorkTotals& interval) {
    if (interval.completions == 0) return;
    const double weight = std::max(slowestLearning, 1.0 / static_cast<double>(++lessons_));
    baseline_.runSeconds += weight * (interval.meanRunSeconds() - baseline_.runSeconds);
    baseline_.arrivalsPerSecond +=
        weight * (interval.perSecond(interval.arrivals) - baseline_.arrivalsPerSecond);
  }

  std::deque<Sample> samples_;
  detail::Baseline baseline_;
  std::int64_t lessons_ = 0;
};

class Diagnostician::Sampler {
 public:
  Sampler(const Registry& registry, Duration interval) : registry_(registry), interval_(interval) {
    if (interval < std::chrono::milliseconds(1) || interval > std::chrono::hours(1)) {
      throw std::invalid_argument("livepool: the interval between samples must be 1ms to 1h");
    }
    thread_.start("livepool-sample", [this] {
      detail::ErrorSink::fallback().guard({}, [&] { sampleAll(); });
      return detail::deadlineAfter(interval_);
    });
  }
  ~Sampler() { thread_.join(); }
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

  bool isInForkedChild() const { return forkGeneration_ != os::forkGeneration(); }

  detail::Observation observe(const ManagedPool& pool) const {
    detail::Observation seen = look(pool);
    const detail::MutexLock lock(mutex_);
    if (const auto track = tracks_.find(seen.now.config.incarnation); track != tracks_.end()) {
      track->second.complete(seen, WorkTotals::totalsOf(seen.now, os::steadyNanos()));
    }
    return seen;
  }

 private:
  detail::Observation look(const ManagedPool& pool) const {
    return {
        .kind = pool.kind(),
        .fullWindowSeconds = std::chrono::duration<double>(interval_).count() * intervalsInWindow,
        .now = pool.metrics()};
  }

  void sampleAll() {
    std::vector<std::uint64_t> present;
    for (const std::shared_ptr<ManagedPool>& pool : registry_.pools()) {
      detail::Observation seen = look(*pool);
      const WorkTotals totals = WorkTotals::totalsOf(seen.now, os::steadyNanos());
      present.push_back(seen.now.config.incarnation);
      const detail::MutexLock lock(mutex_);
      Track& track = tracks_[present.back()];
      track.complete(seen, totals);
      track.add(seen, totals);
    }
    std::ranges::sort(present);
    const detail::MutexLock lock(mutex_);
    std::erase_if(tracks_, [&](const auto& entry) {
      return !std::ranges::binary_search(present, entry.first);
    });
  }

  Registry registry_;
  Duration interval_;
  std::uint8_t forkGeneration_ = os::watchForks();
  mutable detail::Mutex mutex_;
  /// By incarnation, so that a pool rebuilt under its name starts afresh.
  std::map<std::uint64_t, Track> tracks_ LIVEPOOL_GUARDED_BY(mutex_);
  detail::Housekeeper thread_;
};

Diagnostician::Diagnostician(const Registry& registry, DiagnosticianOptions options)
    : sampler_(std::make_unique<Sampler>(registry, options.interval)) {}

Diagnostician::~Diagnostician() {
  // NOLINTNEXTLINE(bugprone-unused-return-value): a child has no thread to join
  if (sampler_->isInForkedChild()) sampler_.release();
}

Diagnosis Diagnostician::diagnose(ManagedPool& pool) const {
  detail::Observation seen = sampler_->observe(pool);
  seen.cpus = usableCpus();
  seen.running = pool.runningTasks();
  Diagnosis diagnosis = detail::judge(seen);
  if (!diagnosis.suggestedPatch) return diagnosis;

  const std::exception_ptr refusal = detail::exceptionFrom([&] {
    pool.changeConfig(
        {.set = *diagnosis.suggestedPatch, .source = ChangeSource::http, .dryRun = true});
  });
  if (refusal) {
    diagnosis.explanation +=
        " The pool would refuse that change: " + detail::messageOf(refusal) + ".";
    diagnosis.suggestedPatch.reset();
  }
  return diagnosis;
}

}  // namespace livepool
