// Three pools that feed each other drain on SIGTERM within one deadline, and are scraped meanwhile.

#include <livepool/admin_server.h>
#include <livepool/executors.h>

#include <atomic>
#include <csignal>
#include <print>
#include <thread>

using namespace std::chrono_literals;

int main() {
  // Before any pool is made: workers get the mask of the thread that makes their pool.
  sigset_t stopSignals;
  sigemptyset(&stopSignals);
  sigaddset(&stopSignals, SIGTERM);
  sigaddset(&stopSignals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stopSignals, nullptr);

  std::atomic<int> stored = 0;
  const auto fetch = livepool::executors::newFixedThreadPool("fetch", 4);
  const auto parse = livepool::executors::newCpuBoundPool("parse");
  const auto store = livepool::executors::newFixedThreadPool("store", 8);
  livepool::Registry pools;
  for (livepool::Pool* pool : {fetch.get(), parse.get(), store.get()}) pools.add(*pool);
  const livepool::AdminServer admin(pools, {.port = 0});

  int received = 0;
  const timespec gap{.tv_sec = 0, .tv_nsec = 200'000'000};
  do {
    ++received;
    fetch->submit([] { std::this_thread::sleep_for(100ms); })
        .then(*parse, [] { return 1; })
        .then(*store, [&stored](int rows) {
          std::this_thread::sleep_for(1s);
          stored += rows;
        });
    if (received == 1) std::println(stderr, "Metrics on port {}", admin.port());
  } while (sigtimedwait(&stopSignals, nullptr, &gap) < 0);

  std::println(stderr, "Draining");
  for (const auto& [pool, task] : pools.drain(20s)) {
    std::println("Still running in {}: {}", pool, livepool::toString(task.site));
  }
  std::println("{} of {} stored", stored.load(), received);
}
