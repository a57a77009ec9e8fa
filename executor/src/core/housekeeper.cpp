#include "core/housekeeper.h"

namespace livepool::detail {

void Housekeeper::start(std::string threadName, Chore chore) {
  const MutexLock lock(mutex_);
  if (thread_ || stopped_) return;
  thread_ = os::Thread([this, name = std::move(threadName), chore = std::move(chore)] {
    os::nameThisThread(name);
    for (std::uint32_t seen = signal_; !stopped_; seen = signal_)
      os::futexWait(signal_, seen, chore());
  });
}

void Housekeeper::wake() noexcept {
  ++signal_;
  os::futexWake(&signal_, 1);
}

void Housekeeper::stop() noexcept {
  stopped_ = true;
  wake();
}

void Housekeeper::join() noexcept {
  stop();
  os::Thread joinedAfterUnlocking;
  const MutexLock lock(mutex_);
  joinedAfterUnlocking.swap(thread_);
}

}  // namespace livepool::detail
