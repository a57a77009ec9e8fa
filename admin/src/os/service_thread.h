#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <thread>

#include "os/file_descriptor.h"

namespace livepool::admin {

/// A non-blocking eventfd. Throws `std::system_error`.
FileDescriptor makeEvent();

/// A request to stop that a thread can sleep on, or poll beside its sockets.
class StopSignal {
 public:
  void raise() noexcept;
  bool raised() const noexcept { return raised_; }
  /// Returns false, at once, if the signal is raised.
  bool sleep(std::chrono::milliseconds span) const noexcept;
  /// Readable once the signal is raised.
  int descriptor() const noexcept { return event_.get(); }

 private:
  FileDescriptor event_ = makeEvent();
  std::atomic<bool> raised_{false};
};

/// A background thread that is a good guest in someone else's process: it takes no signals, and its
/// owner may be destroyed anywhere, even on this thread or in a forked child.
class ServiceThread {
 public:
  /// It must own all that it uses, because in those two cases it outlives this object.
  using Body = std::function<void(const StopSignal&)>;

  /// `interrupt` is for a body that blocks where the signal cannot reach. It is called again and
  /// again from the destructor until the body returns.
  ServiceThread(const char* name, Body body, std::function<void()> interrupt = {});
  /// Raises the signal and joins.
  ~ServiceThread();
  ServiceThread(const ServiceThread&) = delete;
  ServiceThread& operator=(const ServiceThread&) = delete;

  /// The destructor will not wait. For an owner that is destroyed on a thread that the body awaits.
  void letOutlive() noexcept { outlives_ = true; }

 private:
  struct Running {
    std::shared_ptr<StopSignal> stop = std::make_shared<StopSignal>();
    std::function<void()> interrupt;
    std::future<void> finished;
    std::thread thread;
  };

  std::unique_ptr<Running> running_;
  pid_t process_;
  bool outlives_ = false;
};

}  // namespace livepool::admin
