#include <csignal>

#include "executor/fixtures.h"
#include "support/process.h"

namespace livepool::test {
namespace {

std::string example(const std::string& name) { return LIVEPOOL_EXAMPLES "/example_" + name; }

TEST(Examples, ARequestIdReachesTheWorker) {
  EXPECT_EQ(run(onTarget({example("request_id")})).output,
            "[req-1] charged\n[req-1] mailed\n[req-2] charged\n[req-2] mailed\n");
}

TEST(Examples, SpilledJobsAreAllRetried) {
  const TempDir folder;
  EXPECT_EQ(run(onTarget({example("spill_to_file"), folder / "jobs"})).output,
            "90 saved for later\n100 sent\n");
}

TEST(Examples, AMillionJobsRun) {
  EXPECT_EQ(run(onTarget({example("million_jobs")}), {}, 100s).output, "78498 primes\n");
}

#ifdef LIVEPOOL_HAS_ADMIN
TEST(Examples, AServiceDrainsOnSigtermAndServesMetricsMeanwhile) {
  Process service(onTarget({example("graceful_shutdown")}));
  const std::string port = service.awaitOutput("port ([0-9]+)\n");
  service.signal(SIGTERM);
  service.awaitOutput("Draining");
  EXPECT_THAT(
      run({"curl", "-sS", "--noproxy", "*", "http://127.0.0.1:" + port + "/metrics"}).output,
      HasSubstr("executor_active_threads{name=\"store\"}"));
  EXPECT_EQ(service.wait(), 0);
  int stored = 0;
  int received = -1;
  std::string of;
  std::istringstream(service.output()) >> stored >> of >> received;
  EXPECT_EQ(stored, received) << service.output();
}
#endif

}  // namespace
}  // namespace livepool::test
