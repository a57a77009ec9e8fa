#pragma once

#include <exception>
#include <utility>

namespace livepool::detail {

/// Runs an action when its scope is left, by any way, unless dismissed.
template <class Action>
class ScopeExit {
 public:
  explicit ScopeExit(Action action) noexcept : action_(std::move(action)) {}
  ~ScopeExit() {
    if (armed_) action_();
  }
  ScopeExit(const ScopeExit&) = delete;
  ScopeExit& operator=(const ScopeExit&) = delete;

  void dismiss() noexcept { armed_ = false; }

 private:
  Action action_;
  bool armed_ = true;
};

/// Calls the program's code and returns what it threw. The unwind of `pthread_exit` or of a
/// cancellation has no exception object and must go on, or the process aborts. It is inlined by
/// force, since it is around every task.
template <class F>
[[gnu::always_inline]] inline std::exception_ptr exceptionFrom(F&& code) {
  try {
    std::forward<F>(code)();
    return nullptr;
  } catch (...) {
    std::exception_ptr error = std::current_exception();
    if (!error) throw;
    return error;
  }
}

}  // namespace livepool::detail
