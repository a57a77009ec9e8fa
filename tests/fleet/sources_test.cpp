// A file, an etcd key and operators, all on one pool.

#include <livepool/config_file.h>
#include <livepool/etcd_source.h>

#include "cli/command.h"
#include "fleet/cluster.h"

namespace livepool::test {
namespace {

const std::string noSection = "pools: {}\n";

struct FileSource : ::testing::Test, Service {
  void save(const std::string& text) const {
    std::filesystem::rename(folder.write("new", text), folder / "pools.yaml");
  }
  void followFile(const std::string& text) {
    save(text);
    file.emplace(pools, folder / "pools.yaml", ConfigFileOptions{.log = sourceLog.sink()});
  }
  ::testing::AssertionResult capacityBecomes(int tasks) const {
    return eventually([&] { return orders.config().queueCapacity == tasks; }) << sourceLog.all();
  }
  ::testing::AssertionResult revisionBecomes(int revision) const {
    return eventually([&] { return get("/pools/orders").json()["revision"] == revision; })
           << sourceLog.all();
  }
  ::testing::AssertionResult pageSays(const char* refusal) const {
    return eventually([&] {
             return get("/pools/orders").json()["refusedDocuments"].dump().find(refusal) !=
                    std::string::npos;
           })
           << sourceLog.all();
  }
  Finished ask(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"--url", url()});
    return command(arguments);
  }

  TempDir folder;
  LogLines sourceLog;
  std::optional<ConfigFile> file;
};

TEST_F(FileSource, ASectionThatWasDeletedWhileItsPoolWasUnregisteredEndsWhenItReturns) {
  ThreadPoolExecutor witness("witness", {}, {.log = log.sink()});
  pools.add(witness);
  followFile(withCapacity(5000));
  pools.remove(orders);
  save("pools: {witness: {queueCapacity: 7}}\n");
  ASSERT_TRUE(eventually([&] { return witness.config().queueCapacity == 7; }));
  pools.add(orders);
  EXPECT_EQ(orders.config().queueCapacity, 10);
}

TEST_F(FileSource, AnEditThatAnOverrideIsInTheWayOfShowsOnThePoolsPage) {
  followFile(noSection);
  patch(R"({"corePoolSize": 4})");
  const std::string smaller = "pools: {orders: {maximumPoolSize: 3, queueCapacity: 7}}\n";
  save(smaller);
  EXPECT_TRUE(pageSays("because of an override"));
  EXPECT_TRUE(exits(ask({"get", "orders"}), 0, "Not in force: "));
  EXPECT_TRUE(exits(ask({"reset", "orders"}), 0));
  save(smaller);
  EXPECT_TRUE(capacityBecomes(7));
  EXPECT_TRUE(eventually([&] { return get("/pools/orders").json()["refusedDocuments"].empty(); }));
}

TEST_F(FileSource, APoolThatIsShutDownStillRefusesWhatWouldStopTheNextStart) {
  followFile(noSection);
  orders.shutdown();
  save("pools: {orders: {corePoolSize: 100}}\n");
  EXPECT_TRUE(pageSays("corePoolSize: must be at most"));
}

struct BothSources : FileSource {
  void followEtcd(const std::string& text) {
    etcd.put(text);
    key.emplace(pools, EtcdSourceOptions{.endpoints = etcd.endpoints(),
                                         .key = fleetKey,
                                         .startTimeout = patience,
                                         .log = sourceLog.sink()});
  }

  EtcdCluster etcd;
  std::optional<EtcdSource> key;
};

TEST_F(BothSources, AFieldThatLeavesOneTakesTheValueOfTheOther) {
  followFile(withCapacity(5000));
  followEtcd(withCapacity(9000));
  etcd.put(noSection);
  EXPECT_TRUE(capacityBecomes(5000));
  etcd.put(withCapacity(9000));
  EXPECT_TRUE(capacityBecomes(9000));
  save("pools: {orders: {keepAlive: 5s}}\n");
  EXPECT_TRUE(eventually([&] { return orders.config().keepAlive == 5s; }));
  EXPECT_EQ(orders.config().queueCapacity, 9000);
}

TEST_F(BothSources, AFileThatWorksOnlyThanksToEtcdIsRefused) {
  followFile(noSection);
  followEtcd("pools: {orders: {maximumPoolSize: 16}}\n");
  save("pools: {orders: {corePoolSize: 8}}\n");
  EXPECT_TRUE(pageSays("after a restart"));
  EXPECT_EQ(orders.config().corePoolSize, 2);
}

TEST_F(BothSources, UndoAndRollbackDoWhatTheirPreviewsSaidWhileEtcdChanges) {
  followEtcd(withCapacity(9000));
  patch(R"({"queueCapacity": 7})");
  const Reply preview = send({"DELETE", "/pools/orders/overrides?dryRun"});
  EXPECT_EQ(preview.json()["queueCapacity"], 9000);
  etcd.put(noSection);
  ASSERT_TRUE(revisionBecomes(4));
  EXPECT_TRUE(isProblem(
      send({"DELETE", "/pools/orders/overrides", {{"If-Match", preview.header("etag")}}}), 412));
  EXPECT_EQ(orders.config().queueCapacity, 7);

  etcd.put(withCapacity(8000));
  EXPECT_TRUE(capacityBecomes(8000));
  EXPECT_TRUE(exits(ask({"rollback", "orders", "2"}), 0));
  EXPECT_EQ(orders.config().queueCapacity, 9000);
  EXPECT_EQ(get("/pools/orders").json()["overridden"].dump(), R"(["queueCapacity"])");
  EXPECT_TRUE(exits(ask({"reset", "orders"}), 0));
  EXPECT_EQ(orders.config().queueCapacity, 8000);
}

}  // namespace
}  // namespace livepool::test
