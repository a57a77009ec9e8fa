#pragma once

#include <atomic>
#include <cstdint>

#include "base/clock.h"
#include "base/futex.h"
#include "base/sync_point.h"

namespace livepool::detail {

/// A lock for critical sections of nanoseconds. A few waiters spin briefly, and the rest park until
/// an unlock wakes one. A newcomer may pass them, but one that has waited long is handed the lock.
///
/// An unlock that nobody waits for is a load and a plain store, since an atomic exchange would cost
/// an empty task a fifth more. So a holder that stalls between the two can miss a waiter that
/// parks just then. The next unlock wakes that waiter, and it looks again by itself after
/// `longestPark`.
class ParkingLock {
 public:
  /// How long a waiter may be passed before it asks for the lock to be handed to it.
  static constexpr std::chrono::milliseconds patience{1};
  /// A test turns this off, so that it cannot hide a lost wake-up.
  static inline constinit Duration longestPark = std::chrono::milliseconds(10);

  /// Returns whether it had to wait.
  bool lock() noexcept {
    syncPoint();
    const State rival = take(heldByOther);
    if (rival == free) [[likely]]
      return false;
    waitAndLock(heldByOther, rival);
    return true;
  }

  /// For submitters. One that loses to another stays away for a while, so that the winner gets a
  /// run of submissions on cache lines that it already owns.
  void lockToSubmit() noexcept {
    syncPoint();
    const State rival = take(heldBySubmitter);
    if (rival != free) [[unlikely]]
      waitAndLock(heldBySubmitter, rival);
  }

  /// For a thread that holds another lock: it spins briefly, and never parks.
  bool tryLock() noexcept {
    syncPoint();
    return take(heldByOther) == free || takeWithin(longestSpin, heldByOther);
  }

  /// It does not touch the lock after the store, so the next holder may destroy it.
  void unlock() noexcept {
    if (requests_.load(std::memory_order_relaxed) == 0) [[likely]] {
      state_.store(free, std::memory_order_release);
    } else {
      unlockAndWake();
    }
    syncPoint();
  }

  /// The waiters that have given up spinning.
  int parked() const noexcept { return parked_; }
  bool isHandOffRequested() const noexcept { return (requests_ & handOff) != 0; }

 private:
  enum State : std::uint32_t { free, heldBySubmitter, heldByOther, handedOff };
  enum Request : std::uint32_t { wakeOne = 1, handOff = 2 };

  /// A holder that has not let go after this long has lost its CPU.
  static constexpr os::Nanos longestSpin = 10'000;

  /// Returns who held it, so `free` means success. A second look would mostly be too late to tell.
  State take(State as) noexcept {
    std::uint32_t rival = free;
    state_.compare_exchange_strong(rival, as, std::memory_order_acquire, std::memory_order_relaxed);
    return static_cast<State>(rival);
  }
  /// Tries once if there is no other CPU.
  bool takeWithin(os::Nanos time, State as) noexcept;
  void waitAndLock(State as, State rival) noexcept;
  bool spin(State as, State rival) noexcept;
  void awaitHandOff(State as) noexcept;
  void unlockAndWake() noexcept;

  /// The waiter that has asked for a hand-off sleeps on this word, and the others on `requests_`.
  os::Futex state_{free};
  os::Futex requests_{0};
  std::atomic<int> parked_{0};
  std::atomic<int> spinning_{0};
};

}  // namespace livepool::detail
