#include <livepool/detail/thread_scope.h>
#include <livepool/executor.h>

#include "task/error_sink.h"
#include "task/inline_run.h"
#include "task/task_info.h"

namespace livepool::detail {
namespace {

/// Deep enough that ordinary nesting keeps its plain order, shallow enough for a small stack.
constexpr int deepestNesting = 16;

/// The continuations that a call of `resumeAll` has yet to reach.
struct Remaining : ThreadScope<Remaining> {
  explicit Remaining(Continuation* head) noexcept : first(head) {}

  Continuation* first;
};

constinit thread_local int nesting = 0;
constinit thread_local Continuation* firstDeferred = nullptr;
constinit thread_local Continuation* lastDeferred = nullptr;

}  // namespace

void Continuation::resumeAll(Continuation* first) noexcept {
  for (Remaining list(first); list.first != nullptr;) {
    Continuation* const current = std::exchange(list.first, list.first->next_);
    current->next_ = nullptr;
    if (nesting >= deepestNesting && current->mayBeDeferred()) {
      (firstDeferred == nullptr ? firstDeferred : lastDeferred->next_) = current;
      lastDeferred = current;
      continue;
    }
    ++nesting;
    current->resume();
    --nesting;
  }
  if (nesting == 0) drainDeferred();
}

bool Continuation::resumeOutOfTurn(const FutureCore& stage) noexcept {
  Continuation** link = nullptr;
  const auto hasIt = [&](Remaining& list) {
    for (link = &list.first; *link != nullptr && !(*link)->starts(stage);) link = &(*link)->next_;
    return *link != nullptr;
  };
  if (Remaining::find(hasIt) == nullptr) return false;
  Continuation* const found = std::exchange(*link, (*link)->next_);
  found->next_ = nullptr;
  resumeAll(found);
  return true;
}

bool Continuation::resumeDeferred() noexcept {
  if (firstDeferred == nullptr) return true;
  if (!InlineRun::hasStack()) return false;
  const InlineRun nested;
  drainDeferred();
  return true;
}

void Continuation::drainDeferred() noexcept {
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
  TaskAccess::callable(task).future()->chainTo(first);
  task_ = std::move(task);
  first_ = &first;
  seesFailures_ = seesFailures;
  whenDone(first, *this);
}

bool Relay::starts(const FutureCore& stage) const noexcept {
  return TaskAccess::callable(task_).future() == &stage;
}

void Relay::resume() noexcept {
  // This object is part of the second future's state, which may be gone once the task has left.
  Task task = std::move(task_);
  const ExecutorRef executor = std::move(executor_);
  FutureCore& second = *TaskAccess::callable(task).future();
  if (!second.unchain(seesFailures_ || first_->succeeded())) {
    TaskAccess::end(task,
                    second.isStopRequested() ? NotRun::cancelled : second.inheritFailure(*first_));
    return;
  }
  TaskAccess::whenFull(task) = WhenFull::hop;
  const std::source_location site = task.site();
  const std::exception_ptr refusal = exceptionFrom([&] { executor.dispatch(std::move(task)); });
  if (!refusal) return;
  const Backend* const pool = executor.backend();
  const std::shared_ptr<ErrorSink> errors = pool != nullptr ? pool->errorSink() : nullptr;
  // NOLINTNEXTLINE(bugprone-use-after-move): an executor that throws may leave the task here
  if (task) return second.fail(refusal, errors, infoOf(task));
  (errors ? *errors : ErrorSink::ofThisThread()).report({.site = site}, refusal);
}

}  // namespace livepool::detail
