#pragma once

#include <livepool/registry.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace livepool {

enum class Verdict {
  healthy,
  oversized,           ///< Far more core threads than the load uses.
  needsThreads,        ///< A backlog, and tasks mostly block.
  maximumUnreachable,  ///< The same, but a long queue holds the pool at its core size.
  cpuBound,            ///< A backlog that more threads will not help.
  downstreamSlow,      ///< Run time rose while arrivals did not.
  stuck,               ///< Tasks that do not end.
  hotKey,              ///< A backlog behind keys, while threads are not short.
};

inline constexpr std::array<std::string_view, 8> verdictNames{
    "healthy",  "oversized",      "needsThreads", "maximumUnreachable",
    "cpuBound", "downstreamSlow", "stuck",        "hotKey"};

constexpr std::string_view toString(Verdict verdict) {
  return verdictNames.at(static_cast<std::size_t>(verdict));
}

/// The figures behind a verdict. Rates and means are over the last `windowSeconds`.
struct Evidence {
  double windowSeconds = 0;
  /// Accepted and rejected.
  double arrivalsPerSecond = 0;
  double completionsPerSecond = 0;
  double rejectionsPerSecond = 0;
  double meanRunSeconds = 0;
  /// The mean run time before the trouble began; 0 if there is no such record yet.
  double baselineRunSeconds = 0;
  double meanWaitSeconds = 0;
  /// The mean number of threads inside a task.
  double busyThreads = 0;
  /// Shares of the time inside tasks. They add up to 1, or are all 0.
  double cpuShare = 0;
  double runqueueShare = 0;
  double blockedShare = 0;
  int poolSize = 0;
  int queueSize = 0;
  int usableCpus = 0;
  /// For `stuck`: the call sites, as "file:line".
  std::vector<std::string> stuckSites{};
  /// The part of `queueSize` that waits behind a key.
  int heldCount = 0;
  /// The part of `blockedShare` that may have been a wait for a CPU, since the kernel did not say.
  double unsplitShare = 0;
};

struct Diagnosis {
  Verdict verdict = Verdict::healthy;
  /// A plain sentence or two: the cause, and what will or will not help.
  std::string explanation{};
  Evidence evidence{};
  /// A change that the pool would accept now, if there is one that helps.
  std::optional<PoolConfig> suggestedPatch{};
};

struct DiagnosticianOptions {
  /// The time between samples. A verdict covers the last five intervals.
  Duration interval = std::chrono::seconds(1);
};

/// Says why a pool is slow. One thread samples every pool of the registry until it is destroyed.
class Diagnostician {
 public:
  explicit Diagnostician(const Registry& registry, DiagnosticianOptions options = {});
  ~Diagnostician();
  Diagnostician(const Diagnostician&) = delete;
  Diagnostician& operator=(const Diagnostician&) = delete;

  /// Answers at once, from the samples so far and one taken now.
  Diagnosis diagnose(ManagedPool& pool) const;

 private:
  class Track;
  class Sampler;
  std::unique_ptr<Sampler> sampler_;
};

}  // namespace livepool
