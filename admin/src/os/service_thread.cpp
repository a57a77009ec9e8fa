#include "os/service_thread.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include <cerrno>
#include <csignal>
#include <system_error>
#include <tuple>

namespace livepool::admin {
namespace {

/// A thread inherits its maker's mask, so blocking here leaves no moment in which the new one could
/// take a signal. That covers SIGPIPE, which OpenSSL's writes would raise.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    // A crash on this thread should still reach the program's handler.
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t before_{};
};

}  // namespace

FileDescriptor makeEvent() {
  FileDescriptor event(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!event) throw std::system_error(errno, std::generic_category(), "cannot make an eventfd");
  return event;
}

void StopSignal::raise() noexcept {
  raised_ = true;
  ::eventfd_write(event_.get(), 1);
}

bool StopSignal::sleep(std::chrono::milliseconds span) const noexcept {
  pollfd event{event_.get(), POLLIN, 0};
  ::poll(&event, 1, static_cast<int>(span.count()));
  return !raised();
}

ServiceThread::ServiceThread(const char* name, Body body, std::function<void()> interrupt)
    : running_(std::make_unique<Running>()), process_(::getpid()) {
  std::promise<void> finished;
  running_->interrupt = std::move(interrupt);
  running_->finished = finished.get_future();
  const SignalsBlocked blocked;
  running_->thread = std::thread(
      [body = std::move(body), stop = running_->stop, finished = std::move(finished)]() mutable {
        body(*stop);
        finished.set_value();
      });
  pthread_setname_np(running_->thread.native_handle(), name);
}

ServiceThread::~ServiceThread() {
  if (::getpid() != process_) {
    // A forked child has no such thread, and its signal would stop the parent's.
    std::ignore = running_.release();
    return;
  }
  running_->stop->raise();
  if (outlives_ || running_->thread.get_id() == std::this_thread::get_id()) {
    running_->thread.detach();
    return;
  }
  if (running_->interrupt) {
    do {
      running_->interrupt();
    } while (running_->finished.wait_for(std::chrono::milliseconds(10)) !=
             std::future_status::ready);
  }
  running_->thread.join();
}

}  // namespace livepool::admin
