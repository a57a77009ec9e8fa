#include <csignal>

#include "executor/fixtures.h"
#include "support/process.h"

namespace livepool::test {
namespace {

std::string outputOf(const std::string& fault) {
  // A forked child cannot free what its parent's threads hold, and a process that gave up root
  // cannot be searched for leaks. Nor are the threads that wait for a caller of `exit` joined.
  const bool mayLeak = fault.starts_with("fork") || fault == "niced";
  const bool leavesThreads = fault.starts_with("fork") || fault.starts_with("exit-");
  const Finished finished =
      run(onTarget({LIVEPOOL_PROCESS_FAULTS, fault}),
          {.environment = {{"ASAN_OPTIONS", mayLeak ? "detect_leaks=0" : ""},
                           {"TSAN_OPTIONS", leavesThreads ? "report_thread_leaks=0" : ""}}});
  EXPECT_EQ(finished.status, 0) << finished;
  return finished.output;
}

TEST(Process, AForkedChildGetsClearErrorsAndCanExit) {
  EXPECT_THAT(
      outputOf("fork"),
      ::testing::MatchesRegex("(child: [^\n]*forked[^\n]*\n){5}child's status 0, parent 1\n"));
}

TEST(Process, ExitFromATaskDrainsAStaticPool) {
  EXPECT_EQ(outputOf("exit"), "the queue was drained\n");
}

TEST(Process, ExitFromATaskThatOthersWaitForEndsTheProcess) {
  for (const std::string way : {"get", "poll", "any", "take", "other", "ahead"})
    EXPECT_EQ(outputOf("exit-" + way), "") << way;
}

TEST(Process, ASignalThatIsBlockedAfterAPoolWasMadeReachesNoWorker) {
  EXPECT_EQ(outputOf("signal"), "main took the signal\n");
}

TEST(Process, APoolThatHasStartedNoThreadWorksAfterAFork) {
  EXPECT_EQ(outputOf("fork-unused"), "ran in the child\n");
}

TEST(Process, WithoutPrivilegeANicedSubmitterStartsAWorkerThatIsNot) {
  EXPECT_EQ(outputOf("niced"), "nicer by 0, policy 0\n");
}

TEST(Process, WithoutPrivilegeANicedSubmitterDoesSoAfterAFork) {
  EXPECT_EQ(outputOf("fork-niced"), "nicer by 0, policy 0\n");
}

TEST(Process, APoolNeedsNoFileDescriptor) { EXPECT_EQ(outputOf("descriptors"), "ran 1\n"); }

TEST(Process, SettingTheWallClockBackLengthensNoWait) {
  EXPECT_EQ(outputOf("wall-clock"), "queue\nservice\nfuture\ntermination\nany\n");
}

TEST(Process, AfterAStopNothingIsLostAndMissedTicksAreSkipped) {
  Process process(onTarget({LIVEPOOL_PROCESS_FAULTS, "stop"}));
  process.awaitOutput("started");
  process.signal(SIGSTOP);
  std::this_thread::sleep_for(300ms);  // the pause that is being tested
  process.signal(SIGCONT);
  EXPECT_EQ(process.wait(), 0);
  EXPECT_EQ(process.output(), "started\nticks were skipped\nlost 0\n");
}

TEST(Process, IdlePoolsNeitherWakeNorSpinInAnyConfig) {
  int wakeUps = -1;
  int cpuMilliseconds = -1;
  ASSERT_TRUE(std::istringstream(outputOf("idle")) >> wakeUps >> cpuMilliseconds);
  EXPECT_LE(wakeUps, 5);  // the main thread's own sleep, and a sanitizer's background thread
  EXPECT_LE(cpuMilliseconds, 20);
}

}  // namespace
}  // namespace livepool::test
