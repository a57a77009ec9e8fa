#pragma once

#include <livepool/pool_options.h>
#include <pthread.h>

#include <csignal>
#include <ctime>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "base/clock.h"
#include "base/cpu.h"

namespace livepool::os {

/// Names a thread to the kernel. It stays safe to use after the thread has ended.
class ThreadId {
 public:
  ThreadId() noexcept = default;
  explicit ThreadId(pthread_t thread) noexcept;

  int number() const noexcept;
  /// Each costs a system call or three. Nothing, if the kernel does not say.
  std::optional<Nanos> timeOnCpu() const noexcept;
  std::optional<Nanos> timeWaitingForCpu() const noexcept;

 private:
  clockid_t cpuClock_ = -1;
};

/// The time spent waiting for a CPU, from the `schedstat` of a thread that has run. gVisor has no
/// such file, and a kernel that keeps no such figures writes zeros.
std::optional<Nanos> waitInSchedstat(std::string_view line) noexcept;

/// A thread that starts with every signal blocked. Destroying it joins it or, on the thread itself,
/// detaches it.
class Thread {
 public:
  Thread() noexcept = default;
  /// Uses the factory's `stackSize` or `create`. Throws if no thread results.
  explicit Thread(std::function<void()> body, const ThreadFactory& factory = {});
  Thread(Thread&& other) noexcept { swap(other); }
  Thread& operator=(Thread&& other) noexcept {
    Thread(std::move(other)).swap(*this);
    return *this;
  }
  ~Thread();

  explicit operator bool() const noexcept { return native_ || custom_.joinable(); }
  /// Only while the body is known to be running.
  ThreadId id() noexcept { return ThreadId(native_ ? *native_ : custom_.native_handle()); }

  void swap(Thread& other) noexcept {
    native_.swap(other.native_);
    custom_.swap(other.custom_);
  }

 private:
  std::optional<pthread_t> native_;
  std::thread custom_;
};

/// The signals that a thread blocks.
class SignalMask {
 public:
  static SignalMask ofThisThread() noexcept;
  /// The same, except that on one of livepool's service threads, which block every signal, it is
  /// that of the program's thread which started it.
  static SignalMask ofProgram() noexcept;
  static SignalMask everySignal() noexcept;

  void add(const SignalMask& other) noexcept { sigorset(&blocked_, &blocked_, &other.blocked_); }
  void applyToThisThread() const noexcept;
  /// Makes this what `ofProgram` gives on the calling thread.
  void standForProgramOnThisThread() const noexcept;

 private:
  sigset_t blocked_{};
};

/// Linux keeps 15 bytes of a thread's name, so the prefix is cut to leave room for the suffix.
std::string threadName(const std::string& prefix, const std::string& suffix);
void nameThisThread(const std::string& name) noexcept;
void nameThread(ThreadId thread, const std::string& name);

/// After the first call, the second tells whether this thread's thread-local objects are being
/// destroyed, or have been. `exit` destroys them before it does any static object.
void watchForThreadEnd() noexcept;
bool isThisThreadEnding() noexcept;

[[noreturn]] void throwSystemError(int code, const char* what);

/// These throw `std::system_error`.
void setThisThreadNice(int nice);
void setThisThreadCpus(const std::vector<int>& cpus);
void setThisThreadCpus(const CpuMask& mask);

}  // namespace livepool::os
