#pragma once

#include <livepool/executor.h>
#include <livepool/managed_pool.h>
#include <livepool/pool_options.h>

#include <memory>
#include <string>
#include <vector>

namespace livepool {

namespace detail {

class PoolControl;
template <class Queue>
class BasicPool;

/// A pool, and the object that owns it.
template <class Queue>
struct PoolRef {
  std::shared_ptr<PoolControl> control;
  BasicPool<Queue>* pool;
};

}  // namespace detail

/// What a program can read and change on a pool of either kind. Every member is thread-safe.
class Pool {
 public:
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  const std::string& name() const noexcept;
  ResolvedConfig config() const;
  PoolStats stats() const;

  /// Applies the fields that are set as one change, or throws `InvalidConfig` and changes nothing.
  /// After shutdown it throws `PoolShutDown`.
  void reconfigure(const PoolConfig& patch);
  void setCorePoolSize(int size) { reconfigure({.corePoolSize = size}); }
  void setMaximumPoolSize(int size) { reconfigure({.maximumPoolSize = size}); }
  void setKeepAlive(Duration keepAlive) { reconfigure({.keepAlive = keepAlive}); }
  /// As in the JDK this works after shutdown too, since late tasks still meet the handler.
  void setRejectHandler(RejectHandler handler);

  /// Starts an idle thread if there are fewer than the core size, and returns whether it did.
  bool prestartCoreThread();
  /// Returns how many threads it started.
  int prestartAllCoreThreads();

  /// The operator's side: metrics, history, running tasks and temporary changes.
  std::shared_ptr<ManagedPool> managed() const noexcept;

 protected:
  /// Marks a second handle on a pool, whose destruction does not end it.
  struct Borrowed {};

  explicit Pool(const std::shared_ptr<detail::PoolControl>& control);
  Pool(std::shared_ptr<detail::PoolControl> control, Borrowed /*unused*/);
  /// Shuts down, waits up to `drainTimeout`, stops what is left, and joins the workers. On one of
  /// those workers it helps to drain, joins the others and detaches itself. It does not wait for a
  /// worker that is waiting for the calling task.
  ~Pool() = default;

  /// The work of the destructor. The final class calls it, so that tasks can use the pool
  /// meanwhile.
  void close() noexcept;
  detail::PoolControl& control() const noexcept { return *control_; }

 private:
  friend class Registry;

  std::shared_ptr<detail::PoolControl> control_;
  bool ownsPool_;
};

namespace detail {

/// Joins a pool to the executor interface that it implements.
template <class Service>
class PoolService : public Service, public Pool {
 public:
  using Service::awaitIdle;
  using Service::awaitTermination;

  void shutdown() final;
  std::vector<Task> shutdownNow() final;
  bool isShutdown() const final;
  bool isTerminated() const final;
  bool awaitTermination(Duration timeout) final;
  bool awaitIdle(Duration timeout) final;

 protected:
  explicit PoolService(const std::shared_ptr<PoolControl>& control);
  PoolService(const std::shared_ptr<PoolControl>& control, Borrowed borrowed);
};

extern template class PoolService<ExecutorService>;
extern template class PoolService<ScheduledExecutorService>;

}  // namespace detail
}  // namespace livepool
