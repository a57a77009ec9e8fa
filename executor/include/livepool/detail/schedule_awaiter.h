#pragma once

#include <livepool/detail/future_core.h>
#include <livepool/task.h>

#include <coroutine>
#include <optional>
#include <source_location>
#include <utility>

namespace livepool {
class Executor;
}

namespace livepool::detail {

/// What `Executor::schedule()` returns. The rest of the coroutine, up to its next suspension, is
/// one task of the executor.
class [[nodiscard]] ScheduleAwaiter final : Continuation {
 public:
  ScheduleAwaiter(Executor& executor, const TaskOptions& options, std::source_location site)
      : executor_(executor), options_(options), site_(site) {}

  static bool await_ready() noexcept { return false; }
  bool await_suspend(std::coroutine_handle<> coroutine);
  void await_resume() const;

 private:
  class Resumer;
  struct Suspension;

  void resume() noexcept override;

  Executor& executor_;
  TaskOptions options_;
  std::source_location site_;
  std::coroutine_handle<> coroutine_;
  std::optional<NotRun> dropped_;
};

}  // namespace livepool::detail
