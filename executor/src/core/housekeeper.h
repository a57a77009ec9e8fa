#pragma once

#include <functional>
#include <string>

#include "os/futex.h"
#include "os/thread.h"
#include "sync/mutex.h"

namespace livepool::detail {

/// A background thread that does a chore, then sleeps until the time that the chore names.
class Housekeeper {
 public:
  /// Must not throw. The thread owns it, so it should keep this object's owner alive.
  using Chore = std::function<Deadline()>;

  /// Does nothing if the thread was started or stopped before. Throws if it cannot be started.
  void start(std::string threadName, Chore chore);

  /// Wake this word to have the chore done now.
  os::Futex& signal() noexcept { return signal_; }
  void wake() noexcept;

  /// Lets the thread end, without waiting.
  void stop() noexcept;
  /// Also waits for it, unless the caller is that thread.
  void join() noexcept;

 private:
  Mutex mutex_;
  os::Thread thread_ LIVEPOOL_GUARDED_BY(mutex_);
  os::Futex signal_{0};
  std::atomic<bool> stopped_{false};
};

}  // namespace livepool::detail
