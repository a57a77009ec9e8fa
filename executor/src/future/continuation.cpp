#include <livepool/executor.h>

#include "task/error_sink.h"
#include "task/task_info.h"

namespace livepool::detail {
namespace {

/// Deep enough that ordinary nesting keeps its plain order, shallow enough for a small stack.
constexpr int deepestNesting = 16;

constinit thread_local int nesting = 0;
constinit thread_local Continuation* firstDeferred = nullptr;
constinit thread_local Continuation* lastDeferred = nullptr;

}  // namespace

void Continuation::resumeAll(Continuation* first) noexcept {
  while (first != nullptr) {
    Continuation* const current = std::exchange(first, first->next_);
    current->next_ = nullptr;
    if (nesting >= deepestNesting) {
      (firstDeferred == nullptr ? firstDeferred : lastDeferred->next_) = current;
      lastDeferred = current;
      continue;
    }
    ++nesting;
    current->resume();
    --nesting;
  }
  if (nesting == 0) resumeDeferred();
}

void Continuation::resumeDeferred() noexcept {
  ++nesting;
  while (firstDeferred != nullptr) {
    Continuation* const current = std::exchange(firstDeferred, firstDeferred->next_);
    current->next_ = nullptr;
    current->resume();
  }
  --nesting;
}

bool Continuation::anyAreDeferred() noexcept { return firstDeferred != nullptr; }

ExecutorRef::ExecutorRef(Executor& executor) noexcept
    : executor_(&executor), backend_(executor.backend_) {}

Admission ExecutorRef::dispatch(Task&& task) const {
  return backend_ ? backend_->dispatch(std::move(task)) : executor_->dispatch(std::move(task));
}

void Relay::start(FutureCore& first, bool seesFailures, Task task) {
  executor_.decorate(task);
  task_ = std::move(task);
  first_ = &first;
  seesFailures_ = seesFailures;
  whenDone(first, *this);
}

void Relay::resume() noexcept {
  // This object is part of the second future's state, which may be gone once the task has left.
  Task task = std::move(task_);
  const ExecutorRef executor = std::move(executor_);
  FutureCore& second = *TaskAccess::callable(task).future();
  if (!second.acquire()) return;
  if (!seesFailures_ && !first_->succeeded()) {
    TaskAccess::end(task, second.inheritFailure(*first_));
    return;
  }
  second.disown();
  const std::exception_ptr refusal = exceptionFrom([&] { executor.dispatch(std::move(task)); });
  // NOLINTNEXTLINE(bugprone-use-after-move): an executor that throws may leave the task here
  if (refusal && task) second.fail(refusal, nullptr, infoOf(task));
}

}  // namespace livepool::detail
