#pragma once

#include <livepool/hooks.h>
#include <livepool/log.h>
#include <livepool/pool_config.h>
#include <livepool/task.h>

#include <cstddef>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace livepool {

class ThreadPoolExecutor;

/// How a pool makes its workers.
struct ThreadFactory {
  /// In bytes; 0 is the system's default.
  std::size_t stackSize = 0;
  /// If the system refuses this or `cpus`, the worker runs all the same and `onError` is told.
  std::optional<int> nice{};
  /// The CPUs that workers may run on. If empty, those of the thread that made the pool.
  std::vector<int> cpus{};
  /// On each worker, before its first task and after its last.
  std::function<void()> onStart{};
  std::function<void()> onExit{};
  /// Replaces thread creation, and with it `stackSize`: returns a new thread that calls `body`.
  /// To refuse, throw or return no thread.
  std::function<std::thread(std::function<void()> body)> create{};
};

/// Called where a task is submitted. What it returns runs in the task's place and must call it.
using TaskDecorator = std::function<std::function<void(Task&)>()>;

/// A program's own answer to a rejection. It owns the task; its result or exception is `execute`'s.
using RejectFunction = std::function<Admission(Task, const TaskInfo&, ThreadPoolExecutor&)>;

using ErrorHandler = std::function<void(const TaskInfo&, std::exception_ptr)>;

/// What is fixed for a pool's life.
struct PoolOptions {
  std::vector<std::shared_ptr<ExecutorHooks>> hooks{};
  ThreadFactory threadFactory{};
  TaskDecorator taskDecorator{};
  /// By the names that `RejectHandler::named` and operators use.
  std::map<std::string, RejectFunction> rejectHandlers{};
  /// Gets each failure that has nowhere else to go: of an `execute`d task, a hook, or a future that
  /// nobody read. By default, a rate-limited line in `log`.
  ErrorHandler onError{};
  /// Sees each config before it applies, from any source, and throws `InvalidConfig` to veto it.
  std::function<void(const ResolvedConfig&)> validate{};
  /// The ceiling that no live change can pass.
  int threadLimit = 4096;
  /// Gets one line for each change of config, and when a shutdown drops tasks or takes long. By
  /// default, standard error.
  Log log{};
  /// If set, a worker that waits for a task still queued in its own pool never runs it out of
  /// turn. It throws if no other worker takes it soon.
  bool strictOrder = false;
};

}  // namespace livepool
