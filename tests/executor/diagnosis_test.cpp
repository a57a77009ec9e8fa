#include <livepool/diagnosis.h>
#include <livepool/keyed_executor.h>

#include "diagnosis/verdict.h"
#include "executor/fixtures.h"
#include "executor/french_numbers.h"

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
    detail::Observation seen{.cpus = 8,
                             .fullWindowSeconds = 5,
                             .window = {.seconds = 5,
                                        .arrivals = 5 * arrivalsPerSecond,
                                        .completions = 200,
                                        .starts = 200,
                                        .rejections = 5 * arrivalsPerSecond - 200,
                                        .runSeconds = 20,
                                        .time = {.cpuSeconds = 0.2, .blockedSeconds = 19.8}},
                             .baseline = {.runSeconds = 0.01, .arrivalsPerSecond = 100}};
    seen.now.threadLimit = 1000;
    seen.now.stats.poolSize = 4;
    seen.now.config.config.corePoolSize = seen.now.config.config.maximumPoolSize = 4;
    return toString(detail::judge(seen).verdict);
  };
  EXPECT_EQ(verdictAt(100), "downstreamSlow");
  EXPECT_EQ(verdictAt(125), "downstreamSlow");
  EXPECT_EQ(verdictAt(126), "needsThreads");
}

/// Five seconds of 10 ms tasks that block, on four threads of which `busy` never rest.
detail::Observation keyedPool(int busy, int ready, int held, Duration oldest) {
  const double done = 500.0 * busy;
  detail::Observation seen{
      .cpus = 8,
      .fullWindowSeconds = 5,
      .window = {.seconds = 5,
                 .arrivals = done,
                 .completions = done,
                 .starts = done,
                 .runSeconds = 5.0 * busy,
                 .time = {.cpuSeconds = 0.05 * busy, .blockedSeconds = 4.95 * busy}}};
  seen.now.threadLimit = 1000;
  seen.now.stats = {
      .poolSize = 4, .activeCount = busy, .queueSize = ready + held, .heldCount = held};
  seen.now.activeThreads = busy;
  seen.now.oldestQueuedAge = oldest;
  seen.now.config.config.corePoolSize = seen.now.config.config.maximumPoolSize = 4;
  return seen;
}

std::string_view verdictOf(const detail::Observation& seen) {
  return toString(detail::judge(seen).verdict);
}

TEST(Diagnosis, HotKeySaysWhatWaitsAndSuggestsNoPatch) {
  const Diagnosis found = detail::judge(keyedPool(1, 0, 900, 9s));
  EXPECT_EQ(toString(found.verdict), "hotKey");
  EXPECT_THAT(found.explanation,
              AllOf(HasSubstr("900 tasks wait behind keys, the oldest for 9.0 s"),
                    HasSubstr("more threads will not help"), HasSubstr("split the key")));
  EXPECT_EQ(found.evidence.heldCount, 900);
  EXPECT_FALSE(found.suggestedPatch);
}

TEST(Diagnosis, WritesItsFiguresAlikeInAnyLocale) {
  const FrenchNumbers locale;
  EXPECT_THAT(detail::judge(keyedPool(1, 0, 9000, 2500ms)).explanation,
              HasSubstr("9000 tasks wait behind keys, the oldest for 2.5 s"));
}

/// A backlog on four threads that use `cpusInUse` of two CPUs, on a kernel with no schedstat.
detail::Observation unsplitPool(double cpusInUse) {
  detail::Observation seen = keyedPool(4, 2000, 0, 2s);
  seen.cpus = 2;
  const double offCpu = 5 * (4 - cpusInUse);
  seen.window.time = {
      .cpuSeconds = 5 * cpusInUse, .blockedSeconds = offCpu, .unsplitSeconds = offCpu};
  return seen;
}

TEST(Diagnosis, WithoutSchedstatWorkThatMayLackCpusIsNotToldToAddThreads) {
  for (const double cpusInUse : {2.0, 1.0, 0.5}) {
    detail::Observation seen = unsplitPool(cpusInUse);
    for (const double baselineRunSeconds : {0.0, 0.001}) {
      seen.baseline = {.runSeconds = baselineRunSeconds, .arrivalsPerSecond = 400};
      const Diagnosis found = detail::judge(seen);
      EXPECT_EQ(toString(found.verdict), "cpuBound") << found.explanation;
      EXPECT_FALSE(found.suggestedPatch);
      EXPECT_THAT(found.explanation, AllOf(HasSubstr("unknown"), Not(HasSubstr("% waiting"))));
      EXPECT_DOUBLE_EQ(found.evidence.unsplitShare, 1 - cpusInUse / 4);
    }
  }
}

TEST(Diagnosis, WithoutSchedstatWorkThatHardlyComputesStillNeedsThreads) {
  const Diagnosis found = detail::judge(unsplitPool(0.04));
  EXPECT_EQ(toString(found.verdict), "needsThreads");
  EXPECT_TRUE(found.suggestedPatch);
  EXPECT_THAT(found.explanation, AllOf(HasSubstr("off the CPU for 99%"), HasSubstr("unknown")));
}

TEST(Diagnosis, AFewReadingsThatFailLeaveTheSplitKnown) {
  detail::Observation seen = unsplitPool(1);
  seen.window.time.unsplitSeconds /= 10;
  EXPECT_EQ(verdictOf(seen), "needsThreads");
  EXPECT_THAT(detail::judge(seen).explanation, Not(HasSubstr("unknown")));
}

TEST(Diagnosis, HotKeyCoversRefusalsBlockedSubmittersAndTasksThatUseTheCpu) {
  detail::Observation seen = keyedPool(1, 0, 20, 200ms);
  seen.window.rejections = 1000;
  EXPECT_EQ(verdictOf(seen), "hotKey");
  seen.window.time = {.cpuSeconds = 5};
  seen.cpus = 2;
  EXPECT_EQ(verdictOf(seen), "hotKey");
  seen.window.rejections = 0;
  seen.now.blockedSubmitters = 1;
  EXPECT_EQ(verdictOf(seen), "hotKey");
}

TEST(Diagnosis, AHotKeyOnEveryThreadNeedsNoMoreOfThem) {
  EXPECT_EQ(verdictOf(keyedPool(4, 0, 900, 2s)), "hotKey");
  detail::Observation asAKeyPassesOn = keyedPool(4, 1, 900, 2s);
  asAKeyPassesOn.leadOfKeys = 5;
  EXPECT_EQ(verdictOf(asAKeyPassesOn), "hotKey");
}

TEST(Diagnosis, RecentRefusalsAreBlamedOnKeysOnlyIfManyTasksWereHeld) {
  detail::Observation seen = keyedPool(1, 0, 0, 0s);
  seen.window.rejections = 100;
  seen.leadOfKeys = 2;
  seen.mostHeld = 900;
  EXPECT_THAT(detail::judge(seen).explanation, HasSubstr("Up to 900 tasks waited behind keys"));
  seen.mostHeld = 1;
  EXPECT_EQ(verdictOf(seen), "needsThreads");
}

TEST(Diagnosis, ManyKeysNeedThreadsButNoneForTheirHeldTasks) {
  const Diagnosis withoutKeys = detail::judge(keyedPool(4, 2000, 0, 2s));
  detail::Observation seen = keyedPool(4, 2000, 50'000, 2s);
  seen.window.held = 10'000;
  seen.window.arrivals += 10'000;
  const Diagnosis found = detail::judge(seen);
  EXPECT_EQ(toString(found.verdict), "needsThreads");
  ASSERT_TRUE(found.suggestedPatch);
  EXPECT_EQ(found.suggestedPatch, withoutKeys.suggestedPatch);
}

TEST(Diagnosis, HeldTasksDoNotFillTheQueueThatKeepsAPoolFromItsMaximum) {
  detail::Observation seen = keyedPool(4, 50, 5000, 2s);
  seen.now.config.config.maximumPoolSize = 32;
  EXPECT_EQ(verdictOf(seen), "maximumUnreachable");
}

TEST(Diagnosis, ABusyHandOffPoolThatRefusesWorkNeedsThreadsDespiteHeldTasks) {
  detail::Observation seen = keyedPool(4, 0, 900, 2s);
  seen.now.config.config.queueCapacity = 0;
  EXPECT_EQ(verdictOf(seen), "hotKey");
  seen.window.rejections = 100;
  EXPECT_EQ(verdictOf(seen), "needsThreads");
}

TEST(Diagnosis, OneTaskThatBlocksItsKeyIsStuck) {
  detail::Observation seen = keyedPool(1, 0, 900, 60s);
  seen.running = {{.site = std::source_location::current(), .age = 60s}};
  EXPECT_EQ(verdictOf(seen), "stuck");
}

TEST(Diagnosis, AFewTasksBehindTheirKeysAreHealthy) {
  detail::Observation seen = keyedPool(2, 0, 6, 30ms);
  seen.alwaysQueued = true;
  seen.window.waitSeconds = 3 * seen.window.runSeconds;
  EXPECT_EQ(verdictOf(seen), "healthy");
  seen.window.waitSeconds = 50 * seen.window.runSeconds;
  EXPECT_EQ(verdictOf(seen), "hotKey");

  detail::Observation behindASlowTask = keyedPool(1, 0, 1, 1500ms);
  behindASlowTask.window.completions = 2;
  EXPECT_EQ(verdictOf(behindASlowTask), "healthy");
}

TEST(Diagnosis, FindsAHotKeyOnARealPool) {
  const ManualClock clock;
  const Gate gate;
  ThreadPoolExecutor pool("keyed", sized(4, 10), quiet());
  Registry registry;
  registry.add(pool);
  const Diagnostician doctor(registry, {.interval = 10ms});
  KeyedExecutor<int> keyed(pool, {.capacity = 901, .blockWhenFull = false});
  for (int i = 0; i < 901; ++i) keyed.execute(7, gate.task());
  EXPECT_TRUE(gate.reachedBy(1));

  Diagnosis found;
  EXPECT_TRUE(eventually([&] {
    EXPECT_THROW(keyed.execute(7, nothing), RejectedExecution);
    found = doctor.diagnose(*pool.managed());
    return found.verdict == Verdict::hotKey;
  })) << found.explanation;
  EXPECT_THAT(found.explanation, HasSubstr("900 tasks wait behind keys"));
  EXPECT_FALSE(found.suggestedPatch);
  clock.advance(1min);
  EXPECT_EQ(toString(doctor.diagnose(*pool.managed()).verdict), "stuck");
  gate.open();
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
