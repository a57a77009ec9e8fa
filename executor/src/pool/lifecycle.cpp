#include "pool/lifecycle.h"

#include "pool/timer_policy.h"
#include "task/inside.h"

namespace livepool::detail {

void Lifecycle::advanceTo(BothLocks& /*both*/, RunState state) noexcept {
  if (state == RunState::stop) wasStopped_ = true;
  state_ = std::max(this->state(), state);
}

void Lifecycle::removeThread(BothLocks& /*both*/, os::Thread thread) noexcept {
  assert(threads_ > 0 && !(thread && unjoined_));
  --threads_;
  if (thread) unjoined_.swap(thread);
}

int Lifecycle::outstanding(const BothLocks& both) const noexcept {
  return threads_ + counts_.reserved(both) + counts_.dropsInProgress(both);
}

bool Lifecycle::isIdle(const BothLocks& both, Deadline horizon) const noexcept {
  if (counts_.running(both) + counts_.dropsInProgress(both) + counts_.reserved(both) +
          counts_.held(both) >
      0)
    return false;
  return counts_.queued(both) == 0 ||
         (pool_.timers != nullptr && !pool_.timers->hasWorkBefore(both, horizon));
}

void Lifecycle::tryTerminate(BothLocks& both) {
  const bool isEnding = state() == RunState::shutdown || state() == RunState::stop;
  if (isEnding && counts_.queued(both) == 0 && outstanding(both) == 0) {
    beginTermination(both);
  } else if (waiters_ > 0 && (isIdle(both) || closer_ == Closer::cannotWait)) {
    notify(both);
  }
}

// The last worker's thread-local objects are destroyed after its last word to the pool, and it
// cannot join itself. So the destructor does that if it is waiting, and otherwise the housekeeper.
void Lifecycle::beginTermination(BothLocks& both) {
  assert(counts_.running(both) == 0);
  advanceTo(both, RunState::tidying);
  isTerminationDue_ = true;
  notify(both);
  if (closer_ == Closer::waits) return;
  if (unjoined_) {
    const Unlocked unlocked(both);
    const bool isHandedOver = !exceptionFrom([&] { upkeep_.start(); });
    upkeep_.housekeeper().wake();
    if (isHandedOver) return;
  }
  finishTerminationIfDue(both);
}

void Lifecycle::finishTerminationIfDue(BothLocks& both) {
  if (!std::exchange(isTerminationDue_, false)) return;
  os::Thread last = takeUnjoinedThread(both);
  const ScopeExit terminate([&] {
    advanceTo(both, RunState::terminated);
    notify(both);
  });
  const Unlocked unlocked(both);
  last = {};  // joins it
  const ScopeExit stopHousekeeper([&] { upkeep_.housekeeper().stop(); });
  const Inside inside(pool_.self, &pool_.errors());
  pool_.runner.terminated();
}

}  // namespace livepool::detail
