#pragma once

#include <span>

#include "pool/shutdown_log.h"
#include "pool/workers.h"
#include "task/inside.h"

namespace livepool::detail {

/// Ends tasks that were accepted and will never start. Each member lets go of the locks while it
/// runs the program's code, which may destroy the pool's handle, so the caller keeps it alive.
class Dropper {
 public:
  Dropper(PoolContext& pool, TaskCounts& counts, AdmissionControl& admission,
          Workers& workers) noexcept
      : pool_(pool), counts_(counts), admission_(admission), workers_(workers) {}

  /// Counts a claimed task as dropped, tells the hooks and ends its life.
  void drop(BothLocks& both, Place place, DropReason reason);
  /// Drops each task that `claim` gives, as at a shutdown, and logs them with `occasion`, if any.
  template <class Claim>
  void dropEach(BothLocks& both, std::string_view occasion, Claim claim) {
    DropLog log(pool_.errors(), occasion);
    while (const Place place = claim()) {
      log.add(pool_.queue.view(place).meta.site());
      drop(both, place, DropReason::shutdown);
    }
    if (log.isEmpty()) return;
    const Unlocked unlocked(both);
    log.write();
  }
  /// Drops what has expired by now, for as long as `goesOn`.
  void dropExpired(BothLocks& both, const std::function<bool()>& goesOn = {});
  /// Drops the queue if the pool has lost its last thread and could not replace it.
  void dropIfUnattended(BothLocks& both);

  /// Counts claimed tasks as dropped, calls `endTasks` with no lock held, and frees their places.
  template <class EndTasks>
  void dropTogether(BothLocks& both, std::int64_t tasks, std::span<const Place> places,
                    DropReason reason, EndTasks endTasks) {
    for (const Place place : places) {
      if (counts_.onceHeld(both) > 0 && pool_.queue.view(place).heldFor != 0)
        TaskCounts::claimOnceHeld(both);
    }
    counts_.beginDrop(both, tasks, reason);
    admission_.offerRoom(both);
    const ScopeExit always([&] {
      for (const Place place : places) pool_.queue.release(place);
      counts_.endDrop(both);
      workers_.outstandingWorkEnded(both);
    });
    const Unlocked unlocked(both);
    const Inside inside(pool_.self, &pool_.errors());
    endTasks();
  }
  /// With no lock: the same for one task that its `TaskHolder` has given up.
  template <class EndTask>
  void dropHeld(const TaskMeta& meta, os::Nanos heldSince, DropReason reason, EndTask endTask) {
    BothLocks both(pool_.locks);
    counts_.endHold(both);
    dropTogether(both, 1, {}, reason, [&] {
      TaskInfo task = infoOf(meta);
      task.queueWait = os::elapsed(heldSince, pool_.now());
      pool_.runner.dropped(task, reason);
      endTask();
    });
  }
  /// For `endTasks`: tells the hooks of one task, and returns what they saw.
  TaskInfo announce(Place place, const QueuedTask& queued, DropReason reason) const;

 private:
  PoolContext& pool_;
  TaskCounts& counts_;
  AdmissionControl& admission_;
  Workers& workers_;
};

}  // namespace livepool::detail
