#include "pool/locks.h"

#include <new>

namespace livepool::detail {

void WakeUps::add(const os::Futex& word, int count) noexcept {
  if (first_.word == nullptr) {
    first_ = {&word, count};
    return;
  }
  try {
    others_.push_back({&word, count});
  } catch (const std::bad_alloc&) {
    os::futexWake(&word, count);
  }
}

void WakeUps::send() const noexcept {
  os::futexWake(first_.word, first_.count);
  for (const WakeUp& wakeUp : others_) os::futexWake(wakeUp.word, wakeUp.count);
}

// Sleeping for one lock with the other held would stall that other side too.
void BothLocks::waitForWorkerLock() noexcept {
  ParkingLock& submit = SubmitLock::side_->lock;
  ParkingLock& work = WorkerLock::side_->lock;
  do {
    SubmitLock::SideLock::unlock(*SubmitLock::side_);
    work.lock();
    if (submit.tryLock()) return;
    work.unlock();
    submit.lock();
  } while (!work.tryLock());
}

void BothLocks::unlockAndWakeSubmitter() noexcept {
  const WakeUps wakeUps = std::exchange(WorkerLock::side_->wakeUps, {});
  unlock();
  wakeUps.send();
}

}  // namespace livepool::detail
