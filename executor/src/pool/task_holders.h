#pragma once

#include <livepool/task.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "base/mutex.h"
#include "task/site_counter.h"

namespace livepool::detail {

/// Keeps tasks that a pool has accepted and that are not ready, as a `KeyedExecutor` does. It calls
/// `PoolCore::hold` for each, and later `enqueueHeld` or `Dropper::dropHeld`. The pool calls these
/// members with no lock held.
class TaskHolder {
 public:
  struct HeldTask {
    Task task;
    /// On the task clock.
    os::Nanos since;
  };
  /// For a pool that has stopped: gives up the oldest, whose future can then be cancelled.
  virtual std::optional<HeldTask> takeOldest() noexcept = 0;
  /// Follows a shutdown of either kind.
  virtual void wakeSubmitters() noexcept = 0;
  /// Whether one of its tasks stays held until the calling thread is done with a task of its own.
  virtual bool waitsForCaller() noexcept = 0;
  virtual void list(SiteCounter& sites) = 0;
  /// Adds its blocked submitters, and the age of its oldest task that has not started.
  virtual void addTo(PoolMetrics& metrics, os::Nanos now) noexcept = 0;

 protected:
  ~TaskHolder() = default;
};

/// The holders of one pool. It does not keep them alive.
class TaskHolders {
 public:
  using Id = std::uint64_t;

  Id add(std::weak_ptr<TaskHolder> holder) {
    const MutexLock lock(mutex_);
    return holders_.emplace(++lastId_, std::move(holder)).first->first;
  }
  void remove(Id id) noexcept {
    const MutexLock lock(mutex_);
    holders_.erase(id);
  }
  /// It needs no memory, and holds no lock during a visit.
  template <class Visit>
  void forEach(Visit visit) {
    for (Id id = 0; const std::shared_ptr<TaskHolder> holder = next(id);) visit(*holder);
  }

 private:
  std::shared_ptr<TaskHolder> next(Id& id) noexcept {
    const MutexLock lock(mutex_);
    for (auto entry = holders_.upper_bound(id); entry != holders_.end(); ++entry) {
      id = entry->first;
      if (std::shared_ptr<TaskHolder> holder = entry->second.lock()) return holder;
    }
    return nullptr;
  }

  Mutex mutex_;
  std::map<Id, std::weak_ptr<TaskHolder>> holders_ LIVEPOOL_GUARDED_BY(mutex_);
  Id lastId_ LIVEPOOL_GUARDED_BY(mutex_) = 0;
};

}  // namespace livepool::detail
