#pragma once

#include <atomic>

#include "base/housekeeper.h"
#include "pool/pool_context.h"

namespace livepool::detail {

/// A pool's housekeeper, and when it starts and sleeps. What it does is given by `setChore`.
///
/// It starts once the config has chores and a worker has been needed, so that a pool which is only
/// configured has no thread to lose in a fork. It dozes while the pool is idle.
class UpkeepThread {
 public:
  explicit UpkeepThread(PoolContext& pool) noexcept : pool_(pool), housekeeper_(&pool.origin) {}

  /// Before the pool is used.
  void setChore(Housekeeper::Chore chore) noexcept { chore_ = std::move(chore); }

  // These three take no lock, and throw if no thread can be started.
  void start() {
    housekeeper_.start(os::threadName(pool_.name, "-keeper"),
                       [this, alive = pool_.keepAlive()] { return chore_(); });
  }
  void noteChores() {
    hasChores_ = true;
    if (hasNeededWorker_) start();
  }
  void noteWorkerNeeded() {
    hasNeededWorker_ = true;
    if (hasChores_) start();
  }

  void setDozing(BothLocks& /*held*/, bool isDozing) noexcept { isDozing_ = isDozing; }
  /// Call it when work arrives or starts.
  void wakeIfDozing(SubmitLock& lock) noexcept {
    if (!isDozing_) return;
    isDozing_ = false;
    wake(lock);
  }
  void wake(SubmitLock& lock) noexcept { lock.wake(housekeeper_.signal()); }

  Housekeeper& housekeeper() noexcept { return housekeeper_; }

 private:
  PoolContext& pool_;
  Housekeeper::Chore chore_;
  std::atomic<bool> hasChores_{false};
  std::atomic<bool> hasNeededWorker_{false};
  /// Guarded by the submit lock.
  bool isDozing_ = false;
  Housekeeper housekeeper_;
};

}  // namespace livepool::detail
