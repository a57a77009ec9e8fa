#pragma once

#include <livepool/detail/stop_scope.h>

#include <limits>
#include <mutex>

#include "base/clock.h"

namespace livepool::detail {

/// Carries stop requests to the tasks of one worker. Only a task that takes a stop token touches
/// it.
class StopRequests {
 public:
  static constexpr os::Nanos forEver = std::numeric_limits<os::Nanos>::max();

  /// Asks every task that started by `time` to stop, whether or not it has its token yet. Runs
  /// their stop callbacks, so no pool lock may be held.
  void stopTasksStartedBy(os::Nanos time) noexcept;

  void attach(StopScope& scope, os::Nanos taskStartedAt) noexcept;
  void detach(StopScope& scope) noexcept;

 private:
  std::mutex mutex_;
  StopScope* innermost_ = nullptr;
  os::Nanos stopUpTo_ = std::numeric_limits<os::Nanos>::min();
};

}  // namespace livepool::detail
