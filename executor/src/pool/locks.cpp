#include "pool/locks.h"

#include <new>

namespace livepool::detail {

void WakeUps::add(const os::Futex& word, int count) noexcept {
  if (first_.word == nullptr) {
    first_ = {&word, count};
    return;
  }
  try {
    if (!others_) others_ = std::make_unique<std::vector<WakeUp>>();
    others_->push_back({&word, count});
  } catch (const std::bad_alloc&) {
    os::futexWake(&word, count);
  }
}

void WakeUps::sendAll() noexcept {
  os::futexWake(std::exchange(first_.word, nullptr), first_.count);
  if (const auto others = std::move(others_)) {
    for (const WakeUp& wakeUp : *others) os::futexWake(wakeUp.word, wakeUp.count);
  }
}

void BothLocks::lock() noexcept {
  if (!SubmitLock::isHeld_) SubmitLock::side_.lock.lock();
  WorkerLock::side_.lock.lock();
  SubmitLock::isHeld_ = WorkerLock::isHeld_ = true;
  SubmitLock::side_.credit = 0;
}

}  // namespace livepool::detail
