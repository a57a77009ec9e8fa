#pragma once

// The workloads that every C++ pool runs. A pool is a class with `Pool(workers)` and a nested
// `Producer(pool)`, one for each submitting thread, with `post(f)` and perhaps its own `submit(f)`.

#include <future>
#include <latch>
#include <numeric>

#include "workloads/measure.h"

namespace bench {

inline constexpr std::int64_t mostInFlight = 65'536;
inline constexpr std::int64_t runNanos = 100'000'000;

/// Has every worker started, for pools that start them on demand.
template <class Pool>
void warmUp(Pool& pool, int workers) {
  Tally tally;
  typename Pool::Producer producer(pool);
  for (int i = 0; i < 2 * workers; ++i) {
    producer.post([&tally] {
      std::this_thread::sleep_for(1ms);
      tally.count();
    });
  }
  tally.await(std::int64_t{2} * workers);
}

/// Producers call `makeSubmitter()(tally)` as fast as they can. Returns nanoseconds for each task,
/// from the first submission until the last task has run, and notes how many each producer got in.
template <class MakeSubmitter>
double flood(const Request& request, MakeSubmitter makeSubmitter,
             std::vector<std::int64_t>* shares = nullptr) {
  constexpr std::int64_t stride = 512;
  Tally tally;
  std::atomic<std::int64_t> submitted = 0;
  std::atomic<std::int64_t> start = 0;
  std::latch ready(request.producers);
  std::vector<std::int64_t> counts(static_cast<std::size_t>(request.producers));
  onThreads(request.producers, [&](int index) {
    auto submit = makeSubmitter();
    ready.arrive_and_wait();
    std::int64_t unset = 0;
    start.compare_exchange_strong(unset, nanosNow());
    for (std::int64_t seenDone = 0; nanosNow() < start + runNanos * request.scale;) {
      const std::int64_t upTo = submitted += stride;
      while (upTo - seenDone > mostInFlight && upTo - (seenDone = tally.total()) > mostInFlight) {
        std::this_thread::sleep_for(50us);
      }
      for (std::int64_t i = 0; i < stride; ++i) submit(tally);
      counts[static_cast<std::size_t>(index)] += stride;
    }
  });
  tally.await(submitted);
  if (shares != nullptr) *shares = counts;
  return per(nanosNow() - start, submitted);
}

template <class Pool, class MakeTask>
double floodWith(Pool& pool, const Request& request, MakeTask makeTask,
                 std::vector<std::int64_t>* shares = nullptr) {
  return flood(
      request,
      [&] {
        return [producer = typename Pool::Producer(pool), makeTask](Tally& tally) mutable {
          producer.post(makeTask(tally));
        };
      },
      shares);
}

inline constexpr auto emptyTask = [](Tally& tally) { return [&tally] { tally.count(); }; };

template <std::size_t Bytes>
inline constexpr auto taskOfSize = [](Tally& tally) {
  std::array<char, Bytes - sizeof(void*)> cargo{};
  cargo.back() = 1;
  return [&tally, cargo] {
    if (cargo.back() == 1) tally.count();
  };
};

/// The pool's own future, or `std::future` where it has none.
template <class Producer, class F>
auto submitTo(Producer& producer, F task) {
  if constexpr (requires { producer.submit(task); }) {
    return producer.submit(task);
  } else {
    auto packaged = std::make_shared<std::packaged_task<int()>>(task);
    std::future<int> future = packaged->get_future();
    producer.post([packaged] { (*packaged)(); });
    return future;
  }
}

/// Calls `round`, which returns how many operations it did, for the length of a run.
template <class Round>
double nanosPerOperation(const Request& request, Round round) {
  const std::int64_t start = nanosNow();
  std::int64_t operations = 0;
  while (nanosNow() < start + runNanos * request.scale) operations += round();
  return per(nanosNow() - start, operations);
}

/// Submits `request.size` tasks, then gets each result; a size of 1 is a round trip.
template <class Pool>
double futures(Pool& pool, const Request& request) {
  typename Pool::Producer producer(pool);
  const auto one = [] { return 1; };
  std::vector<decltype(submitTo(producer, one))> pending;
  return nanosPerOperation(request, [&] {
    std::int64_t sum = 0;
    const std::int64_t rounds = std::max<std::int64_t>(1, 16 / request.size);
    for (std::int64_t round = 0; round < rounds; ++round) {
      for (std::int64_t i = 0; i < request.size; ++i) pending.push_back(submitTo(producer, one));
      for (auto& future : pending) sum += std::move(future).get();
      pending.clear();
    }
    require(sum == rounds * request.size, "a future gave the wrong value");
    return sum;
  });
}

template <class Pool>
struct Tree {
  void grow(int depth) {
    for (int child = 0; depth > 0 && child < 2; ++child)
      pool.postFromTask([this, depth] { grow(depth - 1); });
    tally.count();
  }
  Pool& pool;
  Tally tally{};
};

/// Binary trees of 65,535 tasks, each submitted by its parent.
template <class Pool>
double tree(Pool& pool, const Request& request) {
  constexpr int depth = 15;
  constexpr std::int64_t nodes = (2 << depth) - 1;
  Tree<Pool> forest{pool};
  typename Pool::Producer producer(pool);
  std::int64_t expected = 0;
  return nanosPerOperation(request, [&] {
    producer.post([&forest] { forest.grow(depth); });
    forest.tally.await(expected += nodes);
    return nodes;
  });
}

/// `request.size` tasks a second. Returns the median start latency, or the process's CPU per task.
template <class Pool>
double trickle(Pool& pool, const Request& request, bool wantsCpu) {
  std::vector<std::int64_t> latencies(
      static_cast<std::size_t>(request.size * request.scale * 3 / 10));
  Tally tally;
  typename Pool::Producer producer(pool);
  const std::int64_t cpuBefore = cpuNanos();
  auto next = std::chrono::steady_clock::now();
  for (std::int64_t& latency : latencies) {
    std::this_thread::sleep_until(next += std::chrono::nanoseconds(1s) / request.size);
    producer.post([&latency, &tally, sent = nanosNow()] {
      latency = nanosNow() - sent;
      tally.count();
    });
  }
  tally.await(std::ssize(latencies));
  return wantsCpu ? per(cpuNanos() - cpuBefore, std::ssize(latencies)) : percentile(latencies, 0.5);
}

/// CPU nanoseconds that other threads use in a second, starting 20 ms after a burst.
template <class Pool>
double idle(Pool& pool, const Request& request) {
  floodWith(pool, request, emptyTask);
  std::this_thread::sleep_for(20ms);
  const auto others = [] { return cpuNanos() - cpuNanos(CLOCK_THREAD_CPUTIME_ID); };
  const std::int64_t before = others();
  std::this_thread::sleep_for(200ms);
  return static_cast<double>(std::max<std::int64_t>(0, others() - before) * 5);
}

/// The 99.9th percentile of the time that one submission takes.
template <class Pool>
double submitTail(Pool& pool, const Request& request) {
  std::vector<std::vector<std::int32_t>> times(static_cast<std::size_t>(request.producers));
  std::atomic<std::size_t> next = 0;
  flood(request, [&] {
    std::vector<std::int32_t>& own = times[next++];
    own.reserve(std::size_t{4'000'000} * static_cast<std::size_t>(request.scale));
    return [producer = typename Pool::Producer(pool), &own](Tally& tally) mutable {
      const std::int64_t start = nanosNow();
      producer.post(emptyTask(tally));
      own.push_back(static_cast<std::int32_t>(nanosNow() - start));
    };
  });
  std::vector<std::int32_t> all;
  for (const auto& own : times) all.insert(all.end(), own.begin(), own.end());
  return percentile(all, 0.999);
}

/// An even share divided by the smallest share that any producer got: 1 is perfectly fair.
template <class Pool>
double unfairness(Pool& pool, Request request) {
  request.scale *= 5;
  std::vector<std::int64_t> shares;
  floodWith(pool, request, emptyTask, &shares);
  return per(std::accumulate(shares.begin(), shares.end(), std::int64_t{0}),
             std::ssize(shares) * std::max<std::int64_t>(1, std::ranges::min(shares)));
}

/// After `request.size` tiny tasks, one that blocks: the 99th percentile of the next one's wait.
template <class Pool>
double behindBlocked(Pool& pool, const Request& request) {
  const std::int64_t tiny = request.size;
  typename Pool::Producer producer(pool);
  Tally tally;
  std::vector<std::int64_t> waits(std::size_t{200} * static_cast<std::size_t>(request.scale));
  std::int64_t expected = 0;
  for (std::int64_t& wait : waits) {
    std::atomic<std::int64_t> blockedAt = 0;
    std::atomic<std::int64_t> startedAt = 0;
    for (std::int64_t i = 0; i < tiny; ++i) producer.post(emptyTask(tally));
    producer.post([&] {
      blockedAt = nanosNow();
      std::this_thread::sleep_for(2ms);
      tally.count();
    });
    const std::int64_t sentAt = nanosNow();
    producer.post([&] {
      startedAt = nanosNow();
      tally.count();
    });
    tally.await(expected += tiny + 2);
    wait = std::max<std::int64_t>(0, startedAt - std::max(sentAt, blockedAt.load()));
  }
  return percentile(waits, 0.99);
}

template <class Pool>
Result runCommon(const Request& request) {
  const std::string& name = request.workload;
  Pool pool(request.workers);
  warmUp(pool, request.workers);
  if (name == "empty") return floodWith(pool, request, emptyTask);
  if (name == "capture") {
    return request.size == 48 ? floodWith(pool, request, taskOfSize<48>)
                              : floodWith(pool, request, taskOfSize<200>);
  }
  if (name == "spin" || name == "sleep") {
    return floodWith(pool, request, [nanos = request.size, sleeps = name == "sleep"](Tally& tally) {
      return [&tally, time = static_cast<std::int32_t>(nanos), sleeps] {
        sleeps ? std::this_thread::sleep_for(std::chrono::nanoseconds(time)) : spinFor(time);
        tally.count();
      };
    });
  }
  if (name == "futures") return futures(pool, request);
  if (name == "tree") return tree(pool, request);
  if (name == "latency" || name == "cpu") return trickle(pool, request, name == "cpu");
  if (name == "idle") return idle(pool, request);
  if (name == "tail") return submitTail(pool, request);
  if (name == "unfairness") return unfairness(pool, request);
  if (name == "behind") return behindBlocked(pool, request);
  return std::nullopt;
}

/// The producer of a pool whose own `post` serves every thread.
template <class Pool>
struct SharedProducer {
  explicit SharedProducer(Pool& target) : pool(target) {}

  template <class F>
  void post(F&& task) {
    pool.postFromTask(std::forward<F>(task));
  }
  template <class F>
  auto submit(F task)
    requires requires(Pool& any) { any.submit(task); }
  {
    return pool.submit(task);
  }

  Pool& pool;
};

/// Scattered over an hour, starting an hour from now.
inline std::chrono::microseconds timerDelay(std::int64_t index) {
  return 1h + std::chrono::microseconds(index * 2'654'435'761 % 3'600'000'000);
}

}  // namespace bench
