#pragma once

#include <livepool/executor.h>
#include <livepool/hooks.h>

#include <cstdint>
#include <limits>
#include <memory>

#include "task/task_record.h"

namespace livepool::detail {

/// A scheduled task. Its `TaskRecord` follows it in one allocation, which for a task with a future
/// is a single cache line.
struct Timer {
  static constexpr std::uint32_t notInHeap = std::numeric_limits<std::uint32_t>::max();

  struct Free {
    void operator()(Timer* timer) const noexcept { ::operator delete(timer); }
  };
  /// Owns the memory alone: the record is made, and its callable finished, by hand.
  using Owner = std::unique_ptr<Timer, Free>;

  /// With room for the record of `task`.
  static Owner allocate(const Arrival& task, const Timing& timing, Deadline due) {
    const std::size_t recordSize = TaskRecord::sizeFor(task);
    return Owner(::new (::operator new(sizeof(Timer) + recordSize))
                     Timer{.due = due,
                           .period = timing.period,
                           .repeat = timing.repeat,
                           .priority = task.meta.priority()});
  }

  TaskRecord& record() noexcept { return *reinterpret_cast<TaskRecord*>(this + 1); }
  TaskMeta meta() noexcept { return record().meta(priority); }

  Deadline due{};
  Duration period{};
  std::uint32_t position = notInHeap;
  Timing::Repeat repeat = Timing::Repeat::never;
  Priority priority = Priority::normal;
};

}  // namespace livepool::detail
