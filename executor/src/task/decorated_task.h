#pragma once

#include <livepool/task.h>

#include <functional>
#include <utility>

namespace livepool::detail {

/// A task with what a `TaskDecorator` returned for it. It shares the task's future and its target.
class DecoratedTask : TaskBody {
 public:
  DecoratedTask(Task&& inner, std::function<void(Task&)>&& around) noexcept
      : inner_(std::move(inner)), around_(std::move(around)) {}

  void invoke() {
    TaskAccess::lend(inner_);
    around_(inner_);
  }
  bool finish(NotRun why) {
    around_ = nullptr;  // its captures, too, go before the future resolves
    return TaskAccess::finish(inner_, why);
  }
  FutureCore* future() noexcept { return inner().ops != nullptr ? inner().future() : nullptr; }
  void* target(const std::type_info& type) noexcept {
    return inner().ops->target(inner().stored, type);
  }

 private:
  Callable inner() const noexcept { return TaskAccess::callable(inner_); }

  Task inner_;
  std::function<void(Task&)> around_;
};

}  // namespace livepool::detail
