#include "base/cgroup.h"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <sstream>

namespace livepool::os {
namespace {

bool listsCpu(const std::string& commaSeparated) {
  return ("," + commaSeparated + ",").find(",cpu,") != std::string::npos;
}

/// From lines of `id:controllers:path`. Version 2's has no controllers.
std::optional<std::string> ownGroup(const std::string& root, bool version2) {
  std::ifstream file(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') &&
         std::getline(file, path)) {
    if (version2 ? controllers.empty() : listsCpu(controllers)) return path;
  }
  return std::nullopt;
}

/// No limit is `max` in version 2, which does not read as a number, and -1 in version 1.
std::optional<int> quotaOf(const std::string& folder, bool version2) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (version2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(
      std::min<std::int64_t>((quota + period - 1) / period, std::numeric_limits<int>::max()));
}

}  // namespace

std::optional<int> cgroupCpuQuota(const std::string& root) {
  std::optional<int> tightest;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  // id parent device mounted-group mount-point options [tags...] - type source super-options
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream fields(line);
    std::string skipped;
    std::string mountedGroup;
    std::string mountPoint;
    std::string type;
    std::string options;
    fields >> skipped >> skipped >> skipped >> mountedGroup >> mountPoint;
    while (fields >> skipped && skipped != "-") continue;
    fields >> type >> skipped >> options;
    const bool version2 = type == "cgroup2";
    if (!version2 && (type != "cgroup" || !listsCpu(options))) continue;

    // A container may see only its own part of the tree, mounted as the top.
    if (mountedGroup == "/") mountedGroup.clear();
    const std::optional<std::string> group = ownGroup(root, version2);
    if (!group || !(*group + "/").starts_with(mountedGroup + "/")) continue;
    const std::string top = root + mountPoint;
    for (std::string below = group->substr(mountedGroup.size());; below.resize(below.rfind('/'))) {
      if (const std::optional<int> quota = quotaOf(top + below, version2)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      if (below.empty()) break;
    }
  }
  return tightest;
}

}  // namespace livepool::os
