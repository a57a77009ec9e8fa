#include "os/cpu.h"

#include <livepool/pool_config.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "os/cgroup.h"

namespace livepool {
namespace {

int cpusInAffinity(pid_t thread) noexcept {
  std::array<cpu_set_t, 8> mask{};  // 8,192 CPUs, the most that Linux supports
  if (sched_getaffinity(thread, sizeof mask, mask.data()) != 0) return 1;
  return CPU_COUNT_S(sizeof mask, mask.data());
}

}  // namespace

int usableCpus() {
  const int affinity = cpusInAffinity(0);
  return std::max(1, std::min(affinity, os::cgroupCpuQuota("/").value_or(affinity)));
}

bool os::hasSeveralCpus() noexcept {
  // Of the main thread: a worker that is pinned to one CPU can still wait for others.
  static const bool several = cpusInAffinity(getpid()) > 1;
  return several;
}

void os::yield() noexcept { sched_yield(); }

}  // namespace livepool
