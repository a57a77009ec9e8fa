#include <livepool/diagnosis.h>

#include "diagnosis/verdict.h"
#include "executor/fixtures.h"

namespace livepool::test {
namespace {

/// A registered pool under a steady stream of tasks, sampled ten times a second.
class Patient {
 public:
  Patient(const PoolConfig& config, Duration gap, std::function<void()> work,
          PoolOptions options = {})
      : work_(std::move(work)), pool("patient", config, quiet(std::move(options))) {
    registry_.add(pool);
    arrivals_ = std::jthread([this, gap](const std::stop_token& token) {
      for (auto next = std::chrono::steady_clock::now(); !token.stop_requested();
           std::this_thread::sleep_until(next += gap)) {
        static_cast<void>(pool.tryExecute(std::ref(work_)));
      }
    });
  }
  ~Patient() {
    arrivals_ = {};
    pool.shutdownNow();
  }

  /// The first diagnosis with that verdict that rests on a whole window, and passes `check`.
  Diagnosis await(
      Verdict verdict, const std::function<bool(const Evidence&)>& check = [](const Evidence&) {
        return true;
      }) const {
    Diagnosis latest;
    EXPECT_TRUE(eventually([&] {
      latest = doctor_.diagnose(*pool.managed());
      return latest.verdict == verdict && latest.evidence.windowSeconds > 0.4 &&
             check(latest.evidence);
    })) << "not "
        << toString(verdict) << ": " << latest.explanation;
    return latest;
  }

 private:
  std::function<void()> work_;

 public:
  ThreadPoolExecutor pool;

 private:
  Registry registry_;
  Diagnostician doctor_{registry_, {.interval = 100ms}};
  std::jthread arrivals_;
};

void waitOnDownstream() { std::this_thread::sleep_for(20ms); }

TEST(Diagnosis, NeedsThreadsAndItsPatchEndsTheBacklog) {
  Patient patient(sized(2, 50), 2ms, waitOnDownstream);
  const Diagnosis found = patient.await(Verdict::needsThreads);
  EXPECT_THAT(found.explanation, HasSubstr("blocked"));
  EXPECT_GT(found.evidence.blockedShare, 0.5);
  ASSERT_TRUE(found.suggestedPatch);
  patient.pool.reconfigure(*found.suggestedPatch);
  EXPECT_EQ(patient.await(Verdict::healthy).evidence.rejectionsPerSecond, 0);
}

TEST(Diagnosis, MaximumUnreachableAndItsPatchEndsTheBacklog) {
  Patient patient({.corePoolSize = 2, .maximumPoolSize = 32, .queueCapacity = 100'000}, 2ms,
                  waitOnDownstream);
  const Diagnosis found = patient.await(Verdict::maximumUnreachable);
  EXPECT_THAT(found.explanation, HasSubstr("2 of 32 threads"));
  ASSERT_TRUE(found.suggestedPatch);
  patient.pool.reconfigure(*found.suggestedPatch);
  EXPECT_FALSE(patient.await(Verdict::healthy).suggestedPatch);
}

TEST(Diagnosis, SuggestsNothingThatThePoolWouldRefuse) {
  const auto veto = [](const ResolvedConfig& config) {
    if (config.maximumPoolSize > 2)
      throw InvalidConfig("maximumPoolSize", "the database takes two");
  };
  const Patient patient(sized(2, 10), 2ms, waitOnDownstream, {.validate = veto});
  const Diagnosis found = patient.await(Verdict::needsThreads);
  EXPECT_FALSE(found.suggestedPatch);
  EXPECT_THAT(found.explanation, HasSubstr("the database takes two"));
}

TEST(Diagnosis, CpuBoundSuggestsNoMoreThreads) {
  const Patient patient(sized(2 * usableCpus(), 50), 1ms,
                        [cpus = usableCpus()] { burnCpu(2ms * cpus); });
  EXPECT_FALSE(patient.await(Verdict::cpuBound).suggestedPatch);
}

TEST(Diagnosis, DownstreamSlowSuggestsAQueueTimeoutAndNoThreads) {
  std::atomic<int> milliseconds = 5;
  const Patient patient(sized(6), 5ms,
                        [&] { std::this_thread::sleep_for(milliseconds.load() * 1ms); });
  patient.await(Verdict::healthy,
                [](const Evidence& facts) { return facts.baselineRunSeconds > 0; });
  milliseconds = 100;
  const Diagnosis found = patient.await(Verdict::downstreamSlow);
  ASSERT_TRUE(found.suggestedPatch && found.suggestedPatch->queueTimeout);
  EXPECT_EQ(*found.suggestedPatch, PoolConfig{.queueTimeout = found.suggestedPatch->queueTimeout});
}

TEST(Diagnosis, SlowerTasksAreNotBlamedOnTheDownstreamWhenArrivalsRoseToo) {
  // Four threads, whose tasks went from 10 ms to 100 ms, and a baseline of 100 arrivals a second.
  const auto verdictAt = [](double arrivalsPerSecond) {
    detail::Observation seen{.threadLimit = 1000,
                             .cpus = 8,
                             .fullWindowSeconds = 5,
                             .window = {.seconds = 5,
                                        .arrivals = 5 * arrivalsPerSecond,
                                        .completions = 200,
                                        .starts = 200,
                                        .rejections = 5 * arrivalsPerSecond - 200,
                                        .runSeconds = 20,
                                        .time = {.cpuSeconds = 0.2, .blockedSeconds = 19.8}},
                             .baseline = {.runSeconds = 0.01, .arrivalsPerSecond = 100}};
    seen.now.stats.poolSize = 4;
    seen.now.config.config.corePoolSize = seen.now.config.config.maximumPoolSize = 4;
    return toString(detail::judge(seen).verdict);
  };
  EXPECT_EQ(verdictAt(100), "downstreamSlow");
  EXPECT_EQ(verdictAt(125), "downstreamSlow");
  EXPECT_EQ(verdictAt(126), "needsThreads");
}

TEST(Diagnosis, StuckNamesTheCallSites) {
  const Gate gate;
  const Patient patient(sized(2), 5ms, gate.task());
  EXPECT_THAT(patient.await(Verdict::stuck).evidence.stuckSites,
              ElementsAre(HasSubstr("diagnosis_test.cpp:")));
  gate.open();
}

TEST(Diagnosis, OversizedSuggestsASmallerCore) {
  const Patient patient(sized(40), 10ms, waitOnDownstream);
  const Diagnosis found = patient.await(Verdict::oversized);
  ASSERT_TRUE(found.suggestedPatch);
  EXPECT_LT(found.suggestedPatch->corePoolSize, 14);
}

TEST(AdaptiveGrowth, FindsThreadsForBlockingWorkAndLeavesTheConfigAlone) {
  const Patient patient(
      {.corePoolSize = 1, .maximumPoolSize = 64, .queueCapacity = 50, .growth = Growth::adaptive},
      4ms, waitOnDownstream);
  EXPECT_GE(patient.await(Verdict::healthy).evidence.poolSize, 5);
  EXPECT_EQ(patient.pool.managed()->configStatus().revision, 1U);
  const std::vector<GrowthDecision> decisions = patient.pool.managed()->growthDecisions();
  ASSERT_FALSE(decisions.empty());
  EXPECT_EQ(decisions.back().fromThreads, 1);
  EXPECT_FALSE(decisions.back().reason.empty());
}

}  // namespace
}  // namespace livepool::test
