#pragma once

#include <optional>
#include <string>

namespace livepool::os {

/// The tightest CPU quota of this process's cgroup and its ancestors, version 1 or 2, in whole CPUs
/// rounded up. `root` is where `proc/` and the mounts are found.
std::optional<int> cgroupCpuQuota(const std::string& root);

}  // namespace livepool::os
