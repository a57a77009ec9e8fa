#pragma once

// The steps of putting a task into a queue, which admission and the workers share.

#include "pool/pool_core.h"
#include "pool/timer_policy.h"

namespace livepool::detail {

/// Makes sure that a worker will see what is in `queue`, which must have a task.
template <PoolQueue Queue>
void wakeWorkerIfNeeded(PoolCore& pool, Queue& queue, SubmitLock& lock) noexcept {
  if constexpr (Queue::isTimed) {
    pool.workers.ensurePoller(lock, queue.nextDue());
  } else {
    pool.workers.ensureSearcher(lock);
  }
}

/// Pushes a task that has been accepted, and that fits.
template <PoolQueue Queue>
void enqueue(PoolCore& pool, Queue& queue, SubmitLock& lock, const Arrival& task,
             typename Queue::Storage& storage) noexcept {
  if constexpr (Queue::isTimed) pool.context.timers->countScheduled(lock, storage.timer());
  queue.push(task, storage);
  --lock->credit;
  wakeWorkerIfNeeded(pool, queue, lock);
}

/// One step towards making `task` fit. It lets go of the locks if it has to allocate.
template <PoolQueue Queue>
void grow(Queue& queue, BothLocks& both, const Arrival& task, typename Queue::Storage& storage) {
  if (queue.grow(task, storage)) return;
  const Unlocked unlocked(both);
  storage.allocateMore();
}

}  // namespace livepool::detail
