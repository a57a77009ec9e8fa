#pragma once

#include <livepool/detail/strands.h>

#include <memory>

#include "base/clock.h"
#include "future/hold.h"

namespace livepool::detail {

class KeyedTask;

/// What a keyed task asks of its executor.
class KeyedTaskOwner {
 public:
  /// Takes the task out of its strand, if it is still there, and passes the key on if it had that.
  virtual void retire(KeyedTask& task) noexcept = 0;
  virtual FutureRef taskAheadOf(KeyedTask& task) noexcept = 0;

 protected:
  ~KeyedTaskOwner() = default;
};

/// A task of a `KeyedExecutor`. It follows the task's future, so that the key is passed on however
/// the task ends, and before any other continuation runs. For a task that has no future it is that
/// future itself, which lets a worker that waits run the task out of turn.
class KeyedTask final : public Hold, public StrandLink, private Continuation {
 public:
  /// Makes sure that `task` has a future, and follows that. The result lives at least until the
  /// future is done.
  static FutureRef follow(Task& task, std::shared_ptr<KeyedTaskOwner> owner);

  FutureCore& future() noexcept { return followed_ ? *followed_ : *this; }
  FutureRef taskAhead() override { return owner_->taskAheadOf(*this); }

  // The owner's lock guards these.

  /// Null before the task joins its strand, and after it has left.
  Strand* strand = nullptr;
  bool hasRetired = false;
  /// While the task is held. Afterwards, what its move left behind.
  Task task;
  /// The pool counts it as held.
  bool isHeld = false;
  /// A thread has waited for the task ahead of it.
  bool isAwaited = false;
  bool isListedByAge = false;
  /// On the pool's task clock.
  os::Nanos heldSince = 0;
  ListHook<KeyedTask> inOrderOfAge;

 private:
  explicit KeyedTask(std::shared_ptr<KeyedTaskOwner> owner) noexcept : owner_(std::move(owner)) {}

  void resume() noexcept override {
    const FutureRef self = FutureRef::adopt(this);
    owner_->retire(*this);
  }
  bool goesFirst() const noexcept override { return true; }

  // As the future of `plain_`.
  bool hasReader() const noexcept override { return false; }
  void call() override { TaskAccess::callable(plain_).invoke(); }
  void destroyCallable() override { TaskAccess::finish(plain_, TaskAccess::whyUnrun(plain_)); }
  void* target(const std::type_info& type) noexcept override {
    const Callable callable = TaskAccess::callable(plain_);
    return acquire() ? callable.ops->target(callable.stored, type) : nullptr;
  }

  const std::shared_ptr<KeyedTaskOwner> owner_;
  /// One of these two is empty.
  FutureRef followed_;
  Task plain_;
};

// A new state has two references. One is for `resume`, and the other for the task or the caller.
inline FutureRef KeyedTask::follow(Task& task, std::shared_ptr<KeyedTaskOwner> owner) {
  FutureCore* const own = TaskAccess::callable(task).future();
  Task handle;
  if (own == nullptr) TaskAccess::setMeta(handle, TaskAccess::meta(task));
  auto* const keyed = new KeyedTask(std::move(owner));
  FutureRef result = own != nullptr ? FutureRef::adopt(keyed) : FutureRef(*keyed);
  if (own != nullptr) {
    keyed->followed_ = FutureRef(*own);
  } else {
    TaskAccess::emplace<FutureHandle>(handle, keyed);
    TaskAccess::decorated(handle) = TaskAccess::decorated(task);
    keyed->plain_ = std::exchange(task, std::move(handle));
  }
  keyed->future().markKeyed();
  if (!keyed->future().addContinuation(*keyed)) keyed->resume();
  return result;
}

}  // namespace livepool::detail
