#pragma once

#include <livepool/managed_pool.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace livepool {

class Pool;

/// How a config source is doing, for the metrics and the pools' pages. The source owns and updates
/// it.
struct SourceHealth {
  /// The `source` label: the path of a file, or an etcd key.
  std::string source;
  std::atomic<bool> ok{true};
  /// Sections of its document that name no pool.
  std::atomic<int> unmatchedSections{0};

  /// Why its latest version is not in force; empty if it is.
  std::string refusal() const {
    const std::lock_guard lock(mutex_);
    return refusal_;
  }
  void setRefusal(std::string refusal) {
    const std::lock_guard lock(mutex_);
    refusal_ = std::move(refusal);
  }

 private:
  mutable std::mutex mutex_;
  std::string refusal_;
};

/// A task that was still running when `Registry::drain` reached its deadline.
struct UnfinishedTask {
  std::string pool;
  RunningTask task;
};

/// The pools that a collector, a server or a config source should see. It holds them weakly, and
/// copies share one set, so pools, registry and its users may be destroyed in any order.
class Registry {
 public:
  using PoolListener = std::function<void(ManagedPool&)>;

  Registry();
  Registry(const Registry&) = default;
  Registry& operator=(const Registry&) = default;
  ~Registry() = default;

  /// Throws `std::invalid_argument` if another pool of that name is here and has not terminated.
  void add(Pool& pool);
  /// Returns whether the pool was here. The pool itself goes on.
  bool remove(std::string_view name);
  bool remove(const Pool& pool);
  /// Null if there is no such pool.
  std::shared_ptr<ManagedPool> find(std::string_view name) const;
  /// Every pool that still exists, by name.
  std::vector<std::shared_ptr<ManagedPool>> pools() const;

  /// Ends all pools within one `timeout`, for SIGTERM. Stops periodic timers, other than those with
  /// `repeatAfterShutdown`. Waits until all pools are idle at once, so tasks may still hand work to
  /// each other, and for one-shot timers that fall due in time. Then it shuts them down. At the
  /// deadline it drops what is queued, asks running tasks to stop, and returns those. Each pool
  /// logs what it dropped.
  std::vector<UnfinishedTask> drain(Duration timeout);

  /// Calls `listener` inside each later `add`, once the pool can be found and with no lock held,
  /// for as long as the caller keeps it alive.
  void watch(const std::shared_ptr<PoolListener>& listener);
  /// Publishes `health` for as long as the caller keeps it alive.
  void track(const std::shared_ptr<const SourceHealth>& health);
  std::vector<std::shared_ptr<const SourceHealth>> sources() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace livepool
