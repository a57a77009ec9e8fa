#pragma once

#include <livepool/hooks.h>

namespace livepool::detail {

/// What hooks and handlers see of a task.
inline TaskInfo infoOf(const TaskMeta& meta) noexcept {
  return {.site = meta.site(), .name = meta.name(), .priority = meta.priority()};
}

inline TaskInfo infoOf(const Task& task) noexcept { return infoOf(TaskAccess::meta(task)); }

}  // namespace livepool::detail
