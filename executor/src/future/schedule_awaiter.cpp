#include <livepool/executor.h>

#include "future/not_run.h"
#include "sync/scope_exit.h"

namespace livepool::detail {
namespace {

/// A call of `await_suspend` on this thread's stack. A task that ends during it, because it ran in
/// the caller or was rejected, must not resume the coroutine: the call's return does that.
struct Suspension {
  const void* awaiter;
  bool taskEnded;
};
constinit thread_local Suspension* suspending = nullptr;

}  // namespace

class ScheduleAwaiter::Resumer : TaskBody {
 public:
  Resumer(ScheduleAwaiter& awaiter, std::coroutine_handle<> coroutine) noexcept
      : awaiter_(&awaiter), coroutine_(coroutine) {}
  Resumer(Resumer&& other) noexcept
      : awaiter_(other.awaiter_), coroutine_(std::exchange(other.coroutine_, {})) {}

  void invoke() {
    const std::coroutine_handle<> coroutine = std::exchange(coroutine_, {});
    if (suspending != nullptr && suspending->awaiter == awaiter_) {
      suspending->taskEnded = true;
    } else {
      coroutine.resume();
    }
  }
  bool finish(NotRun why) {
    if (!coroutine_) return false;
    awaiter_->dropped_ = why;
    invoke();
    return true;
  }
  static FutureCore* future() noexcept { return nullptr; }
  static void* target(const std::type_info& /*type*/) noexcept { return nullptr; }

 private:
  ScheduleAwaiter* awaiter_;
  std::coroutine_handle<> coroutine_;
};

bool ScheduleAwaiter::await_suspend(std::coroutine_handle<> coroutine) {
  Suspension suspension{this, false};
  const ScopeExit restore([outer = std::exchange(suspending, &suspension)] { suspending = outer; });
  bool made = false;
  const std::exception_ptr refusal = exceptionFrom([&] {
    Task task = TaskAccess::make<Resumer>({options_, site_}, *this, coroutine);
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
