// The work of a pool's destructor.

#include "pool/pool_core.h"
#include "task/inside.h"

namespace livepool::detail {
namespace {

constexpr std::chrono::seconds slowClose{10};
constexpr std::string_view atDrainTimeout = "its drainTimeout";
/// How often a destructor that is called by a task looks for workers that wait for that task.
constexpr std::chrono::milliseconds deadlockRecheck{5};

}  // namespace

void PoolCore::close() noexcept {
  const bool isInside = Inside::depthIn(*this) > 0 || hasRetiredHere();
  Guard guard = lockBoth();
  const Deadline deadline = deadlineAfter(drainTimeout_);
  slowCloseAt_ = deadlineAfter(slowClose);
  closingFromInside_ = isInside;
  destructorTerminates_ = !isInside;
  guard.unlock();

  shutdown();
  if (isStopped()) stopRunningTasks();  // this may be a part of that very stop
  Continuation::resumeDeferred();
  if (Worker* const self = ownWorker()) helpToDrain(*self, deadline);
  if (!awaitOtherThreads(deadline) || hasPassed(deadline)) {
    stopAndDrop(atDrainTimeout);
    awaitOtherThreads(never);
  }

  guard.lock();
  slowCloseAt_ = never;
  destructorTerminates_ = false;
  if (isInside || state_ < RunState::tidying) {
    // Termination has to wait until this thread is out again. The housekeeper will see to it.
    closingFromInside_ = true;
    const bool isStranded = !isInside && queued() > 0;
    const os::Thread joinedLast = hasRetiredHere() ? os::Thread() : workers_.takeLastToLeave();
    guard.unlock();
    if (isStranded) stopAndDrop("its destruction, by a task that every worker was waiting for");
    return;
  }
  terminateIfDue(guard);
  guard.unlock();
  awaitState([&] { return state_ == RunState::terminated; }, never);
  housekeeper_.join();
}

void PoolCore::helpToDrain(Worker& self, Deadline deadline) {
  // This thread cannot watch the time while it runs a task, so the housekeeper does.
  if (const PoolStats now = stats(); now.queueSize + now.activeCount > 1)
    stopAt(deadline, atDrainTimeout);
  while (!hasPassed(deadline) && helpOnce(self)) continue;
}

/// Waits for all the work that can end while this thread is here.
bool PoolCore::awaitOtherThreads(Deadline deadline) {
  const bool mayBeAwaited = Waiter::wouldHoldUpWork();
  for (;;) {
    if (mayBeAwaited && !os::isThisThreadEnding()) runErrands();
    const int held =
        Inside::depthIn(*this) +
        (mayBeAwaited ? Waiter::scopesWaitingForThisThread(*this, os::isThisThreadEnding()) : 0);
    const auto othersAreDone = [&] {
      // The other workers join a retired one as they go, so it can only see them leave.
      if (hasRetiredHere()) return workers_.size() + workers_.starting() + dropping_ == 0;
      return held == 0 ? state_ >= RunState::tidying : outstanding() <= held;
    };
    Guard guard = lockBoth();
    logIfCloseIsSlow(guard);
    const Deadline nextLook =
        std::min({deadline, slowCloseAt_, mayBeAwaited ? deadlineAfter(deadlockRecheck) : never});
    guard.unlock();
    if (awaitState(othersAreDone, nextLook)) return true;
    if (hasPassed(deadline)) return false;
  }
}

/// A worker of another pool is in this one's destructor. It runs the tasks of its own pool that
/// this one's workers wait for, if no other thread is free to.
void PoolCore::runErrands() noexcept {
  while (const FutureRef task = Waiter::findErrandFor(*this)) {
    if (WorkerPool::current->hasSpareThread()) return;
    // A refusal leaves the task cancelled, or to a later look.
    exceptionFrom([&] { task->runIfQueuedHere(); });
    if (task->queuedIn() != nullptr) return;
  }
}

void PoolCore::logIfCloseIsSlow(Guard& guard) noexcept {
  if (!hasPassed(slowCloseAt_)) return;
  slowCloseAt_ = never;
  guard.unlock();
  runner_.errors().guard({}, [&] { runner_.errors().log(describeSlowClose(slowClose, tasks())); });
  guard.lock();
}

}  // namespace livepool::detail
