#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/cgroup.h"
#include "executor/fixtures.h"
#include "executor/french_numbers.h"
#include "support/process.h"

namespace livepool::test {
namespace {

std::string ownName() {
  std::array<char, 16> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  return name.data();
}

TEST(Factories, MakeBoundedPoolsThatRunTasks) {
  const auto fixed = executors::newFixedThreadPool("fixed", 3);
  EXPECT_EQ(fixed->config(), (ResolvedConfig{.corePoolSize = 3,
                                             .maximumPoolSize = 3,
                                             .queueCapacity = 65'536,
                                             .rejectHandler = RejectHandler::block(),
                                             .threadNamePrefix = "fixed-"}));
  const auto cached = executors::newCachedThreadPool("cached", {.threadLimit = 5});
  EXPECT_EQ(cached->config(), (ResolvedConfig{.corePoolSize = 0,
                                              .maximumPoolSize = 5,
                                              .queueCapacity = 0,
                                              .threadNamePrefix = "cached-"}));
  const Occupation busy(*cached, 5);
  EXPECT_THROW(cached->execute(nothing), RejectedExecution);
  EXPECT_EQ(fixed->submit(ownName).get(), "fixed-1");
  EXPECT_EQ(executors::newCpuBoundPool("cpu")->config().corePoolSize, usableCpus() + 1);
  EXPECT_EQ(executors::newIoBoundPool("io")->config().corePoolSize, 2 * usableCpus());
  EXPECT_THROW(executors::newFixedThreadPool("none", 0), InvalidConfig);
}

TEST(Factories, ASingleThreadExecutorCannotBeMadeToBreakItsOrder) {
  const auto ownRule = [](const ResolvedConfig& config) {
    if (config.keepAlive == 1s) throw InvalidConfig("the program says no");
  };
  const auto single = executors::newSingleThreadExecutor("single", {.validate = ownRule});
  EXPECT_THROW(single->setMaximumPoolSize(2), InvalidConfig);
  EXPECT_THROW(single->setRejectHandler(RejectHandler::callerRuns()), InvalidConfig);
  EXPECT_THROW(single->setKeepAlive(1s), InvalidConfig);
  EXPECT_THROW(single->submit([&] { single->submit(nothing).get(); }).get(), std::logic_error);

  const auto timers = executors::newSingleThreadScheduledExecutor("timers");
  EXPECT_THROW(timers->setCorePoolSize(2), InvalidConfig);
  EXPECT_THROW(timers->submit([&] { timers->submit(nothing).get(); }).get(), std::logic_error);
}

TEST(ThreadFactory, SetsStackNiceAndAffinityAndCallsBackAroundTheTasks) {
  const Journal journal;
  const int cpu = sched_getcpu();
  const int cpusOfProcess = usableCpus();
  {
    ThreadPoolExecutor pool("tuned", sized(1),
                            {.threadFactory = {.stackSize = std::size_t{32} << 20,
                                               .nice = 19,
                                               .cpus = {cpu},
                                               .onStart = journal.task("start"),
                                               .onExit = journal.task("exit")}});
    pool.execute([&] {
      pthread_attr_t attributes;
      std::size_t stackSize = 0;
      pthread_getattr_np(pthread_self(), &attributes);
      pthread_attr_getstacksize(&attributes, &stackSize);
      pthread_attr_destroy(&attributes);
      EXPECT_GE(stackSize, std::size_t{32} << 20);
      EXPECT_EQ(getpriority(PRIO_PROCESS, 0), 19);
      EXPECT_EQ(sched_getcpu(), cpu);
      EXPECT_EQ(usableCpus(), cpusOfProcess);
      journal.add("task");
    });
  }
  EXPECT_THAT(journal.lines(), ElementsAre("start", "task", "exit"));
}

TEST(ThreadFactory, ASettingThatTheSystemRefusesIsReportedAndTheWorkerRuns) {
  const Journal errors;
  ThreadPoolExecutor pool(
      "pinned", sized(1),
      {.threadFactory = {.cpus = {8000}, .onStart = boom}, .onError = errors.onError()});
  pool.submit(nothing).get();
  EXPECT_THAT(errors.lines(), ElementsAre(HasSubstr("affinity"), "boom"));
}

TEST(ThreadFactory, ASlowStartHoldsUpNoTaskThatAnotherThreadCanRun) {
  const Gate slowStart;
  std::atomic<int> starts = 0;
  ThreadPoolExecutor pool("slow", sized(2), {.threadFactory = {.onStart = [&] {
                                               if (++starts == 2) slowStart.pass();
                                             }}});
  const pid_t first = pool.submit([] { return gettid(); }).get();
  pool.prestartCoreThread();
  for (int i = 0; i < 20; ++i) {
    EXPECT_TRUE(fallsAsleep(first));
    EXPECT_TRUE(pool.submit(nothing).waitFor(patience));
  }
  slowStart.open();
}

TEST(ThreadFactory, ThatSubmitsToItsOwnEmptyPoolIsRefusedInsteadOfWaitingForItself) {
  ThreadPoolExecutor* self = nullptr;
  const auto create = [&](std::function<void()> body) {
    EXPECT_FALSE(self->tryExecute(nothing));
    return std::thread(std::move(body));
  };
  ThreadPoolExecutor pool("reentrant", sized(1), {.threadFactory = {.create = create}});
  self = &pool;
  pool.submit(nothing).get();
}

TEST(ThreadNames, KeepTheirNumberAndFollowThePrefixWhileBusy) {
  ThreadPoolExecutor pool("a-very-long-pool-name", sized(1), quiet());
  EXPECT_EQ(pool.submit(ownName).get(), "a-very-long-po1");
  EXPECT_EQ(pool.submit([&] {
                  pool.reconfigure({.threadNamePrefix = "xÄÖÜäöüßé"});
                  return ownName();
                })
                .get(),
            "xÄÖÜäöü1");
}

std::optional<int> quotaWith(const std::vector<std::pair<std::string, std::string>>& files) {
  const TempDir root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    std::ofstream(root.path() / name) << text;
  }
  return os::cgroupCpuQuota(root.path());
}

TEST(UsableCpus, FollowsTheTightestQuotaOfCgroupVersion2) {
  std::vector<std::pair<std::string, std::string>> files{
      {"proc/self/cgroup", "0::/pods/web\n"},
      {"proc/self/mountinfo",
       "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"},
      {"sys/fs/cgroup/pods/web/cpu.max", "max 100000\n"}};
  EXPECT_EQ(quotaWith(files), std::nullopt);
  files.emplace_back("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
  EXPECT_EQ(quotaWith(files), 3);
  files.emplace_back("sys/fs/cgroup/cpu.max", "10000 100000\n");
  EXPECT_EQ(quotaWith(files), 1);
}

TEST(UsableCpus, FollowsVersion1InAContainerThatSeesOnlyItsOwnGroup) {
  EXPECT_EQ(
      quotaWith(
          {{"proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/\n"},
           {"proc/self/mountinfo",
            "1 0 0:1 /other /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
            "2 0 0:2 /docker/abc /sys/fs/cgroup/cpu ro master:1 - cgroup cgroup rw,cpu,cpuacct\n"},
           {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n"},
           {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
      4);
  EXPECT_EQ(quotaWith({}), std::nullopt);
}

TEST(UsableCpus, UnescapesTheGroupAndThePlaceOfAMount) {
  EXPECT_EQ(quotaWith({{"proc/self/cgroup", "0::/machine.slice/web\\x2d1.scope/app\n"},
                       {"proc/self/mountinfo",
                        "30 24 0:26 /machine.slice/web\\134x2d1.scope /my\\040groups\\011 rw - "
                        "cgroup2 cgroup2 rw\n"},
                       {"my groups\t/app/cpu.max", "200000 100000\n"}}),
            2);
}

TEST(UsableCpus, ReadsAMountWithNoSourceAndSkipsLinesThatAreCutShort) {
  EXPECT_EQ(quotaWith({{"proc/self/cgroup", "4:cpu:/\n"},
                       {"proc/self/mountinfo",
                        "\n1 0\n1 0 0:1 /\\ /a\\04\n2 0 0:2 / /cpu rw - cgroup  rw,cpu\n"},
                       {"cpu/cpu.cfs_quota_us", "300000\n"},
                       {"cpu/cpu.cfs_period_us", "100000\n"}}),
            3);
}

TEST(UsableCpus, IsTheSameInAnyLocale) {
  const FrenchNumbers locale;
  EXPECT_EQ(quotaWith({{"proc/self/cgroup", "0::/\n"},
                       {"proc/self/mountinfo", "30 24 0:26 / /top rw - cgroup2 cgroup2 rw\n"},
                       {"top/cpu.max", "200000 100000\n"}}),
            2);
}

}  // namespace
}  // namespace livepool::test
