#pragma once

#include <livepool/detail/future_core.h>

namespace livepool::detail {

/// What keeps an accepted task from being queued until others have ended. A worker that waits for
/// the task waits for those one by one, so it can run them, and a deadlock through them is found.
///
/// It is a future's state for the sake of `FutureRef`, and so that it can stand in as the future of
/// a task that has none.
class Hold : public FutureCore {
 public:
  /// The unfinished task that has to end next. Empty if the hold is over, or its pool has stopped.
  /// If the answer changes before that task is done, `wakeHelpers` is called on it.
  virtual FutureRef taskAhead() = 0;

 protected:
  ~Hold() override = default;
};

}  // namespace livepool::detail
