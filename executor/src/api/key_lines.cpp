#include <livepool/detail/key_lines.h>
#include <livepool/errors.h>

#include "base/parking_lock.h"
#include "task/error_sink.h"
#include "task/inside.h"
#include "task/task_info.h"
#include "task/wrapped_task.h"

namespace livepool::detail {

/// A task whose end, by any way, starts the next turn of its line.
class KeyLine::Turn : public WrappedTask {
 public:
  Turn(Task&& inner, KeyLine& line) noexcept : WrappedTask(std::move(inner)), line_(&line) {}
  Turn(Turn&& other) noexcept
      : WrappedTask(std::move(other.inner_)), line_(std::exchange(other.line_, nullptr)) {}

  void invoke() {
    const Inside inside(*line_);
    inner().invoke();
  }
  bool finish(NotRun why) {
    if (line_ == nullptr) return false;
    // As a continuation, so that an executor that runs or drops tasks at once needs bounded stack.
    const ScopeExit next([&] { Continuation::resumeAll(line_); });
    WrappedTask::finish(why);
    return true;
  }

 private:
  KeyLine* line_;
};

Admission KeyLine::startTurn(Task& task) {
  const std::shared_ptr<KeyLines> owner =
      owner_;  // this line may be gone before `dispatch` returns
  ScopeExit ifItFails([&] { Continuation::resumeAll(this); });
  TaskAccess::wrap<Turn>(task, *this);
  ifItFails.dismiss();
  return owner->executor_.dispatch(std::move(task));
}

void KeyLine::resume() noexcept {
  const std::shared_ptr<KeyLines> owner = owner_;
  std::unique_lock lock(*owner->lock_);
  // A task that is being withdrawn is left for its canceller.
  const auto next = std::ranges::find_if(waiting_, [](Waiting& entry) {
    return !entry.linked || TaskAccess::callable(entry.task).future()->dequeue();
  });
  if (next == waiting_.end()) {
    inTurn_ = false;
    owner->forgetTask(*this);
    return;
  }
  Task task = std::move(next->task);
  if (next->linked) TaskAccess::callable(task).future()->disown();
  waiting_.erase(next);
  owner->forgetTask(*this);
  lock.unlock();

  TaskAccess::whenFull(task) = WhenFull::overfill;
  ErrorSink::ofThisThread().guard({.site = task.site()}, [&] { startTurn(task); });
}

void KeyLine::withdraw(FutureCore& future) {
  const std::shared_ptr<KeyLines> owner = owner_;
  std::unique_lock lock(*owner->lock_);
  Waiting& entry = *static_cast<Waiting*>(future.place().entry);
  Task task = std::move(entry.task);
  waiting_.erase(entry.self);
  owner->forgetTask(*this);
  lock.unlock();
  TaskAccess::end(task, NotRun::cancelled);
}

Deadline KeyLine::awaitedFromInside(FutureCore& /*future*/) {
  throw std::logic_error(
      "livepool: a task waits for a later task of its own key, which cannot start before it ends");
}

KeyLines::KeyLines(Executor& executor, int capacity, bool blocks)
    : executor_(executor),
      capacity_(capacity),
      blocks_(blocks),
      lock_(std::make_unique<ParkingLock>()) {
  if (capacity < 1)
    throw std::invalid_argument("livepool: a KeyedExecutor's capacity must be 1 or more");
}

KeyLines::~KeyLines() = default;

Admission KeyLines::dispatch(const void* key, Task& task) {
  executor_.decorate(task);
  lock_->lockToSubmit();
  std::unique_lock lock(*lock_, std::adopt_lock);
  awaitRoom(lock);
  const auto [line, storedKey] = lineOf(key);
  if (!line->owner_) {
    line->owner_ = shared_from_this();
    line->key_ = storedKey;
    ++activeKeys_;
  }
  if (!std::exchange(line->inTurn_, true)) {
    ++unfinished_;
    lock.unlock();
    return line->startTurn(task);
  }
  KeyLine::Waiting& entry = line->waiting_.emplace_back();
  ++unfinished_;
  entry.self = std::prev(line->waiting_.end());
  entry.task = std::move(task);
  FutureCore* const future = TaskAccess::callable(entry.task).future();
  entry.linked = future != nullptr && future->enqueue(*line, {&entry, nullptr});
  return Admission::accepted;
}

void KeyLines::awaitRoom(std::unique_lock<ParkingLock>& lock) {
  const auto hasRoom = [&] { return unfinished_ < capacity_; };
  if (hasRoom()) return;
  // A worker may be the one that has to make the room.
  if (!blocks_ || Inside::isAnywhere()) {
    throw RejectedExecution("the keyed executor is saturated (" + std::to_string(unfinished_) +
                                " unfinished tasks of " + std::to_string(activeKeys_) +
                                " keys); raise its capacity",
                            false);
  }
  ++blocked_;
  room_.wait(lock, hasRoom);
  --blocked_;
}

void KeyLines::forgetTask(KeyLine& line) noexcept {
  --unfinished_;
  if (blocked_ > 0) room_.notify_one();
  if (line.inTurn_ || !line.waiting_.empty()) return;
  --activeKeys_;
  erase(line.key_);
}

std::size_t KeyLines::activeKeys() const {
  const std::lock_guard lock(*lock_);
  return activeKeys_;
}

}  // namespace livepool::detail
