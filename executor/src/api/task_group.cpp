#include <livepool/task_group.h>

#include <algorithm>

#include "base/scope_exit.h"
#include "future/running_future.h"
#include "task/inside.h"

namespace livepool {

using detail::FutureAccess;

TaskGroup::Membership::Membership(TaskGroup* of) noexcept : group(of) {}
TaskGroup::Membership::~Membership() = default;

/// Hands the futures to `finishBatch` until all are done, and their tasks have added no more.
template <class Finish>
void TaskGroup::finishAll(Finish finishBatch) {
  std::unique_lock lock(mutex_);
  while (!futures_.empty()) {
    std::vector<Future<void>> batch = std::exchange(futures_, {});
    lock.unlock();
    // `wait` may refuse, and the destructor must then still find these.
    detail::ScopeExit ifItThrows([&] {
      lock.lock();
      std::ranges::move(batch, std::back_inserter(futures_));
    });
    finishBatch(batch);
    ifItThrows.dismiss();
    lock.lock();
    for (Future<void>& future : batch) {
      future.isDone() ? absorb(future) : futures_.push_back(std::move(future));
    }
  }
}

TaskGroup::~TaskGroup() {
  {
    const std::lock_guard lock(mutex_);
    isBeingDestroyed_ = true;
  }
  Membership::forEach([&](Membership& task) {
    if (task.group == this) task.group = nullptr;
  });
  finishAll([](std::vector<Future<void>>& batch) {
    // One of the tasks may be what destroys the group.
    std::erase_if(batch, [](const Future<void>& future) {
      return detail::RunningFuture::includes(FutureAccess::state(future));
    });
    detail::cancelAll(batch, FutureAccess::state<void>);
    for (const Future<void>& future : batch) FutureAccess::state(future).sleepUntil(detail::never);
  });
}

void TaskGroup::start(detail::Packaged<void>&& packaged) {
  {
    const std::lock_guard lock(mutex_);
    if (isBeingDestroyed_) return;
    if (futures_.size() >= sweepAt_) forgetFinished();
    futures_.push_back(std::move(packaged.future));
    if (awaitedByWorker_ != nullptr && !hasNewTask_.exchange(true)) awaitedByWorker_->wakeHelpers();
  }
  detail::TaskAccess::whenFull(packaged.task) = detail::WhenFull::wait;
  executor_.dispatch(std::move(packaged.task));
}

void TaskGroup::noteFailure() noexcept {
  const std::lock_guard lock(mutex_);
  if (!firstFailure_) firstFailure_ = std::current_exception();
}

void TaskGroup::forgetFinished() noexcept {
  constexpr std::size_t fewestBetweenSweeps = 256;
  std::erase_if(futures_, [&](Future<void>& future) {
    if (!future.isDone()) return false;
    absorb(future);
    return true;
  });
  sweepAt_ = 2 * futures_.size() + fewestBetweenSweeps;
}

/// Under the mutex. It keeps the future that `wait` will throw from, and silences the others.
void TaskGroup::absorb(Future<void>& done) noexcept {
  detail::FutureCore& state = FutureAccess::state(done);
  if (state.succeeded()) return;
  const bool isFirst = state.failure() && state.failure() == firstFailure_;
  if (isFirst || !failed_.valid()) std::swap(done, failed_);
  if (done.valid()) FutureAccess::state(done).markRead();
}

/// One round of a worker's wait. It sleeps only when no task of the group is left for it to run.
void TaskGroup::helpWith(std::vector<Future<void>>& batch) {
  for (const Future<void>& future : batch) FutureAccess::state(future).runIfQueuedHere();
  // One that has not started is on its way into the queue, and the wait for it will run it.
  auto next = std::ranges::find_if(
      batch, [](const Future<void>& future) { return FutureAccess::state(future).awaitsThread(); });
  if (next == batch.end()) next = std::ranges::find_if_not(batch, &Future<void>::isDone);
  if (next == batch.end()) return;

  std::unique_lock lock(mutex_);
  if (!futures_.empty() && !FutureAccess::state(*next).awaitsThread()) return;
  awaitedByWorker_ = &FutureAccess::state(*next);
  hasNewTask_ = false;
  lock.unlock();
  const detail::ScopeExit always([&] {
    lock.lock();
    awaitedByWorker_ = nullptr;
  });
  FutureAccess::state(*next).await([this] { return hasNewTask_.load(); });
}

void TaskGroup::wait() {
  if (Membership::find([&](const Membership& task) { return task.group == this; }) != nullptr) {
    throw std::logic_error(
        "livepool: a task waits for its own TaskGroup, and so for itself; give its children a "
        "group of their own");
  }
  const detail::Backend* const pool = executor_.backend();
  if (pool != nullptr && detail::Inside::depthIn(*pool) > 0) {
    finishAll([&](std::vector<Future<void>>& batch) { helpWith(batch); });
  } else {
    finishAll([](auto& batch) { std::ranges::for_each(batch, &Future<void>::wait); });
  }
  std::unique_lock lock(mutex_);
  Future<void> failed = std::move(failed_);
  firstFailure_ = nullptr;
  lock.unlock();
  if (failed.valid()) failed.get();
}

}  // namespace livepool
