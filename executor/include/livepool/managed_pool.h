#pragma once

#include <livepool/config_change.h>
#include <livepool/errors.h>
#include <livepool/pool_stats.h>

#include <string>
#include <vector>

namespace livepool {

/// The operator's side of a pool of any kind: what a `Registry` hands out. Every member is safe
/// from any thread at any moment, also while the pool is being destroyed, and none waits for a
/// task.
class ManagedPool {
 public:
  virtual ~ManagedPool() = default;

  virtual const std::string& name() const noexcept = 0;
  virtual PoolKind kind() const noexcept = 0;
  /// The handlers that `rejectHandler` may name on this pool, in their standard spelling.
  virtual std::vector<std::string> rejectHandlerNames() const = 0;

  virtual ConfigStatus configStatus() const = 0;
  /// The one path of every change: compares the revision, validates, applies and records.
  /// Throws `RevisionMismatch`, `PoolShutDown` or `InvalidConfig`, and then changes nothing.
  virtual ChangeResult changeConfig(const ConfigChange& change) = 0;
  /// Throws `InvalidConfig` for a field that is wrong for this pool, whatever its other values.
  virtual void checkFields(const PoolConfig& patch) const { checkPatch(patch); }
  /// The last 256 revisions, newest first. Revision 1 is the constructor's.
  virtual std::vector<ConfigRevision> history() const = 0;

  virtual PoolStats stats() const = 0;
  virtual PoolMetrics metrics() const = 0;
  virtual TaskListing tasks() const = 0;
  /// `tasks().running`, without the walk through the queue.
  virtual std::vector<RunningTask> runningTasks() const { return tasks().running; }
  /// The latest steps of `Growth::adaptive`, newest first.
  virtual std::vector<GrowthDecision> growthDecisions() const = 0;

  ResolvedConfig config() const { return configStatus().config; }
  void reconfigure(const PoolConfig& patch) { changeConfig({.set = patch}); }
};

}  // namespace livepool
