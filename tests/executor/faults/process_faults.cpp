// Things that happen to a whole process. process_faults_test.cpp runs each by name.

#include <fcntl.h>
#include <livepool/blocking_queue.h>
#include <livepool/completion_service.h>
#include <livepool/executors.h>
#include <livepool/registry.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <latch>
#include <map>

namespace {

using namespace livepool;
using namespace std::chrono_literals;

void say(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

void forkWhileBusy() {
  std::latch gate(1);
  ThreadPoolExecutor pool("parent", {.corePoolSize = 1, .runTimeout = 1h});
  ScheduledThreadPoolExecutor timers("timers");
  timers.scheduleAtFixedRate([] {}, 0s, 10us);
  Future<void> blocked = pool.submit([&] { gate.wait(); });
  const pid_t child = fork();
  if (child == 0) {
    for (const std::function<void()>& use : std::vector<std::function<void()>>{
             [&] { pool.execute([] {}); }, [&] { pool.stats(); }, [&] { pool.shutdown(); },
             [&] { timers.execute([] {}); }, [&] { blocked.get(); }}) {
      try {
        use();
      } catch (const std::logic_error& error) {
        say(std::string("child: ") + error.what());
      }
    }
    return;  // destroys the pools
  }
  int status = -1;
  waitpid(child, &status, 0);
  gate.count_down();
  say("child's status " + std::to_string(status) + ", parent " +
      std::to_string(pool.submit([] { return 1; }).get()));
}

void exitWithStaticPools() {
  static ThreadPoolExecutor pool("static", {.corePoolSize = 2, .queueTimeout = 1h});
  static std::latch queued(1);
  pool.execute([] {
    queued.wait();
    std::exit(0);  // runs the pool's destructor on its own worker
  });
  pool.execute([] { queued.wait(); });
  pool.execute([] { say("the queue was drained"); });
  queued.count_down();
  pause();
}

/// A task on another thread calls `exit` while `wait` waits for it, from a task of a static pool.
template <void (*wait)(Executor&, const std::function<void()>&)>
void exitInAwaitedTask() {
  static ThreadPoolExecutor pool("static", {.corePoolSize = 3});
  pool.submit([] { pool.submit([] { wait(pool, [] { std::exit(0); }); }).get(); }).get();
  std::abort();
}

void byGet(Executor& pool, const std::function<void()>& task) {
  pool.submit(task).then(pool, [] {}).get();
}
void byPolling(Executor& pool, const std::function<void()>& task) {
  for (const Future<void> future = pool.submit(task); !future.waitFor(50ms);) continue;
}
void byInvokeAny(Executor& pool, const std::function<void()>& task) {
  pool.invokeAny(std::array{task});
}
void byTake(Executor& pool, const std::function<void()>& task) {
  CompletionService<void> children(pool);
  children.submit(task);
  children.take();
}
void inAnotherPool(Executor& /*pool*/, const std::function<void()>& task) {
  static ThreadPoolExecutor other("other");
  other.submit(task).get();
}

void exitAheadOfAwaitedTask() {
  static ThreadPoolExecutor exiting("exiting", {.corePoolSize = 1});
  static ThreadPoolExecutor waiting("waiting", {.corePoolSize = 1});
  exiting.execute([] {
    while (exiting.stats().queueSize == 0) std::this_thread::yield();
    std::exit(0);
  });
  waiting.execute([] { exiting.submit([] {}).wait(); });
  pause();
}

ThreadPoolExecutor& globalPool() {
  static ThreadPoolExecutor pool("global", {.corePoolSize = 1, .queueTimeout = 1h});
  return pool;
}

void blockSignalAfterMakingPool() {
  globalPool();
  sigset_t term;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &term, nullptr);
  globalPool().submit([] { kill(getpid(), SIGTERM); }).get();
  int received = 0;
  sigwait(&term, &received);
  say(received == SIGTERM ? "main took the signal" : "another signal");
}

/// Returns in the child. The parent exits with its status.
void daemonise() {
  const pid_t child = fork();
  if (child == 0) return;
  int status = -1;
  waitpid(child, &status, 0);
  std::exit(status == 0 ? 0 : 1);
}

void forkBeforeAnyThread() {
  ScheduledThreadPoolExecutor timers("timers");
  globalPool().reconfigure({.queueTimeout = 2h});
  daemonise();
  const Future<void> busy = globalPool().submit([](const std::stop_token& token) {
    while (!token.stop_requested()) std::this_thread::yield();
  });
  globalPool().reconfigure({.runTimeout = 1ms});
  say(timers.schedule([] {}, 1ms).then(globalPool(), [] { return "ran in the child"; }).get());
}

/// Says the nice value and the policy of a worker that a thread with the worst of each starts.
void sayWhatAnIdleSubmitterGets(ThreadPoolExecutor& pool) {
  const int nice = getpriority(PRIO_PROCESS, 0);
  std::jthread([&] {
    const sched_param none{};
    if (setpriority(PRIO_PROCESS, 0, 19) != 0 || sched_setscheduler(0, SCHED_IDLE, &none) != 0 ||
        setpriority(PRIO_PROCESS, 0, nice) == 0) {
      say("the submitter is not stuck at a low priority");
    }
    pool.submit([&] {
          say("nicer by " + std::to_string(getpriority(PRIO_PROCESS, 0) - nice) + ", policy " +
              std::to_string(sched_getscheduler(0)));
        })
        .get();
  });
}

template <bool forks>
void submitNicedWithoutPrivilege() {
  const rlimit none{0, 0};
  constexpr uid_t nobody = 65534;
  if (setrlimit(RLIMIT_NICE, &none) != 0 || (getuid() == 0 && setuid(nobody) != 0)) std::abort();
  ThreadPoolExecutor pool("unprivileged", {.corePoolSize = 2});
  if (forks) {
    daemonise();
    pool.prestartCoreThread();
  }
  sayWhatAnIdleSubmitterGets(pool);
}

void runOutOfDescriptors() {
  const rlimit few{32, 32};
  setrlimit(RLIMIT_NOFILE, &few);
  std::vector<int> hoard;
  for (int descriptor = 0; (descriptor = open("/dev/null", O_RDONLY)) >= 0;)
    hoard.push_back(descriptor);
  {
    ThreadPoolExecutor pool("starved", {.maximumPoolSize = 4, .growth = Growth::adaptive});
    pool.submit([] { std::this_thread::sleep_for(1ms); }).get();
    pool.reconfigure({.threadNamePrefix = "renamed-"});
    say("ran " + std::to_string(pool.managed()->metrics().runTime.count()));
  }
  for (const int descriptor : hoard) close(descriptor);
}

void beStoppedAndContinued() {
  ScheduledThreadPoolExecutor timers("timers");
  ThreadPoolExecutor pool("busy", {.corePoolSize = 2, .rejectHandler = RejectHandler::block()});
  const Future<void> ticks = timers.scheduleAtFixedRate([] {}, 0s, 1ms);
  say("started");
  std::int64_t submitted = 0;
  for (const auto end = std::chrono::steady_clock::now() + 30s;
       timers.managed()->metrics().missedTicks < 150 && std::chrono::steady_clock::now() < end;
       ++submitted) {
    pool.execute([] {});
  }
  pool.awaitIdle();
  say(timers.managed()->metrics().missedTicks >= 150 ? "ticks were skipped" : "ticks were made up");
  say("lost " + std::to_string(submitted - pool.stats().completedTaskCount));
}

std::atomic<time_t> wallClockLead = 0;

/// To a wait on the wall clock, a reading that leads the kernel's is a clock set back since.
void waitAsWallClockIsSetBack() {
  wallClockLead = 86'400;
  BlockingQueue<int> empty(1);
  ThreadPoolExecutor pool("wall");
  ScheduledThreadPoolExecutor timers("timers");
  const auto untilStopped = [](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::this_thread::sleep_for(1ms);
  };
  timers.schedule([] {}, 5ms).get();
  if (!empty.poll(5ms)) say("queue");
  if (!CompletionService<void>(pool).poll(5ms)) say("service");
  if (!timers.schedule([] {}, 1h).waitFor(5ms)) say("future");
  if (!pool.awaitTermination(5ms)) say("termination");
  try {
    pool.invokeAny(std::array{untilStopped}, 5ms);
  } catch (const TimedOut&) {
    say("any");
  }
  timers.shutdownNow();
}

/// Prints the wake-ups and the milliseconds of CPU during 200 ms with nothing to do but wait.
void idleInEveryConfig() {
  std::vector<std::unique_ptr<ExecutorService>> pools;
  for (const PoolConfig& config : std::vector<PoolConfig>{
           {},
           {.corePoolSize = 0, .keepAlive = 0s},
           {.keepAlive = 1ns, .queueCapacity = 0},
           {.queueTimeout = 1ms, .runTimeout = 1us},
           {.corePoolSize = 1, .maximumPoolSize = 8, .growth = Growth::adaptive}}) {
    pools.push_back(std::make_unique<ThreadPoolExecutor>("idle", config));
    pools.back()->submit([] {}).wait();
  }
  ScheduledThreadPoolExecutor timers("timers",
                                     {.corePoolSize = 0, .keepAlive = 1ns, .runTimeout = 1us});
  const Future<void> far = timers.schedule([] {}, 1h);
  BlockingQueue<int> empty(1);
  ThreadPoolExecutor takers("takers", {.corePoolSize = 2});
  CompletionService<void> results(takers);
  const auto take = [&] { empty.take(); };
  results.submit(take);
  const std::jthread taker([&] { results.take(); });
  const std::jthread racer([&] { takers.invokeAny(std::array{take}); });
  const auto usage = [] {
    rusage self{};
    getrusage(RUSAGE_SELF, &self);
    return std::pair(self.ru_nvcsw, std::clock());
  };
  std::this_thread::sleep_for(500ms);  // two of adaptive growth's ticks
  const auto before = usage();
  std::this_thread::sleep_for(200ms);
  say(std::to_string(usage().first - before.first) + " " +
      std::to_string((usage().second - before.second) * 1000 / CLOCKS_PER_SEC));
  empty.close();
}

}  // namespace

extern "C" int clock_gettime(clockid_t id, timespec* tp) noexcept {
  const auto result = static_cast<int>(syscall(SYS_clock_gettime, id, tp));
  if (id == CLOCK_REALTIME) tp->tv_sec += wallClockLead;
  return result;
}

int main(int /*argc*/, char** argv) {
  const std::map<std::string, void (*)()> faults{{"fork", forkWhileBusy},
                                                 {"exit", exitWithStaticPools},
                                                 {"exit-get", exitInAwaitedTask<byGet>},
                                                 {"exit-poll", exitInAwaitedTask<byPolling>},
                                                 {"exit-any", exitInAwaitedTask<byInvokeAny>},
                                                 {"exit-take", exitInAwaitedTask<byTake>},
                                                 {"exit-other", exitInAwaitedTask<inAnotherPool>},
                                                 {"exit-ahead", exitAheadOfAwaitedTask},
                                                 {"signal", blockSignalAfterMakingPool},
                                                 {"fork-unused", forkBeforeAnyThread},
                                                 {"niced", submitNicedWithoutPrivilege<false>},
                                                 {"fork-niced", submitNicedWithoutPrivilege<true>},
                                                 {"descriptors", runOutOfDescriptors},
                                                 {"stop", beStoppedAndContinued},
                                                 {"wall-clock", waitAsWallClockIsSetBack},
                                                 {"idle", idleInEveryConfig}};
  faults.at(argv[1])();
}
