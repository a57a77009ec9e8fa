#pragma once

#include <livepool/managed_pool.h>

#include <memory>

#include "control/config_store.h"
#include "control/snapshots.h"
#include "control/upkeep.h"

namespace livepool::detail {

/// The operator's side of a pool, and the owner of all its parts. The pool's threads, the
/// executors that refer to it and its handles share this object.
class PoolControl final : public ManagedPool,
                          public std::enable_shared_from_this<PoolControl>,
                          private ConfigStore::Subject {
 public:
  using MakePool = std::function<std::unique_ptr<PoolCore>(const PoolSpec&)>;

  /// Throws `InvalidConfig`. `open` must follow, once a `shared_ptr` owns it.
  PoolControl(std::string name, PoolKind kind, const PoolConfig& config, PoolOptions options,
              const MakePool& makePool);
  void open();
  /// The work of the handle's destructor.
  void close() noexcept;
  /// Whether the pool has terminated, or its handle has been destroyed.
  bool isOver() const;

  PoolCore& pool() const noexcept { return *pool_; }
  Upkeep& upkeep() noexcept { return upkeep_; }

  const std::string& name() const noexcept override { return name_; }
  PoolKind kind() const noexcept override { return rules_.kind(); }
  std::vector<std::string> rejectHandlerNames() const override { return rules_.handlerNames(); }
  ConfigStatus configStatus() const override;
  ChangeResult changeConfig(const ConfigChange& change) override;
  void checkFields(const PoolConfig& patch) const override { rules_.checkFields(patch); }
  std::vector<ConfigRevision> history() const override;
  PoolStats stats() const override { return statsOf(*pool_); }
  PoolMetrics metrics() const override;
  TaskListing tasks() const override { return tasksOf(*pool_); }
  std::vector<RunningTask> runningTasks() const override { return runningTasksOf(*pool_); }
  std::vector<GrowthDecision> growthDecisions() const override { return upkeep_.growthDecisions(); }

 private:
  void requireRunning() const override;
  void prepareFor(const ConfigLayers& next) override;
  void adopt(const ConfigLayers& layers) noexcept override;
  void changed(const ConfigRevision& revision, const std::string& line) override;
  void renameWorkers();

  const std::string name_;
  const PoolOptions options_;
  const ConfigRules rules_;
  ConfigStore config_;
  const std::unique_ptr<PoolCore> pool_;
  Upkeep upkeep_;
  /// In a forked child the threads are gone and cannot be joined, so nothing is ever destroyed.
  std::shared_ptr<PoolControl> immortal_;
};

}  // namespace livepool::detail
