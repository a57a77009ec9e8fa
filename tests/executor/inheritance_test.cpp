// A worker gets its attributes from where its pool was made, not from whoever submitted.

#include <pthread.h>
#include <sys/resource.h>

#include <cfenv>
#include <csignal>
#include <future>

#include "executor/fixtures.h"

namespace livepool::test {
namespace {

template <class F>
auto onNewThread(F function) {
  return std::async(std::launch::async, function).get();
}

int cpuCount() {
  cpu_set_t set;
  sched_getaffinity(0, sizeof set, &set);
  return CPU_COUNT(&set);
}

void pinToOneCpu() {
  cpu_set_t set{};
  CPU_SET(static_cast<std::size_t>(sched_getcpu()), &set);
  ASSERT_EQ(sched_setaffinity(0, sizeof set, &set), 0);
}

std::string attributes() {
  return std::to_string(cpuCount()) + " CPUs, nice " +
         std::to_string(getpriority(PRIO_PROCESS, 0)) + ", policy " +
         std::to_string(sched_getscheduler(0)) + ", rounding " + std::to_string(std::fegetround());
}

void changeEveryAttribute() {
  pinToOneCpu();
  const sched_param none{};
  ASSERT_EQ(sched_setscheduler(0, SCHED_BATCH, &none), 0);
  ASSERT_EQ(setpriority(PRIO_PROCESS, 0, 19), 0);
  ASSERT_EQ(std::fesetround(FE_UPWARD), 0);
}

ThreadFactory plainThreads() {
  return {.create = [](std::function<void()> body) { return std::thread(std::move(body)); }};
}

TEST(Inheritance, AWorkerGetsNothingFromItsFirstSubmitter) {
  for (const ThreadFactory& factory : {ThreadFactory(), plainThreads()}) {
    const Journal errors;
    ThreadPoolExecutor pool("made", sized(1),
                            {.threadFactory = factory, .onError = errors.onError()});
    EXPECT_EQ(onNewThread([&] {
                changeEveryAttribute();
                const std::string own = attributes();
                std::string workers = pool.submit(attributes).get();
                EXPECT_EQ(attributes(), own);
                return workers;
              }),
              attributes());
    EXPECT_THAT(errors.lines(), IsEmpty());
  }
}

TEST(Inheritance, AWorkerGetsEverythingFromItsPoolsMaker) {
  std::string makers;
  const auto timers = onNewThread([&] {
    changeEveryAttribute();
    makers = attributes();
    return executors::newScheduledThreadPool("made", 1);
  });
  EXPECT_NE(makers, attributes());
  EXPECT_EQ(timers->submit(attributes).get(), makers);
}

TEST(Inheritance, NorDoesTheHousekeeperGetAnythingFromWhoeverStartsIt) {
  std::promise<std::string> seen;
  ThreadPoolExecutor pool("kept", sized(1), quiet());
  const Occupation busy(pool);
  pool.execute([held = onDestruction([&] { seen.set_value(attributes()); })] {});
  onNewThread([&] {
    changeEveryAttribute();
    pool.reconfigure({.queueTimeout = 1ms});
  });
  EXPECT_EQ(seen.get_future().get(), attributes());
}

TEST(Inheritance, WhatAThreadFactoryChoseStays) {
  const auto create = [](std::function<void()> body) {
    return std::thread([body = std::move(body)] {
      setpriority(PRIO_PROCESS, 0, 19);
      std::fesetround(FE_DOWNWARD);
      body();
    });
  };
  ThreadPoolExecutor pool("custom", sized(1), {.threadFactory = {.create = create}});
  EXPECT_THAT(onNewThread([&] {
                pinToOneCpu();
                return pool.submit(attributes).get();
              }),
              std::to_string(cpuCount()) + " CPUs, nice 19, policy 0, rounding " +
                  std::to_string(FE_DOWNWARD));
}

TEST(Inheritance, UsableCpusIsTheSameOnAPinnedThread) {
  EXPECT_EQ(onNewThread([] {
              pinToOneCpu();
              return usableCpus();
            }),
            usableCpus());
}

bool blocks(int signal) {
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &mask);
  return sigismember(&mask, signal) == 1;
}

void blockOnly(int signal) {
  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, signal);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
}

TEST(Signals, WorkersBlockThoseThatWereBlockedWhenThePoolWasMadeOrItsFirstWorkerStarted) {
  onNewThread([] {
    blockOnly(SIGUSR1);
    ThreadPoolExecutor pool("masked", sized(2));
    blockOnly(SIGUSR2);
    const Occupation first(pool);
    blockOnly(SIGTERM);
    EXPECT_TRUE(
        pool.submit([] { return blocks(SIGUSR1) && blocks(SIGUSR2) && !blocks(SIGTERM); }).get());
    EXPECT_TRUE(blocks(SIGTERM) && !blocks(SIGUSR1));
  });
}

TEST(Signals, TheHousekeeperBlocksAllAndPassesNoneOfThatOn) {
  ThreadPoolExecutor fresh("fresh");
  ThreadPoolExecutor pool("masked", sized(1), quiet());
  const Occupation busy(pool);
  Future<bool> blockedInWorker =
      pool.submit([capture = onDestruction([] { EXPECT_TRUE(blocks(SIGTERM)); })] {})
          .then(fresh, [](const Future<void>&) { return blocks(SIGTERM); });
  pool.reconfigure({.queueTimeout = 1ms});
  EXPECT_FALSE(blockedInWorker.get());
}

}  // namespace
}  // namespace livepool::test
