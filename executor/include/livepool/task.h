#pragma once

#include <livepool/detail/task_ops.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <source_location>
#include <string>

namespace livepool {

/// Strict: a queued task starts only when none of a higher priority waits.
enum class Priority : std::uint8_t { low, normal, high };

struct TaskOptions {
  /// Shown to hooks and operators, which see its first 255 bytes.
  std::string name{};
  Priority priority = Priority::normal;
};

/// What became of a submission that did not throw.
enum class Admission { accepted, ranInCaller, discarded };

namespace detail {

/// What a submission asks of a pool that has no room for it.
enum class WhenFull : std::uint8_t {
  useHandler,
  /// Wait for room; on one of the pool's own workers, run it there.
  wait,
  /// Queue it all the same, even during an orderly shutdown: it takes the place of a task that the
  /// pool has just finished, and was accepted under a bound of its own.
  overfill,
};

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
  Task(F&& callable, TaskOptions options = {},
       std::source_location site = std::source_location::current())
      : options_(std::move(options)), site_(site) {
    using Stored = std::decay_t<F>;
    detail::requireNotEmpty(callable);
    if constexpr (detail::StoredInPlace<Stored>) {
      emplace<Stored>(std::forward<F>(callable));
    } else {
      emplace<detail::Boxed<Stored>>(std::in_place, std::forward<F>(callable));
    }
  }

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

  /// The callable, if it is an `F`; else null.
  template <class F>
  F* target() noexcept {
    if (!*this) return nullptr;
    return static_cast<F*>(callable_.ops->target(callable_.stored, typeid(F)));
  }

  const TaskOptions& options() const noexcept { return options_; }
  const std::source_location& site() const noexcept { return site_; }

 private:
  friend struct detail::TaskAccess;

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
  void takeFrom(Task& other) noexcept;
  bool finish(detail::NotRun why);
  void end(detail::NotRun why) noexcept;

  detail::Callable callable_;
  TaskOptions options_;
  std::source_location site_;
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
  template <class Body, class... Args>
  static Task make(std::source_location site, Args&&... args) {
    Task task;
    task.site_ = site;
    task.emplace<Body>(std::forward<Args>(args)...);
    return task;
  }
  static void setOptions(Task& task, const TaskOptions& options) {
    if (!options.name.empty()) task.options_.name = options.name;
    task.options_.priority = options.priority;
  }
  /// Replaces `task` by a `Body(task, args...)` that has its options and call site.
  template <class Body, class... Args>
  static void wrap(Task& task, Args&&... args) {
    Task outer;
    outer.site_ = task.site_;
    outer.whenFull_ = task.whenFull_;
    outer.decorated_ = task.decorated_;
    setOptions(outer, task.options_);
    outer.emplace<Body>(std::move(task), std::forward<Args>(args)...);
    task = std::move(outer);
  }
  /// Moves `source` into a new task.
  static Task adopt(Callable source, TaskOptions options, std::source_location site);

  static Callable callable(const Task& task) noexcept { return task.callable_; }
  static WhenFull& whenFull(Task& task) noexcept { return task.whenFull_; }
  static TaskOptions& options(Task& task) noexcept { return task.options_; }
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

}  // namespace detail
}  // namespace livepool
