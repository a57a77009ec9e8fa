// Adaptive growth against the best fixed size, on loads that always have more work waiting.

#include <condition_variable>
#include <mutex>

#include "contestants/livepool.h"

namespace bench {
namespace {

constexpr int maximumThreads = 256;

/// The values of `Request::size`. `changing` is `sleep` and then `downstream`.
enum class Load { cpu, sleep, mix, lock, downstream, changing };

/// Something that serves a limited number of callers at once.
class Slots {
 public:
  explicit Slots(int count) : free_(count) {}

  void use(std::chrono::milliseconds time) {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [&] { return free_ > 0; });
    --free_;
    lock.unlock();
    std::this_thread::sleep_for(time);
    lock.lock();
    ++free_;
    freed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  int free_;
};

void burn(std::chrono::nanoseconds time) {
  const std::int64_t end = cpuNanos(CLOCK_THREAD_CPUTIME_ID) + time.count();
  while (cpuNanos(CLOCK_THREAD_CPUTIME_ID) < end) spinFor(20'000);
}

/// A pool with twice as many self-renewing tasks as it could have threads.
class Loaded {
 public:
  Loaded(Load kind, const livepool::PoolConfig& config) : load(kind), pool("adaptive", config) {
    for (int i = 0; i < 2 * maximumThreads; ++i) renew();
  }
  ~Loaded() { pool.shutdownNow(); }

  struct Reading {
    double throughput;
    double threads;
  };
  Reading measure(std::chrono::milliseconds time) const {
    constexpr int steps = 20;
    const std::int64_t before = pool.stats().completedTaskCount;
    const std::int64_t start = nanosNow();
    std::int64_t threads = 0;
    for (int i = 0; i < steps; ++i) {
      std::this_thread::sleep_for(time / steps);
      threads += pool.stats().poolSize;
    }
    return {per(pool.stats().completedTaskCount - before, nanosNow() - start), per(threads, steps)};
  }

  std::atomic<Load> load;

 private:
  void renew() {
    static_cast<void>(pool.tryExecute([this] {
      const Load now = load;
      if (now == Load::cpu || now == Load::mix) burn(now == Load::cpu ? 1000us : 500us);
      if (now == Load::sleep || now == Load::mix)
        std::this_thread::sleep_for(now == Load::sleep ? 10ms : 5ms);
      if (now == Load::lock) lock_.use(1ms);
      if (now == Load::downstream) downstream_.use(2ms);
      renew();
    }));
  }

  Slots lock_{1};
  Slots downstream_{8};
  livepool::ThreadPoolExecutor pool;
};

struct Outcome {
  /// The best fixed size's throughput over adaptive's, and adaptive's threads over those allowed.
  double slowdown = 0;
  double threadUse = 0;
};

Outcome compare(Load load) {
  const Load last = load == Load::changing ? Load::downstream : load;
  std::vector<std::pair<int, double>> fixed;
  double best = 0;
  for (const int size : {1, 2, 4, 6, 8, 12, 16, 20, 24, 32, 64, 128, 232, maximumThreads}) {
    const Loaded subject(last, {.corePoolSize = size});
    std::this_thread::sleep_for(50ms);
    best = std::max(best, fixed.emplace_back(size, subject.measure(300ms).throughput).second);
  }
  const int smallest =
      std::ranges::find_if(fixed, [&](const auto& run) { return run.second >= 0.9 * best; })->first;

  Loaded subject(
      load == Load::changing ? Load::sleep : load,
      {.corePoolSize = 1, .maximumPoolSize = maximumThreads, .growth = livepool::Growth::adaptive});
  if (load == Load::changing) std::this_thread::sleep_for(5s);
  subject.load = last;
  std::this_thread::sleep_for(8s);
  const Loaded::Reading reading = subject.measure(2s);
  return {best / reading.throughput, reading.threads / (2 * smallest + 2)};
}

}  // namespace

/// `adaptiveThreads` gives the other figure of the `adaptive` run that came before it.
Result runAdaptive(const Request& request) {
  static std::optional<std::pair<std::int64_t, Outcome>> last;
  if (!request.workload.starts_with("adaptive")) return std::nullopt;
  const bool wantsThreads = request.workload == "adaptiveThreads";
  if (!wantsThreads || !last || last->first != request.size)
    last = {request.size, compare(static_cast<Load>(request.size))};
  return wantsThreads ? last->second.threadUse : last->second.slowdown;
}

}  // namespace bench
