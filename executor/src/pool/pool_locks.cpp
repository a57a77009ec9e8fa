#include "pool/pool_locks.h"

#include <new>

namespace livepool::detail {

void Guard::wake(os::Futex& word, int count) noexcept {
  word.fetch_add(1, std::memory_order_release);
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

void Guard::sendWakeUps() noexcept {
  os::futexWake(std::exchange(first_.word, nullptr), first_.count);
  for (const WakeUp& wakeUp : others_) os::futexWake(wakeUp.word, wakeUp.count);
  others_.clear();
}

}  // namespace livepool::detail
