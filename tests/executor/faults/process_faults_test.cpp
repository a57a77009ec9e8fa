#include <csignal>

#include "executor/fixtures.h"
#include "support/process.h"

namespace livepool::test {
namespace {

std::string outputOf(const std::string& fault) {
  // A forked child cannot free what its parent's threads hold, and TSan would count their stacks.
  const Finished finished =
      run({LIVEPOOL_PROCESS_FAULTS, fault},
          {.environment = {{"ASAN_OPTIONS", fault == "fork" ? "detect_leaks=0" : ""},
                           {"TSAN_OPTIONS", fault == "fork" ? "report_thread_leaks=0" : ""}}});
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

TEST(Process, APoolNeedsNoFileDescriptor) { EXPECT_EQ(outputOf("descriptors"), "ran 1\n"); }

TEST(Process, AfterAStopNothingIsLostAndMissedTicksAreSkipped) {
  Process process({LIVEPOOL_PROCESS_FAULTS, "stop"});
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
