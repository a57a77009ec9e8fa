#include <gmock/gmock.h>

#include "support/process.h"

namespace livepool::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(Integrations, AServiceOnAnotherHttplibShedsLoadUntilAPatchCuresIt) {
  Process service({LIVEPOOL_EXAMPLES "/example_httplib_service"});
  const std::string url = service.awaitOutput("^service (.*/price)$");
  const std::string admin = service.awaitOutput("^admin (.*/)$");
  const auto load = [&] { return run({"wrk", "-t1", "-c16", "-d2s", url}).output; };

  EXPECT_THAT(load(), HasSubstr("Non-2xx or 3xx responses"));
  EXPECT_THAT(run({"curl", "-fsS", admin + "metrics"}).output,
              ContainsRegex("rejected_tasks_total\\{name=\"requests\",handler=\"none\"\\} [1-9]"));

  const auto patch = run({"curl", "-fsS", "-X", "PATCH", "-d",
                          R"({"corePoolSize":16,"maximumPoolSize":16,"queueCapacity":64})",
                          admin + "pools/requests/config"});
  ASSERT_EQ(patch.status, 0) << patch;
  EXPECT_THAT(load(), AllOf(ContainsRegex(" [1-9][0-9]* requests in"), Not(HasSubstr("Non-2xx"))));
  EXPECT_EQ(run({"curl", "-fsS", url}).output, "42\n");
}

TEST(Integrations, AnExistingExposerServesThePoolsBesideItsOwnMetrics) {
  Process program({LIVEPOOL_EXAMPLES "/example_existing_exposer"});
  const std::string url = program.awaitOutput("^http://.*/metrics$");
  EXPECT_THAT(run({"curl", "-fsS", url}).output,
              AllOf(HasSubstr("\nmails_total 1\n"),
                    HasSubstr("\nexecutor_completed_tasks_total{name=\"mail\"} 1\n")));
}

TEST(Integrations, TheAsioExampleRunsItsHandlerAndItsCoroutine) {
  const auto result = run({LIVEPOOL_EXAMPLES "/example_asio_coroutines"});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.output, AllOf(HasSubstr("posted\n"), HasSubstr("quoted 42\n")));
}

}  // namespace
}  // namespace livepool::test
