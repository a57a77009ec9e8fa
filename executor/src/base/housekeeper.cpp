#include "base/housekeeper.h"

namespace livepool::detail {
namespace {

/// The longest that the program's code holds up the chore.
constexpr std::chrono::milliseconds reliefDelay{1};
constexpr std::size_t mostThreads = 256;

}  // namespace

/// Returns false if there are too many threads for one to stand by.
bool Housekeeper::beginCover() noexcept {
  const MutexLock lock(mutex_);
  if (!hasStandby_ && threads_.size() >= mostThreads) return false;
  try {
    if (!hasStandby_ && !stopped_) addStandby(chore_.lock());
  } catch (const std::exception&) {
    return true;  // the system has no thread to give, and the chore must be done all the same
  }
  reliefAt_ = deadlineAfter(reliefDelay);
  if (standbyWakesAt_ == never) wakeStandby();
  return true;
}

void Housekeeper::endCover() noexcept {
  const MutexLock lock(mutex_);
  if (isOnDuty()) reliefAt_ = never;
}

void Housekeeper::start(std::string threadName, Chore chore) {
  const auto shared = std::make_shared<const Chore>(std::move(chore));
  const MutexLock lock(mutex_);
  if (!threads_.empty() || stopped_) return;
  threadName_ = std::move(threadName);
  chore_ = shared;
  addStandby(shared);
  reliefAt_ = {};  // nobody is on duty yet
}

void Housekeeper::addStandby(std::shared_ptr<const Chore> chore) {
  Threads added(1);
  const auto body = [this, name = threadName_, chore = std::move(chore), self = added.begin()] {
    os::nameThisThread(name);
    work(*chore, self);
  };
  added.front() = origin_ != nullptr ? origin_->startServiceThread(body) : os::Thread(body);
  threads_.splice(threads_.end(), added);
  hasStandby_ = true;
}

void Housekeeper::work(const Chore& chore, Threads::iterator self) noexcept {
  while (standBy()) {
    for (std::uint32_t seen = signal_; !stopped_; seen = signal_) {
      const Deadline next = chore();
      if (!isOnDuty()) break;
      os::futexWait(signal_, seen, next);
    }
    os::Thread joinedAfterUnlocking;
    const MutexLock lock(mutex_);
    if (stopped_) return;
    if (!std::exchange(hasStandby_, true)) continue;
    joinedAfterUnlocking = std::exchange(lastToEnd_, std::move(*self));
    threads_.erase(self);
    return;
  }
}

/// Returns true once this thread is on duty, or false if the housekeeper was stopped.
bool Housekeeper::standBy() noexcept {
  for (;;) {
    const std::uint32_t seen = standbySignal_;
    Deadline until = never;
    {
      const MutexLock lock(mutex_);
      if (stopped_) return false;
      if (hasPassed(reliefAt_)) {
        onDuty_ = std::this_thread::get_id();
        hasStandby_ = false;
        reliefAt_ = standbyWakesAt_ = never;
        return true;
      }
      until = standbyWakesAt_ = reliefAt_;
    }
    os::futexWait(standbySignal_, seen, until);
  }
}

void Housekeeper::wake() noexcept {
  ++signal_;
  os::futexWake(&signal_, 1);
}

void Housekeeper::wakeStandby() noexcept {
  ++standbySignal_;
  os::futexWake(&standbySignal_, 1);
}

void Housekeeper::stop() noexcept {
  stopped_ = true;
  wake();
  wakeStandby();
}

void Housekeeper::join() noexcept {
  stop();
  Threads joinedAfterUnlocking;
  os::Thread joinedToo;
  const MutexLock lock(mutex_);
  joinedAfterUnlocking.swap(threads_);
  joinedToo.swap(lastToEnd_);
}

}  // namespace livepool::detail
