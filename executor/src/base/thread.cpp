#include "base/thread.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <memory>
#include <system_error>

#include <livepool/detail/utf8.h>
#include "base/fields.h"
#include "base/scope_exit.h"
#include "base/small_file.h"

namespace livepool::os {
namespace {

constinit thread_local std::optional<SignalMask> maskOfProgram;
constinit thread_local bool threadIsEnding = false;

pthread_t createNative(std::function<void()> body, std::size_t stackSize) {
  using Body = std::function<void()>;
  auto owned = std::make_unique<Body>(std::move(body));
  const auto enter = [](void* argument) -> void* {
    (*std::unique_ptr<Body>(static_cast<Body*>(argument)))();
    return nullptr;
  };
  pthread_t thread{};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  int error = stackSize == 0 ? 0 : pthread_attr_setstacksize(&attributes, stackSize);
  if (error == 0) error = pthread_create(&thread, &attributes, enter, owned.get());
  pthread_attr_destroy(&attributes);
  if (error != 0) throwSystemError(error, "cannot start a thread");
  owned.release();  // NOLINT(bugprone-unused-return-value): the thread has it now
  return thread;
}

}  // namespace

void throwSystemError(int code, const char* what) {
  throw std::system_error(code, std::generic_category(), what);
}

ThreadId::ThreadId(pthread_t thread) noexcept { pthread_getcpuclockid(thread, &cpuClock_); }

// In Linux's ABI a thread's CPU clock is its complemented id, above three bits of clock type.
int ThreadId::number() const noexcept { return ~(cpuClock_ >> 3); }

std::optional<Nanos> ThreadId::timeOnCpu() const noexcept {
  timespec time{};
  if (clock_gettime(cpuClock_, &time) != 0) return std::nullopt;
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

std::optional<Nanos> ThreadId::timeWaitingForCpu() const noexcept {
  std::array<char, 48> path{};
  std::snprintf(path.data(), path.size(), "/proc/self/task/%d/schedstat", number());
  return waitInSchedstat(SmallFile(path.data()).text());
}

std::optional<Nanos> waitInSchedstat(std::string_view line) noexcept {
  takeField(line);  // the time on a CPU
  const Nanos waiting = numberIn(takeField(line));
  const std::int64_t timeSlices = numberIn(line);
  return timeSlices > 0 ? std::optional(waiting) : std::nullopt;
}

Thread::Thread(std::function<void()> body, const ThreadFactory& factory) {
  // A new thread inherits its creator's mask, so there is no moment at which it could take a
  // signal.
  const detail::ScopeExit restore(
      [mask = SignalMask::ofThisThread()] { mask.applyToThisThread(); });
  SignalMask::everySignal().applyToThisThread();
  if (!factory.create) {
    native_ = createNative(std::move(body), factory.stackSize);
    return;
  }
  custom_ = factory.create(std::move(body));
  if (!custom_.joinable()) throw std::runtime_error("the thread factory returned no thread");
}

Thread::~Thread() {
  if (native_) {
    const bool self = pthread_equal(*native_, pthread_self()) != 0;
    self ? pthread_detach(*native_) : pthread_join(*native_, nullptr);
  } else if (custom_.joinable()) {
    custom_.get_id() == std::this_thread::get_id() ? custom_.detach() : custom_.join();
  }
}

SignalMask SignalMask::ofThisThread() noexcept {
  SignalMask mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &mask.blocked_);
  return mask;
}

SignalMask SignalMask::ofProgram() noexcept {
  return maskOfProgram ? *maskOfProgram : ofThisThread();
}

void SignalMask::standForProgramOnThisThread() const noexcept { maskOfProgram = *this; }

SignalMask SignalMask::everySignal() noexcept {
  SignalMask mask;
  sigfillset(&mask.blocked_);
  // A fault on a thread that blocks it kills the process without the program's crash handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&mask.blocked_, fault);
  return mask;
}

void SignalMask::applyToThisThread() const noexcept {
  pthread_sigmask(SIG_SETMASK, &blocked_, nullptr);
}

std::string threadName(const std::string& prefix, const std::string& suffix) {
  constexpr std::size_t longest = 15;
  return std::string(detail::firstBytes(prefix, longest - std::min(longest, suffix.size()))) +
         suffix;
}

void nameThisThread(const std::string& name) noexcept {
  pthread_setname_np(pthread_self(), name.c_str());
}

void nameThread(ThreadId thread, const std::string& name) {
  std::ofstream("/proc/self/task/" + std::to_string(thread.number()) + "/comm") << name;
}

void watchForThreadEnd() noexcept {
  thread_local const detail::ScopeExit watch([] { threadIsEnding = true; });
}

bool isThisThreadEnding() noexcept { return threadIsEnding; }

void setThisThreadNice(int nice) {
  if (setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), nice) != 0) {
    throwSystemError(errno, "cannot set a worker's nice value");
  }
}

void setThisThreadCpus(const std::vector<int>& cpus) {
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(static_cast<std::size_t>(cpu), sizeof mask, mask.data());
  setThisThreadCpus(mask);
}

void setThisThreadCpus(const CpuMask& mask) {
  if (sched_setaffinity(0, sizeof mask, mask.data()) != 0) {
    throwSystemError(errno, "cannot set a worker's CPU affinity");
  }
}

}  // namespace livepool::os
