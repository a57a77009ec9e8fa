#include <livepool/config_file.h>
#include <livepool/executors.h>
#include <sys/stat.h>

#include <fstream>

#include "admin/support/service.h"

namespace livepool::test {
namespace {

namespace fs = std::filesystem;
using ::testing::ThrowsMessage;

std::string ordersWith(const std::string& fields) { return "pools:\n  orders: {" + fields + "}\n"; }
std::string capacity(int tasks) {
  return "pools:\n  orders:\n    queueCapacity: " + std::to_string(tasks) + "\n";
}

struct ConfigFiles : ::testing::Test, Service {
  void save(const std::string& text) const { folder.write("pools.yaml", text); }
  void follow() { file.emplace(pools, path, ConfigFileOptions{.log = fileLog.sink()}); }
  void start(const std::string& text) {
    save(text);
    follow();
  }

  ::testing::AssertionResult capacityBecomes(int tasks, std::chrono::seconds limit = patience) {
    return eventually([&] { return orders.config().queueCapacity == tasks; }, limit)
           << fileLog.all();
  }
  ::testing::AssertionResult reports(const char* text) const {
    return eventually([&] { return fileLog.count(text) > 0 && healthIs(0); }) << fileLog.all();
  }
  bool healthIs(int value) const { return hasSample(pools, "executor_config_source_ok{", value); }

  TempDir folder;
  std::string path = folder / "pools.yaml";
  LogLines fileLog;
  std::optional<ConfigFile> file;
};

TEST_F(ConfigFiles, AreAppliedBeforeTheConstructorReturnsAndAreNoOverride) {
  start(ordersWith("coreSize: 8, maxSize: 16, rejectedExecutionHandler: CallerRunsPolicy"));
  EXPECT_EQ(orders.config().corePoolSize, 8);
  EXPECT_EQ(orders.config().rejectHandler, RejectHandler::callerRuns());
  EXPECT_EQ(get("/pools/orders").json()["overridden"].size(), 0);
  Json change = get("/pools/orders/history").json()["changes"][0];
  EXPECT_EQ(change["source"], "file");
  EXPECT_EQ(change["client"], path);
  EXPECT_TRUE(healthIs(1));
}

TEST_F(ConfigFiles, ABadOneAtStartIsAnErrorThatNamesFileLineAndKey) {
  const auto fails = [&](const std::string& text) {
    EXPECT_THAT([&] { follow(); }, ThrowsMessage<InvalidConfig>(HasSubstr(path + text)));
  };
  fails(": cannot be read: No such file");
  ::mkfifo(path.c_str(), 0600);
  fails(": is not a regular file");
  fs::remove(path);
  save(capacity(5) + "    keepAlive: 5\n");
  fails(":4: orders: keepAlive: ");
  save(capacity(5) + "    corePoolSize: 5\n");
  fails(":4: orders: corePoolSize: ");
  save(capacity(5) + "    rejectHandler: spill\n");
  fails(":4: orders: rejectHandler: ");
  EXPECT_EQ(orders.config().queueCapacity, 10);
  EXPECT_TRUE(pools.sources().empty());
}

TEST_F(ConfigFiles, AreFollowedWithinASecondThroughEachWayOfSaving) {
  start(capacity(1));
  save(capacity(2));
  EXPECT_TRUE(capacityBecomes(2, 1s)) << "in place";

  fs::rename(folder.write("new", capacity(3)), path);
  EXPECT_TRUE(capacityBecomes(3, 1s)) << "renamed over";

  fs::rename(path, path + "~");
  save(capacity(4));
  EXPECT_TRUE(capacityBecomes(4, 1s)) << "moved aside and written anew";

  const auto modified = fs::last_write_time(path);
  save(capacity(5));
  fs::last_write_time(path, modified);
  EXPECT_TRUE(capacityBecomes(5, 1s)) << "with its size and time unchanged";
  EXPECT_EQ(fileLog.all(), "");
}

TEST_F(ConfigFiles, AreFollowedThroughAConfigMapsSymlinkSwap) {
  const auto publish = [&](int version) {
    const std::string name = "..v" + std::to_string(version);
    fs::create_directory(folder / name);
    folder.write(name + "/pools.yaml", capacity(version));
    fs::create_directory_symlink(name, folder / "..data_tmp");
    fs::rename(folder / "..data_tmp", folder / "..data");
    fs::remove_all(folder / ("..v" + std::to_string(version - 1)));
  };
  publish(1);
  fs::create_symlink("..data/pools.yaml", path);
  follow();
  for (const int version : {2, 3}) {
    publish(version);
    EXPECT_TRUE(capacityBecomes(version, 1s));
  }
}

TEST_F(ConfigFiles, OneThatIsStillBeingWrittenChangesNothingThoughItsFirstHalfIsValid) {
  start(capacity(5));
  for (const int tasks : {128, 129}) {
    if (tasks == 129) fs::remove(path);  // so that the writer makes a new file
    std::ofstream writer(path);
    writer << "pools:\n  orders:\n    queueCapacity: 12" << std::flush;
    EXPECT_TRUE(eventually([&] { return fileLog.count("still being written") == tasks - 127; }));
    EXPECT_NE(orders.config().queueCapacity, 12);
    writer << tasks % 10 << "\n";
    writer.close();
    EXPECT_TRUE(capacityBecomes(tasks));
  }
}

TEST_F(ConfigFiles, OneWhoseTimeIsSetAfterASaveIsApplied) {
  start(capacity(5));
  save(capacity(6));
  ASSERT_EQ(run({"touch", "-c", "-m", path}).status, 0);
  EXPECT_TRUE(capacityBecomes(6));
  EXPECT_EQ(fileLog.all(), "");
}

TEST_F(ConfigFiles, OneThatCheckDoubtsStillLoads) {
  start("spring.profiles: test\n" + ordersWith("queueCapacity: 5, threadName: '${app}-'"));
  EXPECT_EQ(orders.config().queueCapacity, 5);
  EXPECT_EQ(orders.config().threadNamePrefix, "${app}-");
  EXPECT_EQ(fileLog.count("pools.yaml:1: these pools belong to the Spring profile 'test'"), 1);
  EXPECT_EQ(fileLog.count("has a placeholder"), 1) << fileLog.all();
  EXPECT_TRUE(healthIs(1));
}

TEST_F(ConfigFiles, OneThatIsBadEmptyHugeOrMissingChangesNothingAndIsReportedOnce) {
  start(capacity(5));
  save(capacity(6) + "    coreSize: x\n");
  EXPECT_TRUE(reports("pools.yaml:4: orders: corePoolSize"));
  save("");
  EXPECT_TRUE(reports("is empty"));
  save(capacity(6) + std::string(2'000'000, '#'));
  EXPECT_TRUE(reports("larger than 1 MiB"));
  fs::remove(path);
  EXPECT_TRUE(reports("No such file"));
  std::this_thread::sleep_for(600ms);  // three more looks, none of which may log
  EXPECT_EQ(fileLog.count("pools.yaml"), 4) << fileLog.all();
  EXPECT_EQ(get("/pools/orders").json()["revision"], 2);

  save(capacity(7));
  EXPECT_TRUE(capacityBecomes(7));
  EXPECT_TRUE(eventually([&] { return healthIs(1); }));
}

TEST_F(ConfigFiles, OneThatAnyPoolRefusesChangesNoPoolAndTheNextIsComparedWithTheLastGood) {
  const auto single = executors::newSingleThreadExecutor("single");
  pools.add(*single);
  start(capacity(5));
  save(capacity(6) + "  single: {maxSize: 2}\n");
  EXPECT_TRUE(reports("pools.yaml:4: single: "));
  EXPECT_EQ(orders.config().queueCapacity, 5);
  save(capacity(6));
  EXPECT_TRUE(capacityBecomes(6));
}

TEST_F(ConfigFiles, AnEmergencyPatchSurvivesAnEditOfAnotherFieldButNotOfItsOwn) {
  start(ordersWith("maxSize: 8, queueCapacity: 5"));
  ASSERT_EQ(patch(R"({"maximumPoolSize": 64})").status, 200);
  save(ordersWith("max-pool-size: '8', queueCapacity: 6"));
  ASSERT_TRUE(capacityBecomes(6));
  EXPECT_EQ(orders.config().maximumPoolSize, 64);
  EXPECT_EQ(send({"DELETE", "/pools/orders/overrides?dryRun=true"}).json()["maximumPoolSize"], 8);

  save(ordersWith("maxSize: 9, queueCapacity: 7"));
  ASSERT_TRUE(capacityBecomes(7));
  EXPECT_EQ(orders.config().maximumPoolSize, 9);
}

TEST_F(ConfigFiles, OneThatConflictsWithAPatchIsTakenWhenItIsSavedAgainAfterAReset) {
  start(ordersWith("maxSize: 8"));
  patch(R"({"corePoolSize": 32, "maximumPoolSize": 32})");
  save(ordersWith("maxSize: 16, queueCapacity: 5"));
  EXPECT_TRUE(reports("must be at least corePoolSize (32)"));
  send({"DELETE", "/pools/orders/overrides"});
  save(ordersWith("maxSize: 16, queueCapacity: 5"));
  EXPECT_TRUE(capacityBecomes(5));
}

TEST_F(ConfigFiles, AFieldOrSectionThatIsRemovedReturnsToTheValueGivenInCode) {
  start(ordersWith("maxSize: 8, queueCapacity: 5"));
  save(ordersWith("maxSize: 8"));
  ASSERT_TRUE(capacityBecomes(10));
  EXPECT_EQ(orders.config().maximumPoolSize, 8);
  save("pools: {}");
  EXPECT_TRUE(eventually([&] { return orders.config().maximumPoolSize == 4; }));
}

TEST_F(ConfigFiles, ASectionWaitsForItsPoolAndAppliesToEachPoolMadeUnderThatName) {
  start("pools:\n  order: {queueCapacity: 5}\n");
  EXPECT_EQ(fileLog.count(":2: the section 'order' waits for a pool of that name; did you mean"),
            1);
  EXPECT_TRUE(hasSample(pools, "executor_config_unmatched_sections{", 1));
  for (int life = 0; life < 2; ++life) {
    ThreadPoolExecutor late("order");
    pools.add(late);
    EXPECT_EQ(late.config().queueCapacity, 5);
    EXPECT_TRUE(hasSample(pools, "executor_config_unmatched_sections{", 0));
  }
}

TEST_F(ConfigFiles, ALatePoolThatRefusesItsSectionIsAddedAndTheFaultReported) {
  start("pools:\n  timers: {growth: adaptive}\n");
  const auto timers = executors::newScheduledThreadPool("timers", 1);
  pools.add(*timers);
  EXPECT_TRUE(reports(":2: timers: growth: "));
  EXPECT_NE(pools.find("timers"), nullptr);
}

TEST_F(ConfigFiles, APoolThatIsShutDownDoesNotHoldUpTheOthers) {
  ThreadPoolExecutor ended("ended");
  pools.add(ended);
  ended.shutdown();
  start(capacity(5) + "  ended: {queueCapacity: 5}\n");
  EXPECT_EQ(orders.config().queueCapacity, 5);
}

TEST_F(ConfigFiles, OnceDestroyedTheyLeaveTheirValuesAndTouchNoNewPool) {
  start(capacity(5) + "  late: {queueCapacity: 5}\n");
  file.reset();
  ThreadPoolExecutor late("late");
  pools.add(late);
  EXPECT_EQ(orders.config().queueCapacity, 5);
  EXPECT_EQ(late.config().queueCapacity, 1024);
  EXPECT_TRUE(pools.sources().empty());
}

}  // namespace
}  // namespace livepool::test
