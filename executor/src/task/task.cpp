#include <livepool/detail/future_core.h>
#include <livepool/task.h>

#include <optional>

#include "task/error_sink.h"
#include "task/task_info.h"

namespace livepool {

static_assert(sizeof(Task) == 96, "a Task is copied on the way in, so its size shows in the speed");

Task::Task(Task&& other) noexcept : meta_(std::move(other.meta_)) { takeCallableFrom(other); }

Task& Task::operator=(Task&& other) noexcept {
  if (this == &other) return *this;
  // What it held is ended last, since that may destroy this object.
  std::optional<Task> replaced;
  if (callable_.ops != nullptr) replaced.emplace(std::move(*this));
  meta_ = std::move(other.meta_);
  takeCallableFrom(other);
  return *this;
}

void Task::takeCallableFrom(Task& other) noexcept {
  whenFull_ = other.whenFull_;
  whyUnrun_ = other.whyUnrun_;
  called_ = other.called_;
  decorated_ = other.decorated_;
  lent_ = other.lent_;
  heap_ = std::move(other.heap_);
  callable_ = std::exchange(other.callable_, {});
  if (callable_.stored == other.buffer_.data()) {
    const detail::Callable husk = callable_;
    callable_.stored = buffer_.data();
    husk.ops->move(husk.stored, callable_.stored);
    husk.finish(whyUnrun_);
  }
}

// A wrapped task is moved under a pool lock, where the program's destructors may not run.
void Task::moveToHeapIfMovesLeaveWork() {
  const detail::Callable inside = callable_;
  if (heap_ || inside.ops->finish == nullptr || inside.ops->future != nullptr) return;
  callable_.stored = allocate(inside.ops->size);
  inside.ops->move(inside.stored, callable_.stored);
  inside.finish(whyUnrun_);
}

void detail::OwnedTaskMeta::copyText() {
  const std::string_view borrowed = meta_.text();
  char* const own = new char[borrowed.size()];
  meta_.setText({own, borrowed.copy(own, borrowed.size())});
}

void* Task::allocate(std::size_t size) {
  heap_ = std::make_unique_for_overwrite<std::byte[]>(size);
  return heap_.get();
}

void Task::operator()() {
  if (called_) return;
  if (callable_.ops == nullptr) throw std::logic_error("livepool: this Task holds no callable");
  called_ = true;
  detail::FutureCore* const future = detail::resultOf(callable_);
  const std::exception_ptr error = detail::exceptionFrom([&] { callable_.invoke(); });
  if (error && future != nullptr) future->fail(error, nullptr, detail::infoOf(*this));
  const bool rethrows = error && (lent_ || future == nullptr);
  if (!lent_) end(whyUnrun_);
  if (rethrows) std::rethrow_exception(error);
}

bool Task::finish(detail::NotRun why) {
  const detail::Callable callable = std::exchange(callable_, {});
  const std::unique_ptr<std::byte[]> room = std::move(heap_);
  return callable.ops != nullptr && callable.finish(why);
}

void Task::end(detail::NotRun why) noexcept {
  const std::source_location site = meta_->site();  // finishing may destroy this object
  if (const std::exception_ptr error = detail::exceptionFrom([&] { finish(why); })) {
    detail::ErrorSink::ofThisThread().report({.site = site}, error);
  }
}

Task detail::TaskAccess::adopt(Callable source, const TaskMeta& meta) {
  Task task(meta);
  void* const room = task.roomFor(source.ops->size);
  source.ops->move(source.stored, room);
  task.callable_ = {source.ops, room};
  task.decorated_ = true;  // it comes out of a pool
  return task;
}

}  // namespace livepool
