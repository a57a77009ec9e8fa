#include <livepool/executor.h>

#include "base/scope_exit.h"
#include "future/not_run.h"
#include "task/error_sink.h"

namespace livepool::detail {

/// A call of `await_suspend` on this thread's stack. A task that ends during it, because it ran in
/// the caller or was rejected, must not resume the coroutine: the call's return does that.
struct ScheduleAwaiter::Suspension {
  static inline constinit thread_local Suspension* innermost = nullptr;

  const void* awaiter;
  bool taskEnded;
};

class ScheduleAwaiter::Resumer : TaskBody {
 public:
  Resumer(ScheduleAwaiter& awaiter, const Suspension& suspension) noexcept
      : awaiter_(&awaiter), suspension_(&suspension) {}
  Resumer(Resumer&& other) noexcept
      : awaiter_(std::exchange(other.awaiter_, nullptr)), suspension_(other.suspension_) {}

  void invoke() {
    ScheduleAwaiter& awaiter = *std::exchange(awaiter_, nullptr);
    if (!leaveToSuspension(awaiter)) awaiter.coroutine_.resume();
  }
  bool finish(NotRun why) {
    if (awaiter_ == nullptr) return false;
    ScheduleAwaiter& awaiter = *std::exchange(awaiter_, nullptr);
    awaiter.dropped_ = why;
    // As a continuation, since a coroutine that tries again may drop another, and so on.
    if (!leaveToSuspension(awaiter)) Continuation::resumeAll(&awaiter);
    return true;
  }
  static FutureCore* future() noexcept { return nullptr; }
  static void* target(const std::type_info& /*type*/) noexcept { return nullptr; }

 private:
  /// Both addresses must match: a loop has one awaiter for all its rounds, and a stack is reused.
  bool leaveToSuspension(const ScheduleAwaiter& awaiter) const noexcept {
    Suspension* const innermost = Suspension::innermost;
    if (innermost != suspension_ || innermost->awaiter != &awaiter) return false;
    innermost->taskEnded = true;
    return true;
  }

  ScheduleAwaiter* awaiter_;
  const Suspension* suspension_;
};

void ScheduleAwaiter::resume() noexcept {
  ErrorSink::ofThisThread().guard({.site = site_},
                                  [coroutine = coroutine_] { coroutine.resume(); });
}

bool ScheduleAwaiter::await_suspend(std::coroutine_handle<> coroutine) {
  coroutine_ = coroutine;
  Suspension suspension{this, false};
  const ScopeExit restore([outer = std::exchange(Suspension::innermost, &suspension)] {
    Suspension::innermost = outer;
  });
  bool made = false;
  const std::exception_ptr refusal = exceptionFrom([&] {
    Task task = TaskAccess::make<Resumer>({options_, site_}, *this, suspension);
    made = true;
    executor_.dispatch(std::move(task));  // from here on, another thread may destroy this object
  });
  // An executor that kept the task and threw as well will still resume the coroutine.
  if (refusal && (!made || suspension.taskEnded)) std::rethrow_exception(refusal);
  return !suspension.taskEnded;
}

void ScheduleAwaiter::await_resume() const {
  if (dropped_) throwNotRun(*dropped_);
}

}  // namespace livepool::detail
