// Each way into livepool, and each feature that costs something.

#include <livepool/completion_service.h>
#include <livepool/keyed_executor.h>
#include <livepool/scheduled_executor.h>
#include <livepool/task_group.h>
#include <malloc.h>

#include <coroutine>
#include <deque>
#include <map>

#include "contestants/livepool.h"

namespace bench {
namespace {

using livepool::Future;
using livepool::ThreadPoolExecutor;

/// Floods a pool through `submit(pool, task, n)`, where `n` counts the producer's submissions.
template <class Submit>
double through(const Request& request, Submit submit, const livepool::PoolConfig& config = {},
               livepool::PoolOptions options = {}) {
  Livepool subject(request.workers, config, std::move(options));
  subject.pool.prestartAllCoreThreads();
  return flood(request, [&] {
    return [&, n = 0U](Tally& tally) mutable { submit(subject.pool, emptyTask(tally), n++); };
  });
}

constexpr auto execute = [](ThreadPoolExecutor& pool, auto task, unsigned) {
  pool.execute(std::move(task));
};

livepool::PoolConfig blockingAt(std::int64_t capacity) {
  return {.queueCapacity = static_cast<int>(capacity),
          .rejectHandler = livepool::RejectHandler::block()};
}

/// Times `round(pool, size)`, which does that many operations.
template <class Round>
double inRounds(const Request& request, Round round) {
  Livepool subject(request.workers);
  const std::int64_t size = request.size * request.scale;
  return nanosPerOperation(request, [&] {
    require(round(subject.pool, size) == size, "a round gave the wrong result");
    return size;
  });
}

constexpr auto one = [] { return 1; };

struct Detached {
  struct promise_type {
    static Detached get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };
};

Detached hop(ThreadPoolExecutor& pool, std::int64_t hops, bool awaitsFutures,
             std::promise<std::int64_t> done) {
  std::int64_t made = 0;
  while (made < hops) {
    if (awaitsFutures) {
      made += co_await pool.submit(one);
    } else {
      co_await pool.schedule();
      ++made;
    }
  }
  done.set_value(made);
}

double coroutine(const Request& request, bool awaitsFutures) {
  return inRounds(request, [&](ThreadPoolExecutor& pool, std::int64_t size) {
    std::promise<std::int64_t> done;
    std::future<std::int64_t> made = done.get_future();
    hop(pool, size, awaitsFutures, std::move(done));
    return made.get();
  });
}

double keyed(const Request& request) {
  Livepool subject(request.workers);
  livepool::KeyedExecutor<unsigned> keys(subject.pool, {.capacity = livepool::unbounded});
  return flood(request, [&] {
    return [&, n = 0U](Tally& tally) mutable {
      keys.execute(n++ % static_cast<unsigned>(request.size * request.scale), emptyTask(tally));
    };
  });
}

double timers(const Request& request) {
  const std::int64_t count = request.size * request.scale;
  livepool::ScheduledThreadPoolExecutor pool(
      "timers", {.corePoolSize = request.workers, .queueCapacity = livepool::unbounded});
  std::vector<Future<void>> pending;
  pending.reserve(static_cast<std::size_t>(count));
  const std::int64_t start = nanosNow();
  for (std::int64_t i = 0; i < count; ++i) pending.push_back(pool.schedule([] {}, timerDelay(i)));
  for (Future<void>& timer : pending) timer.cancel();
  pending.clear();
  const double nanos = per(nanosNow() - start, count);
  require(pool.stats().droppedTaskCount == count, "a timer was left");
  return nanos;
}

double dueTimers(const Request& request) {
  livepool::ScheduledThreadPoolExecutor pool("timers", {.corePoolSize = request.workers});
  return flood(request,
               [&] { return [&](Tally& tally) { pool.schedule(emptyTask(tally), 100us); }; });
}

/// Bytes of heap for each queued task, or bytes in all that are still held after the burst.
double memory(const Request& request, bool afterwards) {
  const auto heap = [] {
    return static_cast<std::int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd);
  };
  const std::int64_t count = request.size * request.scale;
  Tally tally;
  std::latch gate(1);
  Livepool subject(1);
  subject.pool.execute([&] { gate.wait(); });
  const std::int64_t before = heap();
  for (std::int64_t i = 0; i < count; ++i) subject.pool.execute(emptyTask(tally));
  const std::int64_t during = heap();
  gate.count_down();
  subject.pool.awaitIdle();
  tally.await(count);
  return afterwards ? static_cast<double>(heap() - before) : per(during - before, count);
}

/// Nanoseconds for each of `request.size` things that exist at once, from the first to the last.
double atScale(const Request& request) {
  const int count = static_cast<int>(request.size);
  const std::int64_t start = nanosNow();
  {
    std::latch gate(1);
    std::deque<ThreadPoolExecutor> pools;
    const bool manyPools = request.workload == "manyPools";
    const livepool::PoolConfig config{.corePoolSize = request.workload == "manyThreads" ? count : 1,
                                      .queueCapacity = livepool::unbounded};
    for (int i = 0; i < count; ++i) {
      if (manyPools || i == 0) pools.emplace_back("scale", config);
      pools.back().execute([&gate] { gate.wait(); });
    }
    gate.count_down();
  }
  return per(nanosNow() - start, count);
}

const std::map<std::string, double (*)(const Request&)> features{
    {"bounded",
     [](const Request& request) { return through(request, execute, blockingAt(request.size)); }},
    {"boundedShares",
     [](const Request& request) {
       Livepool subject(request.workers, blockingAt(request.size));
       return unfairness(subject, request);
     }},
    {"tryExecute",
     [](const Request& request) {
       return through(request, [](ThreadPoolExecutor& pool, auto task, unsigned) {
         require(pool.tryExecute(std::move(task)), "refused");
       });
     }},
    {"interface",
     [](const Request& request) {
       return through(request, [](livepool::Executor& any, auto task, unsigned) {
         any.execute(std::move(task));
       });
     }},
    {"submit",
     [](const Request& request) {
       return through(request, [](ThreadPoolExecutor& pool, auto task, unsigned) {
         pool.submit(std::move(task));
       });
     }},
    {"named",
     [](const Request& request) {
       return through(request, [](ThreadPoolExecutor& pool, auto task, unsigned) {
         pool.execute(std::move(task), {.name = "resize thumbnail"});
       });
     }},
    {"priorities",
     [](const Request& request) {
       return through(request, [](ThreadPoolExecutor& pool, auto task, unsigned n) {
         pool.execute(std::move(task), {.priority = static_cast<livepool::Priority>(n % 3)});
       });
     }},
    {"stopToken",
     [](const Request& request) {
       return through(request, [](ThreadPoolExecutor& pool, auto task, unsigned) {
         pool.execute([task](const std::stop_token&) { task(); });
       });
     }},
    {"hook",
     [](const Request& request) {
       return through(request, execute, {},
                      {.hooks = {std::make_shared<livepool::ExecutorHooks>()}});
     }},
    {"decorator",
     [](const Request& request) {
       return through(request, execute, {},
                      {.taskDecorator = [] { return [](livepool::Task& task) { task(); }; }});
     }},
    {"timeouts",
     [](const Request& request) {
       return through(request, execute, {.queueTimeout = 10s, .runTimeout = 10s});
     }},
    {"threadsFirst",
     [](const Request& request) {
       return through(
           request, execute,
           {.maximumPoolSize = 2 * request.workers, .growth = livepool::Growth::threadsFirst});
     }},
    {"callerRuns",
     [](const Request& request) {
       return through(
           request, execute,
           {.queueCapacity = 1024, .rejectHandler = livepool::RejectHandler::callerRuns()});
     }},
    {"invokeAll",
     [](const Request& request) {
       return inRounds(request, [](ThreadPoolExecutor& pool, std::int64_t size) {
         std::int64_t sum = 0;
         for (Future<int>& future :
              pool.invokeAll(std::vector(static_cast<std::size_t>(size), one)))
           sum += future.get();
         return sum;
       });
     }},
    {"taskGroup",
     [](const Request& request) {
       Tally tally;
       return inRounds(request, [&](ThreadPoolExecutor& pool, std::int64_t size) {
         const std::int64_t before = tally.total();
         livepool::TaskGroup group(pool);
         for (std::int64_t i = 0; i < size; ++i) group.run(emptyTask(tally));
         group.wait();
         return tally.total() - before;
       });
     }},
    {"completion",
     [](const Request& request) {
       return inRounds(request, [](ThreadPoolExecutor& pool, std::int64_t size) {
         livepool::CompletionService<int> results(pool);
         for (std::int64_t i = 0; i < size; ++i) results.submit(one);
         std::int64_t sum = 0;
         while (results.pending() > 0) sum += results.take().get();
         return sum;
       });
     }},
    {"then",
     [](const Request& request) {
       return inRounds(request, [](ThreadPoolExecutor& pool, std::int64_t size) {
         Future<int> chain = pool.submit(one);
         for (std::int64_t i = 1; i < size; ++i)
           chain = chain.then(pool, [](int n) { return n + 1; });
         return chain.get();
       });
     }},
    {"cancel",
     [](const Request& request) {
       return inRounds(request, [](ThreadPoolExecutor& pool, std::int64_t size) {
         std::promise<void> gate;
         const Future<void> blocker = pool.submit([opened = gate.get_future()] { opened.wait(); });
         std::int64_t cancelled = 0;
         for (std::int64_t i = 0; i < size; ++i) cancelled += pool.submit(one).cancel() ? 1 : 0;
         gate.set_value();
         return cancelled;
       });
     }},
    {"coSchedule", [](const Request& request) { return coroutine(request, false); }},
    {"coFuture", [](const Request& request) { return coroutine(request, true); }},
    {"keyed", keyed},
    {"manyPools", atScale},
    {"manyThreads", atScale},
    {"manyTasks", atScale},
    {"timers", timers},
    {"dueTimers", dueTimers},
    {"memory", [](const Request& request) { return memory(request, false); }},
    {"memoryAfter", [](const Request& request) { return memory(request, true); }},
};

}  // namespace

Result runFeature(const Request& request) {
  const auto feature = features.find(request.workload);
  return feature == features.end() ? Result() : feature->second(request);
}

}  // namespace bench
