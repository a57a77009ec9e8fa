#include "base/cpu.h"

#include <livepool/pool_config.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "base/cgroup.h"
#include "base/scope_exit.h"

namespace livepool {
namespace {

/// The main thread stands for the process, as it does for `taskset`. Any other may be pinned.
int cpusOfProcess() noexcept {
  os::CpuMask mask{};
  if (sched_getaffinity(getpid(), sizeof mask, mask.data()) != 0) return 1;
  return CPU_COUNT_S(sizeof mask, mask.data());
}

}  // namespace

int usableCpus() {
  const int affinity = cpusOfProcess();
  return std::max(1, std::min(affinity, os::cgroupCpuQuota("/").value_or(affinity)));
}

bool os::hasSeveralCpus() noexcept {
  static const bool several = [] {
    int cpus = 1;  // without memory to read the quota, not spinning is the safe choice
    detail::exceptionFrom([&] { cpus = usableCpus(); });
    return cpus > 1;
  }();
  return several;
}

void os::yield() noexcept { sched_yield(); }

}  // namespace livepool
