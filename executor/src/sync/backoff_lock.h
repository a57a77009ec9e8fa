#pragma once

#include <atomic>
#include <cstdint>

#include "sync/sync_point.h"

namespace livepool::detail {

/// A lock for critical sections of nanoseconds. Acquiring is one compare-and-swap and releasing a
/// plain store, so nobody is ever woken: a waiter spins, then yields, then sleeps and looks again.
class BackoffLock {
 public:
  /// For workers, snapshots and changes, which take the lock as soon as it is free.
  /// Returns whether it had to wait.
  bool lock() noexcept {
    syncPoint();
    if (tryLock(heldByOther)) [[likely]]
      return false;
    waitAndLock(heldByOther);
    return true;
  }

  /// For submitters. One that loses to another stays away for a while, so that the winner gets a
  /// run of submissions on cache lines that it already owns.
  void lockToSubmit() noexcept {
    syncPoint();
    if (starving_.load(std::memory_order_relaxed) == 0 && tryLock(heldBySubmitter)) [[likely]]
      return;
    waitAndLock(heldBySubmitter);
  }

  /// Pairs with the acquire in `tryLock`.
  void unlock() noexcept {
    holder_.store(free, std::memory_order_release);
    syncPoint();
  }

 private:
  enum Holder : std::uint32_t { free, heldBySubmitter, heldByOther };

  bool tryLock(Holder as) noexcept {
    Holder expected = free;
    return holder_.compare_exchange_strong(expected, as, std::memory_order_acquire,
                                           std::memory_order_relaxed);
  }
  void waitAndLock(Holder as) noexcept;

  std::atomic<Holder> holder_{free};
  /// Waiters that have slept. New submitters stand back for them.
  std::atomic<std::uint32_t> starving_{0};
};

}  // namespace livepool::detail
