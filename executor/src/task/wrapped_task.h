#pragma once

#include <livepool/task.h>

#include <utility>

namespace livepool::detail {

/// The base of a stored type that surrounds another task, and shares its future and its target.
class WrappedTask : TaskBody {
 public:
  explicit WrappedTask(Task&& inner) noexcept : inner_(std::move(inner)) {}

  bool finish(NotRun why) { return TaskAccess::finish(inner_, why); }
  FutureCore* future() noexcept { return inner().ops != nullptr ? inner().future() : nullptr; }
  void* target(const std::type_info& type) noexcept {
    return inner().ops->target(inner().stored, type);
  }

 protected:
  Callable inner() const noexcept { return TaskAccess::callable(inner_); }

  Task inner_;
};

/// A task with what a `TaskDecorator` returned for it.
class DecoratedTask : public WrappedTask {
 public:
  DecoratedTask(Task&& inner, std::function<void(Task&)>&& around) noexcept
      : WrappedTask(std::move(inner)), around_(std::move(around)) {}

  void invoke() {
    TaskAccess::lend(inner_);
    around_(inner_);
  }
  bool finish(NotRun why) {
    around_ = nullptr;  // its captures, too, go before the future resolves
    return WrappedTask::finish(why);
  }

 private:
  std::function<void(Task&)> around_;
};

}  // namespace livepool::detail
