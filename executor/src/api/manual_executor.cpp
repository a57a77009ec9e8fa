#include <livepool/testing.h>

#include <algorithm>

#include "base/scope_exit.h"

namespace livepool {
namespace {

using detail::NotRun;
using detail::TaskAccess;

constinit thread_local const ManualExecutor* runningIn = nullptr;

detail::FutureCore* futureOf(const Task& task) { return TaskAccess::callable(task).future(); }

bool isCancelled(const Task& task) { return futureOf(task) != nullptr && futureOf(task)->isDone(); }

}  // namespace

ManualExecutor::~ManualExecutor() {
  // Dropping a task may add the next of its key.
  while (!shutdownNow().empty()) continue;
}

Admission ManualExecutor::dispatchTimer(Task&& task, const Timing& timing) {
  detail::requireNotEmpty(task);
  const std::lock_guard lock(mutex_);
  // As in a pool, the work that its own tasks set off is still accepted.
  const detail::WhenFull whenFull = TaskAccess::whenFull(task);
  const bool isFollowUp = detail::isFollowUp(whenFull) ||
                          (whenFull != detail::WhenFull::useHandler && runningIn == this);
  if (shutDown_ && !isFollowUp) throw RejectedExecution("the ManualExecutor is shut down", true);
  entries_.emplace(detail::later(now_, timing.delay), Entry{std::move(task), timing});
  return Admission::accepted;
}

bool ManualExecutor::runOneDueBy(detail::Deadline time) {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (entries_.empty() || entries_.begin()->first > std::max(time, now_) ||
        entries_.begin()->first == detail::never)
      return false;
    Entries::node_type node = entries_.extract(entries_.begin());
    now_ = std::max(now_, node.key());
    lock.unlock();

    Task& task = node.mapped().task;
    if (futureOf(task) != nullptr && !futureOf(task)->acquire()) continue;  // it was cancelled
    const detail::ScopeExit restore(
        [outer = std::exchange(runningIn, this)] { runningIn = outer; });
    if (node.mapped().timing.repeat == Timing::Repeat::never) {
      task();
    } else {
      const detail::ScopeExit evenIfItThrows([&] { repeat(std::move(node)); });
      TaskAccess::callable(task).invoke();
    }
    return true;
  }
}

// No time passes during a run, so a fixed rate and a fixed delay are the same.
void ManualExecutor::repeat(Entries::node_type node) {
  Task& task = node.mapped().task;
  detail::FutureCore& future = *futureOf(task);
  future.disown();
  std::unique_lock lock(mutex_);
  if (shutDown_ || future.isStopRequested()) {
    const NotRun why = shutDown_ ? NotRun::shutdown : NotRun::cancelled;
    lock.unlock();
    TaskAccess::end(task, why);
    return;
  }
  node.key() = detail::later(node.key(), node.mapped().timing.period);
  entries_.insert(std::move(node));
}

bool ManualExecutor::runOne() { return runOneDueBy({}); }

std::size_t ManualExecutor::runAll() { return advance({}); }

std::size_t ManualExecutor::advance(Duration time) {
  const detail::Deadline end = detail::later(detail::Deadline(now()), time);
  std::size_t count = 0;
  while (runOneDueBy(end)) ++count;
  const std::lock_guard lock(mutex_);
  now_ = std::max(now_, end);
  return count;
}

Duration ManualExecutor::now() const {
  const std::lock_guard lock(mutex_);
  return now_.time_since_epoch();
}

std::size_t ManualExecutor::pending() const {
  const std::lock_guard lock(mutex_);
  return static_cast<std::size_t>(std::ranges::count_if(
      entries_, [](const auto& entry) { return !isCancelled(entry.second.task); }));
}

void ManualExecutor::shutdown() {
  std::vector<Task> ended;  // destroyed after the lock
  const std::lock_guard lock(mutex_);
  shutDown_ = true;
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const auto current = entry++;
    if (current->first <= now_ && current->second.timing.repeat == Timing::Repeat::never) continue;
    ended.push_back(std::move(entries_.extract(current).mapped().task));
    TaskAccess::whyUnrun(ended.back()) = NotRun::shutdown;
  }
}

std::vector<Task> ManualExecutor::shutdownNow() {
  std::unique_lock lock(mutex_);
  shutDown_ = true;
  Entries left = std::exchange(entries_, {});
  lock.unlock();
  std::vector<Task> tasks;
  for (auto& [due, entry] : left) {
    TaskAccess::whyUnrun(entry.task) = NotRun::shutdown;
    if (!isCancelled(entry.task)) tasks.push_back(std::move(entry.task));
  }
  return tasks;
}

bool ManualExecutor::isShutdown() const {
  const std::lock_guard lock(mutex_);
  return shutDown_;
}

bool ManualExecutor::awaitIdle(Duration /*timeout*/) {
  runAll();
  return true;
}

}  // namespace livepool
