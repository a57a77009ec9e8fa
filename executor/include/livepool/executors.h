#pragma once

#include <livepool/scheduled_executor.h>
#include <livepool/thread_pool_executor.h>

#include <memory>
#include <string>

/// The common pools, all bounded. Each can be reconfigured like any other.
namespace livepool::executors {

/// `threads` threads and a queue of 65,536. When that is full, submitters wait.
std::unique_ptr<ThreadPoolExecutor> newFixedThreadPool(std::string name, int threads,
                                                       PoolOptions options = {});

/// A fixed pool of one thread, which runs tasks of one priority in order. No change can give it a
/// second thread or `callerRuns`.
std::unique_ptr<ThreadPoolExecutor> newSingleThreadExecutor(std::string name,
                                                            PoolOptions options = {});

/// No queue: an idle thread takes each task, or a new one, up to `threadLimit`. Then it throws.
std::unique_ptr<ThreadPoolExecutor> newCachedThreadPool(std::string name, PoolOptions options = {});

/// A fixed pool of `usableCpus() + 1` threads.
std::unique_ptr<ThreadPoolExecutor> newCpuBoundPool(std::string name, PoolOptions options = {});

/// A fixed pool of `2 * usableCpus()` threads.
std::unique_ptr<ThreadPoolExecutor> newIoBoundPool(std::string name, PoolOptions options = {});

std::unique_ptr<ScheduledThreadPoolExecutor> newScheduledThreadPool(std::string name, int threads,
                                                                    PoolOptions options = {});

/// No change can give it a second thread.
std::unique_ptr<ScheduledThreadPoolExecutor> newSingleThreadScheduledExecutor(
    std::string name, PoolOptions options = {});

}  // namespace livepool::executors
