#pragma once

#include <livepool/pool_options.h>

#include <string>

#include "base/clock.h"
#include "base/mutex.h"
#include "base/scope_exit.h"

namespace livepool::detail {

/// Where a pool's failures and log lines go. Failed futures share it, and may outlive the pool.
class ErrorSink {
 public:
  ErrorSink(std::string poolName, ErrorHandler onError, Log log)
      : poolName_(std::move(poolName)), onError_(std::move(onError)), log_(std::move(log)) {}

  /// For a failure that belongs to no pool.
  static ErrorSink& fallback() noexcept;
  /// That of the pool that this thread works for, or the fallback.
  static ErrorSink& ofThisThread() noexcept;

  void report(const TaskInfo& task, const std::exception_ptr& error) noexcept;
  void log(const std::string& line) noexcept;

  /// Calls the program's code and reports what it throws.
  template <class F>
  void guard(const TaskInfo& task, F&& code) {
    if (const std::exception_ptr error = exceptionFrom(std::forward<F>(code))) report(task, error);
  }

 private:
  void logLimited(const TaskInfo& task, const std::exception_ptr& error) noexcept;

  std::string poolName_;
  ErrorHandler onError_;
  Log log_;

  Mutex mutex_;
  /// When the lines logged so far will have been paid for, at the steady rate.
  os::Nanos paidUpAt_ LIVEPOOL_GUARDED_BY(mutex_) = 0;
  std::int64_t suppressed_ LIVEPOOL_GUARDED_BY(mutex_) = 0;
};

std::string messageOf(const std::exception_ptr& error);

}  // namespace livepool::detail
