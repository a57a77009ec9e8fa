#include "base/parking_lock.h"

#include "base/adaptive_spin.h"
#include "base/cpu.h"
#include "base/scope_exit.h"

namespace livepool::detail {
namespace {

/// More would only take the lock's cache line from its holder.
constexpr int mostSpinners = 4;
/// Long enough for the winner to submit a few hundred tasks for each hand-over of its cache lines.
constexpr os::Nanos standAside = 4'000;
/// Every waiter spins for this long, which spares most waits the counting of spinners.
constexpr os::Nanos usualHold = 500;
constexpr int yieldsBeforeParking = 4;
/// Longer than a holder that keeps its CPU takes from its look at the requests to its store.
constexpr os::Nanos lastLook = 2'000;

}  // namespace

bool ParkingLock::takeWithin(os::Nanos time, State as) noexcept {
  const os::Nanos end = os::hasSeveralCpus() ? os::steadyNanos() + time : 0;
  do {
    if (state_.load(std::memory_order_relaxed) == free && take(as) == free) return true;
  } while (os::steadyNanos() < end);
  return false;
}

bool ParkingLock::spin(State as, State rival) noexcept {
  if (!os::hasSeveralCpus()) return false;
  bool isCounted = false;
  const ScopeExit always([&] {
    if (isCounted) spinning_.fetch_sub(1, std::memory_order_relaxed);
  });
  const os::Nanos start = os::steadyNanos();
  for (os::Nanos spent = 0; spent < longestSpin; spent = os::steadyNanos() - start) {
    if (as == heldBySubmitter && rival == heldBySubmitter) {
      pauseFor(standAside);  // it touches no shared memory, so any number may do it
    } else if (spent > usualHold && !std::exchange(isCounted, true) &&
               spinning_.fetch_add(1, std::memory_order_relaxed) >= mostSpinners) {
      break;
    }
    rival = static_cast<State>(state_.load(std::memory_order_relaxed));
    if (rival == free) rival = take(as);
    if (rival == free) return true;
  }
  return false;
}

void ParkingLock::waitAndLock(State as, State rival) noexcept {
  if (spin(as, rival)) return;
  // The holder has lost its CPU, perhaps to this thread.
  for (int yields = 0; yields < yieldsBeforeParking; ++yields) {
    os::yield();
    if (takeWithin(0, as)) return;
  }
  ++parked_;
  for (const Deadline patientUntil = deadlineAfter(patience);;) {
    const std::uint32_t requested = requests_.fetch_or(wakeOne) | wakeOne;
    if (takeWithin(lastLook, as)) break;
    os::futexWait(requests_, requested, deadlineAfter(longestPark));
    if (takeWithin(lastLook, as)) break;
    if (hasPassed(patientUntil) && (requests_.fetch_or(handOff) & handOff) == 0) {
      awaitHandOff(as);
      break;
    }
  }
  // One request stands for all who are parked, so whoever leaves them renews it.
  if (--parked_ > 0) requests_.fetch_or(wakeOne);
}

void ParkingLock::awaitHandOff(State as) noexcept {
  for (const os::Nanos spinUntil = os::steadyNanos() + lastLook;;) {
    std::uint32_t state = state_.load(std::memory_order_relaxed);
    if (state == free || state == handedOff) {
      if (state_.compare_exchange_weak(state, as, std::memory_order_acquire)) break;
    } else if (!os::hasSeveralCpus() || os::steadyNanos() >= spinUntil) {
      os::futexWait(state_, state, deadlineAfter(longestPark));
    }
  }
  requests_.fetch_and(~handOff);
}

void ParkingLock::unlockAndWake() noexcept {
  const bool handsOff = (requests_.load(std::memory_order_relaxed) & handOff) != 0;
  const os::Futex* const sleptOn = handsOff ? &state_ : &requests_;
  if (!handsOff) requests_.fetch_and(~wakeOne);
  state_.store(handsOff ? handedOff : free, std::memory_order_release);
  os::futexWake(sleptOn, 1);
}

}  // namespace livepool::detail
