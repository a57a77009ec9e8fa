#include "pool/workers.h"

namespace livepool::detail {

std::int64_t Workers::handedOff(const SubmitLock& lock) const noexcept {
  if (pool_.timers != nullptr) return 0;
  return std::clamp<std::int64_t>(counts_.inQueue(lock) - pool_.settings(lock).limits.capacity, 0,
                                  lock->idle.count());
}

bool Workers::hasSpare(const SubmitLock& lock) const noexcept {
  const Worker* const caller = current();
  const bool callerCountsAsIdle = caller != nullptr && caller->idle.state != State::busy;
  return lock->idle.count() + starting_ > (callerCountsAsIdle ? 1 : 0);
}

Worker* Workers::current() const noexcept {
  return WorkerPool::current == &pool_.self ? Worker::current : nullptr;
}

std::int64_t Workers::beginStarting(BothLocks& both) noexcept {
  lifecycle_.addThread(both);
  ++starting_;
  return ++lastNumber_;
}

void Workers::cancelStarting(BothLocks& both) noexcept {
  lifecycle_.removeThread(both, {});
  --starting_;
}

Worker& Workers::add(BothLocks& both, Roster& spawned) noexcept {
  Worker& worker = *spawned.front();
  worker.inRoster = spawned.begin();
  roster_.splice(roster_.begin(), spawned);
  --starting_;
  ++everStarted_;
  largest_ = std::max(largest_, ++size_);
  // Workers that parked within the core size set no keep-alive timer.
  if (size() == pool_.settings(both).limits.core + 1 || hasSurplus(both)) wakeAll(both);
  return worker;
}

void Workers::leave(BothLocks& both, Worker& worker) noexcept {
  assert(&worker == current() && worker.running == nullptr);
  setState(both, worker, State::busy);
  --size_;
  WorkerPool::current = nullptr;
  admission_.offerRoom(both);
  if (!lifecycle_.isRunning()) wakeAll(both);
  lifecycle_.notifyIfClosing(both);
}

void Workers::remove(BothLocks& both, Worker& worker) noexcept {
  departed_.absorb(worker.recorder);
  lifecycle_.removeThread(both, std::move(worker.thread));
  roster_.erase(worker.inRoster);
}

void Workers::becomeIdle(BothLocks& both, Worker& worker) noexcept {
  setState(both, worker, State::available);
  admission_.offerRoom(both);
  lifecycle_.notifyIfIdle(both);
}

Deadline Workers::keepAliveEnd(const SubmitLock& lock, Deadline since) const noexcept {
  const Settings& settings = pool_.settings(lock);
  const bool isStillNeeded = size() == 1 && load(lock).queued > 0;
  if (isStillNeeded || (size() <= settings.limits.core && !settings.coreTimesOut)) return never;
  return later(since, settings.keepAlive);
}

void Workers::sleep(BothLocks& both, Worker& worker, State state, Deadline until) noexcept {
  setState(both, worker, state);
  if (state == State::polling) pollerWakesAt_ = until;
  const std::uint32_t seen = worker.idle.signal.load(std::memory_order_relaxed);
  const Unlocked unlocked(both);
  os::futexWait(worker.idle.signal, seen, until);
}

void Workers::ensurePoller(SubmitLock& lock, Deadline due) noexcept {
  if (due == never) return;
  if (lock->idle.poller() == nullptr) {
    ensureSearcher(lock);
  } else if (due < pollerWakesAt_) {
    wakeSearcher(lock);
  }
}

void Workers::wakeAll(BothLocks& both) noexcept {
  // A notified worker is not woken again, which keeps the shutdown of many threads linear.
  while (!lifecycle_.isRunning() && wakeSearcher(both)) continue;
  both->idle.forEachAsleep([&](IdleWorkers::Member& worker) { both.wake(worker.signal); });
}

void Workers::outstandingWorkEnded(BothLocks& both) {
  const Settings& settings = pool_.settings(both);
  const bool lastMayTimeOut = size() == 1 && (settings.limits.core == 0 || settings.coreTimesOut);
  if (load(both).queued == 0 &&
      (std::exchange(hasOverstayer_, false) || !lifecycle_.isRunning() || lastMayTimeOut)) {
    wakeAll(both);
  }
  lifecycle_.tryTerminate(both);
}

// New workers join at the front and told ones move to the back, so the front is always the next.
std::shared_ptr<Worker> Workers::nextToStop(BothLocks& /*both*/) noexcept {
  if (roster_.empty() || std::exchange(roster_.front()->toldToStop, true)) return nullptr;
  roster_.splice(roster_.end(), roster_, roster_.begin());
  return roster_.back();
}

}  // namespace livepool::detail
