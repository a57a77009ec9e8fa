#include "control/closing.h"

#include "control/snapshots.h"
#include "pool/shutdown.h"

namespace livepool::detail {
namespace {

using Closer = Lifecycle::Closer;

constexpr std::string_view atDrainTimeout = "its drainTimeout";
/// How often a destructor that is called by a task looks for workers that wait for that task.
constexpr std::chrono::milliseconds deadlockRecheck{5};

void helpToDrain(PoolCore& pool, Upkeep& upkeep, Worker& self, Deadline deadline) {
  // This thread cannot watch the time while it runs a task, so the housekeeper does.
  if (const PoolStats now = statsOf(pool); now.queueSize + now.activeCount > 1)
    upkeep.stopAt(deadline, atDrainTimeout);
  while (!hasPassed(deadline) && pool.helpOnce(self)) continue;
}

/// A worker of another pool is in this one's destructor. It runs the tasks of its own pool that
/// this one's workers wait for, if no other thread is free to.
void runTasksAwaitedBy(const PoolCore& pool) noexcept {
  while (const FutureRef task = Waiter::findErrandFor(pool)) {
    if (WorkerPool::current->hasSpareThread()) return;
    // A refusal leaves the task cancelled, or to a later look.
    exceptionFrom([&] { task->runIfQueuedHere(); });
    if (task->queuedIn() != nullptr) return;
  }
}

/// Waits for all the work that can end while this thread is here.
bool awaitOtherThreads(PoolCore& pool, Upkeep& upkeep, Deadline deadline) {
  const bool mayBeAwaited = Waiter::wouldHoldUpWork();
  for (;;) {
    if (mayBeAwaited && !os::isThisThreadEnding()) runTasksAwaitedBy(pool);
    const int cannotEnd =
        Inside::depthIn(pool) +
        (mayBeAwaited ? Waiter::scopesWaitingForThisThread(pool, os::isThisThreadEnding()) : 0);
    bool holdsUpPool = cannotEnd > 0;
    pool.holders.forEach([&](TaskHolder& holder) { holdsUpPool |= holder.waitsForCaller(); });
    BothLocks both(pool.context.locks);
    if (holdsUpPool && pool.counts.held(both) > 0) {
      pool.lifecycle.setCloser(both, Closer::cannotWait);
      pool.workers.wakeAll(both);
    }
    const auto othersAreDone = [&] {
      // The other workers join a retired one as they go, so it can only see them leave.
      if (pool.threads.hasRetiredHere())
        return pool.workers.sizeWithStarting(both) + pool.counts.dropsInProgress(both) == 0;
      return holdsUpPool ? pool.lifecycle.outstanding(both) <= cannotEnd
                         : pool.lifecycle.state() >= RunState::tidying;
    };
    const Deadline nextLook = std::min({deadline, upkeep.logIfCloseIsSlow(both),
                                        mayBeAwaited ? deadlineAfter(deadlockRecheck) : never});
    if (pool.lifecycle.await(both, nextLook, othersAreDone)) return true;
    if (hasPassed(deadline)) return false;
  }
}

/// The termination has to wait until this thread is out again, and the housekeeper will see to it.
void leaveTerminationToOthers(PoolCore& pool, BothLocks&& both, bool isInside) {
  pool.lifecycle.setCloser(both, Closer::cannotWait);
  const bool isStranded = !isInside && pool.counts.inQueue(both) > 0;
  const os::Thread joinedLast =
      pool.threads.hasRetiredHere() ? os::Thread() : pool.lifecycle.takeUnjoinedThread(both);
  std::move(both).end();
  if (isStranded) stopAndDrop(pool, "its destruction, by a task that every worker was waiting for");
}

}  // namespace

void close(PoolCore& pool, Upkeep& upkeep) noexcept {
  const bool isInside = pool.isCallerInside();
  Deadline deadline = never;
  {
    BothLocks both(pool.context.locks);
    deadline = deadlineAfter(pool.context.settings(both).drainTimeout);
    upkeep.setClosing(both, true);
    pool.lifecycle.setCloser(both, isInside ? Closer::cannotWait : Closer::waits);
  }

  shutdown(pool);
  if (pool.isStopped()) stopRunningTasks(pool);  // this may be a part of that very stop
  Continuation::resumeDeferred();
  if (Worker* const self = pool.workers.current()) helpToDrain(pool, upkeep, *self, deadline);
  if (!awaitOtherThreads(pool, upkeep, deadline) || hasPassed(deadline)) {
    stopAndDrop(pool, atDrainTimeout);
    awaitOtherThreads(pool, upkeep, never);
  }

  BothLocks both(pool.context.locks);
  upkeep.setClosing(both, false);
  if (isInside || pool.lifecycle.state() < RunState::tidying)
    return leaveTerminationToOthers(pool, std::move(both), isInside);
  pool.lifecycle.finishTerminationIfDue(both);
  pool.lifecycle.await(both, never, [&] { return pool.lifecycle.state() == RunState::terminated; });
  std::move(both).end();
  pool.upkeep.housekeeper().join();
}

}  // namespace livepool::detail
