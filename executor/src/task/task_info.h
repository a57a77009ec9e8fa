#pragma once

#include <livepool/hooks.h>

#include "text/utf8.h"

namespace livepool::detail {

inline constexpr std::size_t longestTaskName = 255;

inline TaskInfo infoOf(const TaskOptions& options, const std::source_location& site) noexcept {
  return {.site = site,
          .name = firstBytes(options.name, longestTaskName),
          .priority = options.priority};
}

inline TaskInfo infoOf(const Task& task) noexcept { return infoOf(task.options(), task.site()); }

}  // namespace livepool::detail
