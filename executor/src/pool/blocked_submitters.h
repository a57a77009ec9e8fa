#pragma once

#include <livepool/detail/intrusive_list.h>

#include <atomic>
#include <cstdint>
#include <utility>

#include "base/cpu.h"
#include "base/futex.h"

namespace livepool::detail {

/// The submitters that wait for room, and which of them hears of it. Guarded by the worker lock.
///
/// One may spin, and it hears first, since that costs no system call. The others sleep in order of
/// arrival, and only the first is woken; it passes the news on if it leaves room behind.
class BlockedSubmitters {
 public:
  /// One for each submission, on its submitter's stack.
  struct Sleeper {
    /// Not zero once it has been told to look again.
    os::Futex signal{0};
    /// Given at its first sleep, so that one that is woken in vain gets its place back.
    std::uint64_t ticket = 0;
    ListHook<Sleeper> inOrder{};
  };

  int count() const noexcept { return asleep_ + (hasSpinner_ ? 1 : 0); }

  /// Asked once for each wait. Now and then the answer is no for the sleepers' sake: a submitter
  /// that spins gets nearly all the room, so it must give way.
  bool maySpin() noexcept {
    return !hasSpinner_ && (sleepers_.empty() || ++spins_ % spinsInARow != 0);
  }
  void beginSpin() noexcept {
    hasSpinner_ = true;
    spinnerIsSignalled_.store(false, std::memory_order_relaxed);
  }
  /// Needs no lock.
  bool spinnerIsSignalled() const noexcept {
    return spinnerIsSignalled_.load(std::memory_order_relaxed);
  }
  void endSpin() noexcept { hasSpinner_ = false; }

  void add(Sleeper& sleeper) noexcept {
    const auto cameLater = [&](const Sleeper& other) { return other.ticket > sleeper.ticket; };
    sleepers_.insertBefore(sleeper.ticket == 0 ? nullptr : sleepers_.find(cameLater), sleeper);
    if (sleeper.ticket == 0) sleeper.ticket = ++lastTicket_;
    sleeper.signal.store(0, std::memory_order_relaxed);
    ++asleep_;
  }
  void remove(Sleeper& sleeper) noexcept {
    sleepers_.remove(sleeper);
    --asleep_;
  }

  /// Tells one to look again; there must be one. Returns the word to wake after unlocking, if any.
  os::Futex* signalOne() noexcept {
    if (!hasSpinner_) return signal(*sleepers_.front());
    spinnerIsSignalled_.store(true, std::memory_order_relaxed);
    return nullptr;
  }
  /// Tells them all, and calls `wake(word)` for each that needs it.
  template <class Wake>
  void signalAll(Wake wake) noexcept {
    spinnerIsSignalled_.store(true, std::memory_order_relaxed);
    sleepers_.forEach([&](Sleeper& sleeper) {
      if (os::Futex* const word = signal(sleeper)) wake(*word);
    });
  }

 private:
  /// Enough that giving way, which takes a sleep and a wake-up, is a small part of the time.
  static constexpr std::uint32_t spinsInARow = 64;

  static os::Futex* signal(Sleeper& sleeper) noexcept {
    if (sleeper.signal.load(std::memory_order_relaxed) != 0) return nullptr;
    sleeper.signal.store(1, std::memory_order_relaxed);
    return &sleeper.signal;
  }

  IntrusiveList<Sleeper, &Sleeper::inOrder> sleepers_;
  int asleep_ = 0;
  std::uint64_t lastTicket_ = 0;
  bool hasSpinner_ = false;
  std::uint32_t spins_ = 0;
  alignas(os::falseSharingRange) std::atomic<bool> spinnerIsSignalled_{false};
};

}  // namespace livepool::detail
