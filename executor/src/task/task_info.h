#pragma once

#include <livepool/hooks.h>

namespace livepool::detail {

inline TaskInfo infoOf(const TaskLabel& label) noexcept {
  return {.site = label.site, .name = label.name, .priority = label.priority};
}

inline TaskInfo infoOf(const Task& task) noexcept { return infoOf(TaskAccess::label(task)); }

}  // namespace livepool::detail
