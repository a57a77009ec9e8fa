#include "base/cgroup.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <limits>
#include <string_view>

#include "base/fields.h"
#include "base/small_file.h"

namespace livepool::os {
namespace {

/// A path of mountinfo, where a space, tab, newline or backslash is `\` and three octal digits.
std::string unescaped(std::string_view text) {
  std::string path;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool isEscape =
        text.size() >= 4 && text.front() == '\\' &&
        std::from_chars(text.data() + 1, text.data() + 4, byte, 8).ptr == text.data() + 4;
    path += isEscape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(isEscape ? 4 : 1);
  }
  return path;
}

struct Mount {
  std::string group;
  std::string point;
  std::string type;
  std::string options;
};

/// From `id parent device group point options [tags...] - type source super-options`.
Mount mountOf(std::string_view line) {
  Mount mount;
  for (int skipped = 0; skipped < 3; ++skipped) takeField(line);
  mount.group = unescaped(takeField(line));
  mount.point = unescaped(takeField(line));
  while (!line.empty() && takeField(line) != "-") continue;
  mount.type = takeField(line);
  takeField(line);
  mount.options = takeField(line);
  return mount;
}

bool listsCpu(const std::string& commaSeparated) {
  return ("," + commaSeparated + ",").contains(",cpu,");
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
  const SmallFile file((folder + (version2 ? "/cpu.max" : "/cpu.cfs_quota_us")).c_str());
  std::string_view fields = file.text();
  const std::int64_t quota = numberIn(takeField(fields));
  const std::int64_t period =
      version2 ? numberIn(fields)
               : numberIn(SmallFile((folder + "/cpu.cfs_period_us").c_str()).text());
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(
      std::min<std::int64_t>((quota + period - 1) / period, std::numeric_limits<int>::max()));
}

}  // namespace

std::optional<int> cgroupCpuQuota(const std::string& root) {
  std::optional<int> tightest;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    Mount mount = mountOf(line);
    const bool version2 = mount.type == "cgroup2";
    if (!version2 && (mount.type != "cgroup" || !listsCpu(mount.options))) continue;

    // A container may see only its own part of the tree, mounted as the top.
    if (mount.group == "/") mount.group.clear();
    const std::optional<std::string> group = ownGroup(root, version2);
    if (!group || !(*group + "/").starts_with(mount.group + "/")) continue;
    const std::string top = root + mount.point;
    for (std::string below = group->substr(mount.group.size());; below.resize(below.rfind('/'))) {
      if (const std::optional<int> quota = quotaOf(top + below, version2)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      if (below.empty()) break;
    }
  }
  return tightest;
}

}  // namespace livepool::os
