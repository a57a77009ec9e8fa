#include "base/scheduling.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/scope_exit.h"
#include "base/thread.h"

namespace livepool::os {
namespace {

bool hasNiceCapability() noexcept {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[CAP_TO_INDEX(CAP_SYS_NICE)].effective & CAP_TO_MASK(CAP_SYS_NICE)) != 0;
}

rlim_t limitOf(int resource) noexcept {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

bool haveSameCpus(const Scheduling& one, const Scheduling& other) noexcept {
  return CPU_EQUAL_S(sizeof one.cpus, one.cpus.data(), other.cpus.data());
}

}  // namespace

bool ThreadPriority::canBeRegained() const noexcept {
  // RLIMIT_NICE counts down from 20.
  return hasNiceCapability() || (limitOf(RLIMIT_NICE) >= static_cast<rlim_t>(20 - nice) &&
                                 limitOf(RLIMIT_RTPRIO) >= static_cast<rlim_t>(realTime));
}

Scheduling Scheduling::ofThisThread() noexcept {
  Scheduling scheduling;
  sched_param parameters{};
  sched_getparam(0, &parameters);
  scheduling.priority = {.nice = getpriority(PRIO_PROCESS, 0),
                         .policy = std::max(sched_getscheduler(0), SCHED_OTHER),
                         .realTime = parameters.sched_priority};
  sched_getaffinity(0, sizeof scheduling.cpus, scheduling.cpus.data());
  return scheduling;
}

Scheduling Scheduling::ofNextThread() noexcept {
  Scheduling scheduling = ofThisThread();
  ThreadPriority& priority = scheduling.priority;
  if ((priority.policy & SCHED_RESET_ON_FORK) != 0) {
    priority.policy &= ~SCHED_RESET_ON_FORK;
    priority.nice = std::max(priority.nice, 0);
    if (priority.realTime > 0 || priority.policy == SCHED_DEADLINE) priority = {};
  }
  return scheduling;
}

void Scheduling::replaceInherited(const Scheduling& inherited) const {
  const Scheduling now = ofThisThread();
  std::exception_ptr failure;
  const auto replace = [&](auto agree, auto set) {
    if (!agree(now, inherited) || agree(now, *this)) return;
    if (std::exception_ptr refusal = detail::exceptionFrom(set)) failure = std::move(refusal);
  };
  replace(haveSameCpus, [&] { setThisThreadCpus(cpus); });
  replace([](auto& one, auto& other) { return one.priority.nice == other.priority.nice; },
          [&] { setThisThreadNice(priority.nice); });
  replace(
      [](auto& one, auto& other) {
        return one.priority.policy == other.priority.policy &&
               one.priority.realTime == other.priority.realTime;
      },
      [&] {
        const sched_param parameters{.sched_priority = priority.realTime};
        if (const int error = pthread_setschedparam(pthread_self(), priority.policy, &parameters))
          throwSystemError(error, "cannot set a worker's scheduling policy");
      });
  if (failure) std::rethrow_exception(failure);
}

bool Scheduling::operator==(const Scheduling& other) const noexcept {
  return priority == other.priority && haveSameCpus(*this, other);
}

}  // namespace livepool::os
