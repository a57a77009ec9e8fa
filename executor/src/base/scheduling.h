#pragma once

#include "base/cpu.h"

namespace livepool::os {

/// How the kernel ranks a thread against others.
struct ThreadPriority {
  /// Whether this process could give it to a thread that has a worse one.
  bool canBeRegained() const noexcept;
  /// Whether a thread that has this one needs no privilege to take `other`.
  bool canBecome(const ThreadPriority& other) const noexcept {
    return policy == other.policy && realTime == other.realTime && nice <= other.nice;
  }
  bool operator==(const ThreadPriority&) const = default;

  int nice = 0;
  int policy = SCHED_OTHER;
  int realTime = 0;
};

/// What a new thread inherits from its creator, of where and when it runs.
struct Scheduling {
  static Scheduling ofThisThread() noexcept;
  /// What a thread that this one created would start with.
  static Scheduling ofNextThread() noexcept;

  /// Gives this thread each part that it still has as in `inherited`. A part that differs was
  /// chosen for it, by a thread factory. Tries every part, then throws any `std::system_error`.
  void replaceInherited(const Scheduling& inherited) const;
  bool operator==(const Scheduling& other) const noexcept;

  ThreadPriority priority;
  CpuMask cpus{};
};

}  // namespace livepool::os
