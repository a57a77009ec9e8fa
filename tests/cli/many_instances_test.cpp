#include "cli/command.h"

namespace livepool::test {
namespace {

using ::testing::ContainsRegex;

struct ManyInstances : ::testing::Test {
  Finished ask(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"--url", a.url(), "--url", b.url()});
    return command(arguments);
  }

  Service a;
  Service b;
};

TEST_F(ManyInstances, ListTopAndWhyNameEachInstance) {
  const auto both = ContainsRegex(a.url() + "[ \n]+orders.*" + b.url() + "[ \n]+orders");
  EXPECT_THAT(ask({"list"}).output, both);
  EXPECT_THAT(ask({"top", "--interval", "10ms"}).output, both);
  EXPECT_THAT(ask({"why", "orders"}).output, both);
  EXPECT_EQ(admin::parseJson(ask({"--json", "list"}).output)["instances"][1]["url"], b.url());
}

TEST_F(ManyInstances, SetAndResetReachThemAll) {
  EXPECT_TRUE(exits(ask({"set", "orders", "queueCapacity=99"}), 0, b.url()));
  EXPECT_EQ(a.orders.config().queueCapacity + b.orders.config().queueCapacity, 198);
  EXPECT_TRUE(exits(ask({"reset", "orders"}), 0));
  EXPECT_EQ(a.orders.config().queueCapacity + b.orders.config().queueCapacity, 20);
  EXPECT_TRUE(exits(ask({"rollback", "orders"}), 2, "one instance"));
}

TEST_F(ManyInstances, AChangeThatOneRefusesIsMadeOnNone) {
  a.orders.setMaximumPoolSize(16);
  const auto set = ask({"set", "orders", "corePoolSize=8"});
  EXPECT_TRUE(exits(set, 1, b.url() + ": corePoolSize"));
  EXPECT_THAT(set.errors, HasSubstr("no instance was changed"));
  EXPECT_EQ(a.orders.config().corePoolSize, 2);
}

TEST_F(ManyInstances, OneThatIsDownLeavesTheRestChangedAndListedWithStatus3) {
  const std::string down = deadUrl();
  const auto set = ask({"--url", down, "--json", "set", "orders", "corePoolSize=3"});
  EXPECT_TRUE(exits(set, 3, "done on 2 of 3 instances: " + a.url() + ", " + b.url()));
  EXPECT_THAT(set.errors, HasSubstr(down + ": unavailable"));
  EXPECT_TRUE(admin::parseJson(set.output)["instances"][2].contains("error"));
  EXPECT_EQ(b.orders.config().corePoolSize, 3);
}

TEST_F(ManyInstances, OneThatIsShuttingDownDoesNotHoldUpTheRest) {
  a.orders.shutdown();
  EXPECT_TRUE(exits(ask({"set", "orders", "corePoolSize=3"}), 3, "shut down"));
  EXPECT_EQ(b.orders.config().corePoolSize, 3);
}

TEST_F(ManyInstances, ARealPrometheusSaysWhichTheyAre) {
  const Service split({.metricsListen = "127.0.0.1:0"});
  const TempDir folder;
  const auto target = [](int port) { return "'127.0.0.1:" + std::to_string(port) + "'"; };
  const std::string config =
      "scrape_configs:\n- {job_name: checkout, static_configs: [{targets: [" + target(a.port()) +
      ", " + target(b.port()) + "]}]}\n- {job_name: split, static_configs: [{targets: [" +
      target(split.server->metricsPort()) + "]}]}\n";
  const std::string address = "127.0.0.1:" + std::to_string(freePort());
  const Process prometheus({"prometheus", "--config.file", folder.write("prometheus.yml", config),
                            "--storage.tsdb.path", folder / "data", "--web.listen-address",
                            address});
  const auto viaJob = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"--prometheus", address, "--job"});
    return command(arguments);
  };
  ASSERT_TRUE(eventually([&] {
    return viaJob({"checkout", "list"}).status == 0 &&
           exits(viaJob({"split", "list"}), 1, "only /metrics");
  })) << prometheus.errors();

  EXPECT_TRUE(exits(viaJob({"checkout", "set", "orders", "corePoolSize=3"}), 0));
  EXPECT_EQ(a.orders.config().corePoolSize + b.orders.config().corePoolSize, 6);
  EXPECT_EQ(split.orders.config().corePoolSize, 2);
  EXPECT_TRUE(exits(viaJob({"split", "--admin-port", std::to_string(split.port()), "list"}), 0,
                    split.url()));
  EXPECT_TRUE(exits(viaJob({"checkot", "list"}), 1, "did you mean 'checkout'?"));
}

}  // namespace
}  // namespace livepool::test
