#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <thread>

#include "base/futex.h"
#include "base/mutex.h"
#include "base/thread_origin.h"

namespace livepool::detail {

/// A background thread that does a chore, then sleeps until the time that the chore names.
///
/// Parts of the chore run the program's code, which may block. During those a second thread stands
/// by, and goes on duty in place of the first if that takes long. One thread is on duty at a time.
class Housekeeper {
 public:
  /// Must not throw. The threads own it, so it should keep this object's owner alive.
  using Chore = std::function<Deadline()>;

  /// Marks a part of the chore that may block. After it, the chore must return at once unless this
  /// thread `isOnDuty`. No pool lock may be held at either end.
  class Cover {
   public:
    explicit Cover(Housekeeper& housekeeper) noexcept
        : housekeeper_(housekeeper), isLastThread_(!housekeeper.beginCover()) {}
    ~Cover() { housekeeper_.endCover(); }
    Cover(const Cover&) = delete;
    Cover& operator=(const Cover&) = delete;

    /// Whether so many threads are blocked already that none stands by.
    bool isLastThread() const noexcept { return isLastThread_; }

   private:
    Housekeeper& housekeeper_;
    bool isLastThread_;
  };

  /// Without an origin, its threads inherit from whichever starts them.
  explicit Housekeeper(const os::ThreadOrigin* origin = nullptr) noexcept : origin_(origin) {}

  /// Does nothing if it was started or stopped before. Throws if no thread can be started.
  void start(std::string threadName, Chore chore);

  /// Wake this word to have the chore done now.
  os::Futex& signal() noexcept { return signal_; }
  void wake() noexcept;
  bool isOnDuty() const noexcept { return onDuty_ == std::this_thread::get_id(); }

  /// Lets the threads end, without waiting.
  void stop() noexcept;
  /// Also waits for them, other than the caller.
  void join() noexcept;

 private:
  using Threads = std::list<os::Thread>;

  bool beginCover() noexcept;
  void endCover() noexcept;
  void addStandby(std::shared_ptr<const Chore> chore) LIVEPOOL_REQUIRES(mutex_);
  void work(const Chore& chore, Threads::iterator self) noexcept;
  bool standBy() noexcept;
  void wakeStandby() noexcept;

  const os::ThreadOrigin* const origin_;
  os::Futex signal_{0};
  os::Futex standbySignal_{0};
  std::atomic<bool> stopped_{false};
  std::atomic<std::thread::id> onDuty_;

  Mutex mutex_;
  std::string threadName_ LIVEPOOL_GUARDED_BY(mutex_);
  std::weak_ptr<const Chore> chore_ LIVEPOOL_GUARDED_BY(mutex_);
  Threads threads_ LIVEPOOL_GUARDED_BY(mutex_);
  /// Each thread that ends joins the one before it.
  os::Thread lastToEnd_ LIVEPOOL_GUARDED_BY(mutex_);
  bool hasStandby_ LIVEPOOL_GUARDED_BY(mutex_) = false;
  /// When the standby goes on duty, and when it will next look at that.
  Deadline reliefAt_ LIVEPOOL_GUARDED_BY(mutex_) = never;
  Deadline standbyWakesAt_ LIVEPOOL_GUARDED_BY(mutex_) = never;
};

}  // namespace livepool::detail
