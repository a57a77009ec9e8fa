#include "end_to_end/demo.h"

#include <gmock/gmock.h>

#include <csignal>

namespace livepool::test {
namespace {

using ::testing::HasSubstr;

TEST(Demo, RejectsOrdersUntilThePrintedLineIsPastedAndLosesNoAcceptedTask) {
  Demo demo;
  demo.process.awaitOutput("orders is rejecting work");
  const auto rejections = shell(demo.process.awaitOutput("^  (curl -s .*')$"));
  EXPECT_THAT(rejections.output, ::testing::ContainsRegex("handler=\"abort\"\\} [1-9]"));

  EXPECT_THAT(shell(demo.cure()).output, HasSubstr("maximumPoolSize"));
  demo.process.awaitOutput("orders has stopped rejecting work");

  demo.process.signal(SIGINT);
  EXPECT_EQ(demo.process.wait(), 0);
  const std::string accepted = demo.process.awaitOutput("^orders: accepted ([0-9]+),");
  EXPECT_THAT(demo.process.output(), HasSubstr("completed " + accepted + ", dropped 0,"));
}

TEST(Demo, DrainsAFullQueueOnSigterm) {
  Demo demo;
  demo.process.awaitOutput("orders is rejecting work");
  demo.process.signal(SIGTERM);
  EXPECT_EQ(demo.process.wait(), 0);
  EXPECT_THAT(demo.process.output(), ::testing::ContainsRegex("orders: [^\n]*, dropped 0,"));
}

TEST(Demo, ThePrintedLineWorksWithATokenAndDoesNotShowIt) {
  const ProcessOptions withToken{.environment = {{"LIVEPOOL_ADMIN_TOKEN", "sesame"}}};
  Demo demo({}, withToken);
  EXPECT_THAT(shell(demo.cure(), withToken).output, HasSubstr("maximumPoolSize"));
  EXPECT_THAT(demo.process.output(), ::testing::Not(HasSubstr("sesame")));
}

TEST(Demo, SaysWhyItCannotStart) {
  const Demo first;
  const std::string port = first.address.substr(first.address.find(':') + 1);
  const auto taken = run({LIVEPOOL_DEMO, "--port", port});
  EXPECT_EQ(taken.status, 1);
  EXPECT_THAT(taken.errors, HasSubstr(port));

  const TempDir folder;
  const auto file = folder.write("pools.yaml", "pools:\n  orders:\n    keepAlive: 30\n");
  const auto badFile = run({LIVEPOOL_DEMO, "--port", "0", "--config", file});
  EXPECT_EQ(badFile.status, 1);
  EXPECT_THAT(badFile.errors, HasSubstr("keepAlive"));

  EXPECT_EQ(run({LIVEPOOL_DEMO, "--port", "70000"}).status, 2);
  EXPECT_EQ(run({LIVEPOOL_DEMO, "--port", "0", "--etcd-key", "/k"}).status, 2);
}

}  // namespace
}  // namespace livepool::test
