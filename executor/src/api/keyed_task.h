#pragma once

#include <livepool/detail/strands.h>

#include <memory>

#include "base/block_cache.h"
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

  BlockCache memory;

 protected:
  explicit KeyedTaskOwner(std::size_t taskSize) noexcept : memory(taskSize) {}
  ~KeyedTaskOwner() = default;
};

/// A task of a `KeyedExecutor`. It is a continuation of the task's future, so that the key is
/// passed on however the task ends, and before any other continuation runs. A task from `execute`
/// has no future, so this object serves as an internal one, by which a waiting worker can run that
/// task.
class KeyedTask final : public Hold, public StrandLink, private Continuation {
 public:
  /// Takes `task`. The result lives at least until the task's future is done.
  static FutureRef follow(Task& task, std::shared_ptr<KeyedTaskOwner> owner) {
    FutureCore* const own = TaskAccess::callable(task).future();
    void* const room = owner->memory.allocate();
    auto* const keyed = ::new (room) KeyedTask(task, own, std::move(owner));
    FutureRef result = FutureRef::adopt(keyed);
    if (own != nullptr) {
      own->markKeyed();
      if (!own->addContinuation(*keyed)) keyed->resume();
    }
    return result;
  }

  static void operator delete(KeyedTask* self, std::destroying_delete_t /*unused*/) noexcept {
    const std::shared_ptr<KeyedTaskOwner> owner = std::move(self->owner_);
    self->~KeyedTask();
    owner->memory.free(self);
  }

  const TaskMeta& meta() const noexcept { return TaskAccess::meta(task_); }

  // The task leaves by one of these three.

  /// Calls `enqueue(callable)`, and passes on its result. The task has left if that moved it.
  template <class Enqueue>
  auto offer(Enqueue enqueue) {
    FutureHandle handle(this);
    return enqueue(followed_ ? TaskAccess::callable(task_)
                             : Callable{&opsFor<FutureHandle>, &handle});
  }
  /// As a task that has a future.
  Task take() noexcept {
    return followed_ ? std::move(task_) : TaskAccess::standIn<FutureHandle>(task_, this);
  }
  /// The original task, which never joined a strand.
  Task giveBack() noexcept {
    Task given = std::move(task_);
    followed_ ? stopFollowing() : static_cast<void>(finishTask(NotRun::rejected));
    return given;
  }
  /// For a task that was refused, so that trying again and again gathers nothing on its future.
  void stopFollowing() noexcept {
    if (followed_ && followed_->removeContinuation(*this)) resume();
  }

  FutureCore& future() noexcept { return followed_ ? *followed_ : *this; }
  FutureRef taskAhead() override { return owner_->taskAheadOf(*this); }

  // The owner's lock guards these.

  /// Null before the task joins its strand, and after it has left.
  Strand* strand = nullptr;
  bool hasRetired = false;
  /// The pool counts it as held.
  bool isHeld = false;
  /// A thread has waited for the task ahead of it.
  bool isAwaited = false;
  bool isListedByAge = false;
  /// On the pool's task clock.
  os::Nanos heldSince = 0;
  ListHook<KeyedTask> inOrderOfAge;

 private:
  // There is a reference for the caller, one for `resume`, and one for a task that has no future.
  KeyedTask(Task& task, FutureCore* own, std::shared_ptr<KeyedTaskOwner> owner) noexcept
      : owner_(std::move(owner)),
        followed_(own != nullptr ? FutureRef(*own) : FutureRef()),
        task_(std::move(task)) {
    if (own == nullptr) beginAsKeyed(*this);
  }

  void resume() noexcept override {
    const FutureRef self = FutureRef::adopt(this);
    owner_->retire(*this);
  }
  bool goesFirst() const noexcept override { return true; }

  // As the future of a task that has none.
  bool hasReader() const noexcept override { return false; }
  void call() override { TaskAccess::callable(task_).invoke(); }
  void destroyCallable() override { TaskAccess::finish(task_, TaskAccess::whyUnrun(task_)); }
  void* target(const std::type_info& type) noexcept override {
    const Callable callable = TaskAccess::callable(task_);
    return acquire() ? callable.ops->target(callable.stored, type) : nullptr;
  }

  std::shared_ptr<KeyedTaskOwner> owner_;
  /// Empty if this is the future.
  const FutureRef followed_;
  Task task_;
};

}  // namespace livepool::detail
