#pragma once

#include <livepool/thread_pool_executor.h>

#include "workloads/common.h"

namespace bench {

/// livepool through its public API. Its metrics are always on.
struct Livepool {
  using Producer = SharedProducer<Livepool>;

  explicit Livepool(int workers, livepool::PoolConfig config = {},
                    livepool::PoolOptions options = {})
      : pool("bench", completed(std::move(config), workers), std::move(options)) {}

  template <class F>
  void postFromTask(F&& task) {
    pool.execute(std::forward<F>(task));
  }
  template <class F>
  auto submit(F task) {
    return pool.submit(std::move(task));
  }

  static livepool::PoolConfig completed(livepool::PoolConfig config, int workers) {
    config.corePoolSize = workers;
    config.queueCapacity = config.queueCapacity.value_or(livepool::unbounded);
    return config;
  }

  livepool::ThreadPoolExecutor pool;
};

/// Workloads that only livepool runs. Each returns nothing for a name that is not its own.
Result runFeature(const Request& request);
Result runAdmin(const Request& request);
Result runAdaptive(const Request& request);

}  // namespace bench
