#pragma once

#include <livepool/executor.h>

#include <cstdint>
#include <limits>

#include "task/task_record.h"

namespace livepool::detail {

/// A scheduled task. Its `TaskRecord` follows it in one allocation, which for a task with a future
/// is a single cache line.
struct Timer {
  static constexpr std::uint32_t notInHeap = std::numeric_limits<std::uint32_t>::max();

  TaskRecord& record() noexcept { return *reinterpret_cast<TaskRecord*>(this + 1); }
  bool isPeriodic() const noexcept { return repeat != Timing::Repeat::never; }

  Deadline due{};
  Duration period{};
  std::uint32_t position = notInHeap;
  Timing::Repeat repeat = Timing::Repeat::never;
  Priority priority = Priority::normal;
};

}  // namespace livepool::detail
