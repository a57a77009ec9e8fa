#pragma once

#include <atomic>
#include <cstdint>

#include "base/sync_point.h"

namespace livepool::detail {

/// A lock for critical sections of nanoseconds. Acquiring is one compare-and-swap and releasing a
/// plain store, so nobody is ever woken: a waiter spins, then yields, then sleeps and looks again.
class BackoffLock {
 public:
  /// For workers, snapshots and changes, which take the lock as soon as it is free.
  /// Returns whether it had to wait.
  bool lock() noexcept {
    syncPoint();
    const Holder rival = tryLock(heldByOther);
    if (rival == free) [[likely]]
      return false;
    waitAndLock(heldByOther, rival);
    return true;
  }

  /// For submitters. One that loses to another stays away for a while, so that the winner gets a
  /// run of submissions on cache lines that it already owns.
  void lockToSubmit() noexcept {
    syncPoint();
    const Holder rival = tryLock(heldBySubmitter);
    if (rival != free) [[unlikely]]
      waitAndLock(heldBySubmitter, rival);
  }

  /// Pairs with the acquire in `tryLock`.
  void unlock() noexcept {
    holder_.store(free, std::memory_order_release);
    syncPoint();
  }

 private:
  enum Holder : std::uint32_t { free, heldBySubmitter, heldByOther };

  /// Returns who held it, so `free` means success. A second look would mostly be too late to tell.
  Holder tryLock(Holder as) noexcept {
    Holder rival = free;
    holder_.compare_exchange_strong(rival, as, std::memory_order_acquire,
                                    std::memory_order_relaxed);
    return rival;
  }
  void waitAndLock(Holder as, Holder rival) noexcept;

  std::atomic<Holder> holder_{free};
};

}  // namespace livepool::detail
