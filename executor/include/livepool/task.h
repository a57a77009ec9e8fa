#pragma once

#include <livepool/detail/task_meta.h>
#include <livepool/detail/task_ops.h>
#include <livepool/task_options.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <source_location>
#include <string_view>

namespace livepool {

/// What became of a submission that did not throw.
enum class Admission { accepted, ranInCaller, discarded };

namespace detail {

/// What a submission asks of a pool that has no room for it.
enum class WhenFull : std::uint8_t {
  useHandler,
  /// Refuse it, and do not call the handler.
  refuse,
  /// A `then` stage. It meets the handler, but never blocks a scheduler's thread.
  hop,
  /// A group's task. Wait for room, whatever the handler.
  wait,

  // The rest are follow-up work: accepted during an orderly shutdown too, and never evicted.

  /// What `wait` becomes on the pool's own threads. Run it there, or else go above capacity.
  child,
  /// What `hop` becomes after one of the pool's own tasks. Add a thread, or else go above capacity.
  followUp,
  /// A key's next task, on its way through an executor that is not a pool. It is as `followUp`, but
  /// is dropped quietly if the pool has stopped.
  nextOfKey,
};

constexpr bool isFollowUp(WhenFull whenFull) { return whenFull >= WhenFull::child; }

struct TaskAccess;

}  // namespace detail

/// A callable on its way to a thread, with its options and call site. It owns the callable and
/// may outlive any pool. Destroying it unrun cancels its future, if it has one.
class Task {
 public:
  Task() noexcept {}  // NOLINT(modernize-use-equals-default): `Task{}` need not zero the buffer

  /// Throws `std::invalid_argument` if `callable` is empty.
  template <class F>
    requires(!std::same_as<std::remove_cvref_t<F>, Task> && detail::Runnable<F>)
  Task(F&& callable, const TaskOptions& options = {},
       std::source_location site = std::source_location::current())
      : Task(detail::TaskMeta(options, site), std::forward<F>(callable)) {}

  Task(Task&& other) noexcept;
  Task& operator=(Task&& other) noexcept;
  ~Task() {
    if (callable_.ops != nullptr) end(whyUnrun_);
  }

  /// Runs the callable and destroys it. Its exception goes to its future or, without one, to the
  /// caller. A second call does nothing; calling a task that never held a callable throws.
  void operator()();

  /// Whether it holds a callable that can still be run.
  explicit operator bool() const noexcept { return callable_.ops != nullptr && !called_; }

  /// The callable, if it is an `F`; else null. From then on, `cancel` cannot keep it from running.
  template <class F>
  F* target() noexcept {
    if (!*this) return nullptr;
    return static_cast<F*>(callable_.ops->target(callable_.stored, detail::typeId<F>()));
  }

  std::string_view name() const noexcept { return meta_->name(); }
  Priority priority() const noexcept { return meta_->priority(); }
  std::source_location site() const noexcept { return meta_->site(); }

 private:
  friend struct detail::TaskAccess;

  explicit Task(const detail::TaskMeta& meta) : meta_(meta) {}
  template <class F>
  Task(const detail::TaskMeta& meta, F&& callable) : Task(meta) {
    using Stored = std::decay_t<F>;
    detail::requireNotEmpty(callable);
    if constexpr (detail::StoredInPlace<Stored>) {
      emplace<Stored>(std::forward<F>(callable));
    } else {
      emplace<detail::Boxed<Stored>>(std::in_place, std::forward<F>(callable));
    }
  }

  template <class Stored, class... Args>
  void emplace(Args&&... args) {
    void* room = roomFor(sizeof(Stored));
    ::new (room) Stored(std::forward<Args>(args)...);
    callable_ = {&detail::opsFor<Stored>, room};
  }
  void* roomFor(std::size_t size) {
    return size <= buffer_.size() ? buffer_.data() : allocate(size);
  }
  void* allocate(std::size_t size);
  void takeCallableFrom(Task& other) noexcept;
  void moveToHeapIfMovesLeaveWork();
  bool finish(detail::NotRun why);
  void end(detail::NotRun why) noexcept;

  detail::Callable callable_;
  /// The flags below go in its padding.
  [[no_unique_address]] detail::OwnedTaskMeta meta_;
  detail::WhenFull whenFull_ = detail::WhenFull::useHandler;
  /// What its future will say if the task is destroyed unrun.
  detail::NotRun whyUnrun_ = detail::NotRun::abandoned;
  bool called_ = false;
  bool decorated_ = false;
  /// Inside a decorator: a call only invokes, and the pool finishes the task after its hooks.
  bool lent_ = false;
  std::unique_ptr<std::byte[]> heap_;
  alignas(detail::storedAlignment) std::array<std::byte, 48> buffer_;
};

namespace detail {

/// The library's own handle on a `Task`.
struct TaskAccess {
  template <class F>
  static Task of(const TaskMeta& meta, F&& callable) {
    return Task(meta, std::forward<F>(callable));
  }
  template <class Body, class... Args>
  static Task make(const TaskMeta& meta, Args&&... args) {
    Task task(meta);
    task.emplace<Body>(std::forward<Args>(args)...);
    return task;
  }
  /// A `Body(args...)` that takes over the options and the call site of `original`.
  template <class Body, class... Args>
  static Task standIn(Task& original, Args&&... args) noexcept {
    static_assert(sizeof(Body) <= sizeof(Task::buffer_));
    Task task;
    task.meta_ = std::move(original.meta_);
    task.decorated_ = original.decorated_;
    task.emplace<Body>(std::forward<Args>(args)...);
    return task;
  }
  static void setMeta(Task& task, const TaskMeta& meta) { task.meta_.assign(meta); }
  /// Replaces `task` by a `Body(task, args...)` that has its options and call site.
  template <class Body, class... Args>
  static void wrap(Task& task, Args&&... args) {
    task.moveToHeapIfMovesLeaveWork();
    Task outer(meta(task));
    outer.whenFull_ = task.whenFull_;
    outer.decorated_ = task.decorated_;

    outer.emplace<Body>(std::move(task), std::forward<Args>(args)...);
    task = std::move(outer);
  }
  /// Moves `source` into a new task.
  static Task adopt(Callable source, const TaskMeta& meta);

  static Callable callable(const Task& task) noexcept { return task.callable_; }
  static WhenFull& whenFull(Task& task) noexcept { return task.whenFull_; }
  static const TaskMeta& meta(const Task& task) noexcept { return *task.meta_; }
  static NotRun& whyUnrun(Task& task) noexcept { return task.whyUnrun_; }
  static bool& decorated(Task& task) noexcept { return task.decorated_; }
  static void lend(Task& task) noexcept {
    task.lent_ = true;
    task.called_ = false;
  }
  /// Empties a task whose callable someone else will finish.
  static Callable release(Task& task) noexcept { return std::exchange(task.callable_, {}); }
  /// Empties the task. A destructor's exception comes out of `finish`, and is logged by `end`.
  static bool finish(Task& task, NotRun why) { return task.finish(why); }
  static void end(Task& task, NotRun why) noexcept { task.end(why); }
};

template <std::same_as<Task> F>
void requireNotEmpty(const F& task) {
  if (!task) throw std::invalid_argument("livepool: the Task is empty or has already run");
}

/// A `Task` keeps those of its own options that `options` does not set.
template <class F>
TaskMeta metaOf(const F& callable, const TaskOptions& options, std::source_location site) {
  TaskMeta meta(options, site);
  if constexpr (std::same_as<F, Task>) meta.fillFrom(TaskAccess::meta(callable));
  return meta;
}

/// `callable` as a `Task`. One that is a `Task` already stays where it is, with its call site.
template <class F>
decltype(auto) asTask(F&& callable, const TaskOptions& options, std::source_location site) {
  if constexpr (std::same_as<F, Task>) {
    TaskAccess::setMeta(callable, metaOf(callable, options, callable.site()));
    return std::forward<F>(callable);
  } else {
    return Task(std::forward<F>(callable), options, site);
  }
}

}  // namespace detail
}  // namespace livepool
