#pragma once

#include <atomic>
#include <cfenv>
#include <functional>
#include <memory>

#include "base/scheduling.h"
#include "base/thread.h"

namespace livepool::os {

/// The place where a pool was made. Its threads start later, from whichever thread happens to
/// submit, and get their CPU affinity, nice value, scheduling policy and floating-point mode from
/// here instead.
///
/// Without privilege, a niced thread cannot make one that is not. So in a process that lacks it, a
/// sleeping thread is kept at the origin's priority, to create threads for such a submitter. Pools
/// of one priority share it, and it ends with the last of them.
class ThreadOrigin {
 public:
  /// For a new thread to call before its work; empty if there is nothing to correct. It throws
  /// `std::system_error` if the system refuses.
  using Correction = std::function<void()>;

  ThreadOrigin() noexcept;

  /// Calls `makeThread`, here or on the sleeping thread, and passes on what it throws.
  void create(const std::function<void(Correction)>& makeThread) const;
  /// A thread of livepool's own, which keeps every signal blocked.
  Thread startServiceThread(const std::function<void()>& body) const;

  bool hasStartedThread() const noexcept { return hasStartedThread_; }

 private:
  class Starter;

  std::shared_ptr<Starter> starter(const ThreadPriority& ofCaller) const noexcept;

  const Scheduling scheduling_ = Scheduling::ofNextThread();
  std::fenv_t floatingPoint_{};
  mutable std::atomic<bool> hasStartedThread_{false};
  /// Guarded by the mutex of the list of starters.
  mutable std::shared_ptr<Starter> starter_;
};

}  // namespace livepool::os
