#include "task/stop_requests.h"

#include <algorithm>
#include <utility>

namespace livepool::detail {

StopScope::~StopScope() {
  if (signal_ != nullptr) signal_->detach(*this);
}

void StopRequests::stopTasksStartedBy(os::Nanos time) noexcept {
  std::unique_lock lock(mutex_);
  stopUpTo_ = std::max(stopUpTo_, time);
  for (StopScope* scope = innermost_; scope != nullptr;) {
    if (scope->taskStartedAt_ > stopUpTo_ || scope->source_.stop_requested()) {
      scope = scope->outer_;
      continue;
    }
    std::stop_source source = scope->source_;
    lock.unlock();
    source.request_stop();
    lock.lock();
    scope = innermost_;  // any of them may have ended meanwhile
  }
}

void StopRequests::attach(StopScope& scope, os::Nanos taskStartedAt) noexcept {
  const std::lock_guard lock(mutex_);
  scope.signal_ = this;
  scope.taskStartedAt_ = taskStartedAt;
  scope.outer_ = std::exchange(innermost_, &scope);
  if (taskStartedAt <= stopUpTo_) scope.source_.request_stop();  // it has no callbacks yet
}

void StopRequests::detach(StopScope& scope) noexcept {
  const std::lock_guard lock(mutex_);
  innermost_ = scope.outer_;
}

}  // namespace livepool::detail
