#include <livepool/task_group.h>

#include <algorithm>

#include "sync/scope_exit.h"

namespace livepool {

using detail::FutureAccess;

TaskGroup::~TaskGroup() { awaitAll(true); }

void TaskGroup::start(detail::Packaged<void>&& packaged) {
  {
    const std::lock_guard lock(mutex_);
    if (futures_.size() >= sweepAt_) forgetFinished();
    futures_.push_back(std::move(packaged.future));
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

void TaskGroup::awaitAll(bool cancelling) {
  std::unique_lock lock(mutex_);
  while (!futures_.empty()) {
    std::vector<Future<void>> batch = std::exchange(futures_, {});
    lock.unlock();
    // `wait` may refuse, and the destructor must then still find these.
    detail::ScopeExit ifItThrows([&] {
      lock.lock();
      std::ranges::move(batch, std::back_inserter(futures_));
    });
    if (cancelling) std::ranges::for_each(batch, &Future<void>::cancel);
    std::ranges::for_each(batch, &Future<void>::wait);
    ifItThrows.dismiss();
    lock.lock();
    for (Future<void>& future : batch) absorb(future);
  }
}

void TaskGroup::wait() {
  awaitAll(false);
  std::unique_lock lock(mutex_);
  Future<void> failed = std::move(failed_);
  firstFailure_ = nullptr;
  lock.unlock();
  if (failed.valid()) failed.get();
}

}  // namespace livepool
