#pragma once

#include <optional>

#include "base/adaptive_spin.h"
#include "pool/blocked_submitters.h"
#include "pool/lifecycle.h"
#include "pool/reject_handlers.h"

namespace livepool::detail {

/// One submission, over all its rounds of admission.
struct AdmissionRequest {
  FutureCore* future() const noexcept {
    return callable.ops != nullptr ? callable.future() : nullptr;
  }

  WhenFull whenFull;
  /// Its operations are null if it is not a task yet.
  Callable callable;
  /// Why the last thread that it tried to start could not be made.
  std::exception_ptr threadFailure{};
  /// A timer starts one thread at most.
  bool hasStartedThread = false;
  std::optional<Deadline> blockedSince{};
  BlockedSubmitters::Sleeper sleeper{};
  /// It has waited, so it may have been told of room that others could use too.
  bool mustPassOnRoom = false;
  /// More waiting would deadlock, or overflow the stack.
  bool mustNotWait = false;
};

/// Decides what happens to a submission, and keeps those that have to wait for room.
///
/// Follow-up work (see `WhenFull`) is refused only once the pool is stopped, or if it has no thread
/// and cannot start one.
class AdmissionControl {
 public:
  enum class Action { enqueue, startThread, awaitThread, awaitRoom, evict, reject };
  struct Plan {
    Action action;
    /// For the last three.
    RejectHandlers::Handler* handler = nullptr;
    Rejection::Cause cause = Rejection::Cause::saturated;
  };

  AdmissionControl(PoolContext& pool, const Lifecycle& lifecycle,
                   const std::vector<std::string>& handlerNames)
      : pool_(pool), lifecycle_(lifecycle), handlers_(handlerNames, pool.options) {}

  RejectHandlers& handlers() noexcept { return handlers_; }
  void setHandler(BothLocks& /*held*/, std::string_view name) noexcept {
    handler_ = &handlers_.named(name);
  }

  /// What `task` asks of this pool, from this thread.
  WhenFull effectiveWhenFull(Task& task) const noexcept;
  /// The same, and the task then asks nothing of another pool that a reject handler may give it to.
  WhenFull takeWhenFull(Task& task) const noexcept {
    if (TaskAccess::whenFull(task) == WhenFull::useHandler) [[likely]]
      return WhenFull::useHandler;
    const WhenFull whenFull = effectiveWhenFull(task);
    if (TaskAccess::whenFull(task) != WhenFull::hop)
      TaskAccess::whenFull(task) = WhenFull::useHandler;
    return whenFull;
  }
  /// The handler that a submission meets if it does not get in.
  RejectHandlers::Handler& handlerFor(EitherLock lock, WhenFull whenFull) noexcept;
  /// Works out how many tasks of any kind may now be queued in a row.
  void renewCredit(SubmitLock& lock, const Load& load) noexcept;
  /// Without the worker lock the load may be too high, so a plan to wait or to evict must then be
  /// made again under both.
  Plan plan(SubmitLock& lock, const AdmissionRequest& request, const Load& load) noexcept;
  /// With no lock: counts a rejection and tells the hooks.
  void noteRejection(RejectHandlers::Handler& handler, const TaskInfo& task) const;

  // These two let go of the locks, and return when the caller should plan again.

  /// Returns a cause instead if the submitter cannot wait, or not any longer.
  std::optional<Rejection::Cause> awaitRoom(BothLocks& both, AdmissionRequest& request,
                                            const Load& load);
  void awaitChange(BothLocks& both, AdmissionRequest& request, const Load& load,
                   Deadline deadline) noexcept;

  /// Lets one blocked submitter plan again.
  void offerRoom(WorkerLock& lock) noexcept {
    if (!lock->isRoomWanted) [[likely]]
      return;
    lock->isRoomWanted = false;
    if (os::Futex* const sleeper = blocked_.signalOne()) lock.wake(*sleeper);
  }
  /// One signal may stand for much room, so a submitter that has waited calls this as it leaves.
  void passOnRoom(BothLocks& both, const Load& load) noexcept;
  /// Has every blocked submitter plan again.
  void wakeAll(BothLocks& both) noexcept;
  int blocked(const WorkerLock& /*held*/) const noexcept { return blocked_.count(); }

 private:
  Decision decide(EitherLock lock, const Limits& limits, Load load,
                  bool canStartThread) const noexcept;
  bool goesAboveCapacity(const AdmissionRequest& request, const RejectHandlers::Handler& handler,
                         const Limits& limits, const Load& load) const noexcept;
  bool spinUntilSignalled(BothLocks& both) noexcept;
  void sleepUntilSignalled(BothLocks& both, AdmissionRequest& request, bool hasThread,
                           Deadline deadline) noexcept;
  void updateRoomWanted(WorkerLock& lock) noexcept { lock->isRoomWanted = blocked_.count() > 0; }

  PoolContext& pool_;
  const Lifecycle& lifecycle_;
  RejectHandlers handlers_;
  /// Written under both locks.
  RejectHandlers::Handler* handler_ = nullptr;
  BlockedSubmitters blocked_;
  /// Belongs to the blocked submitter that may spin, even while it holds no lock.
  AdaptiveSpin spin_;
};

}  // namespace livepool::detail
