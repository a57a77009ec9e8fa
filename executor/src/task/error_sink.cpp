#include "task/error_sink.h"

#include <livepool/future.h>

#include <algorithm>

#include <livepool/detail/utf8.h>
#include "task/inside.h"

namespace livepool::detail {
namespace {

/// After a burst of ten lines, one a second.
constexpr os::Nanos costOfLine = 1'000'000'000;
constexpr os::Nanos burstAllowance = 10 * costOfLine;
constexpr std::size_t longestMessage = 1000;

}  // namespace

ErrorSink& ErrorSink::fallback() noexcept {
  // In static storage, so that it needs no allocation, and never destroyed.
  alignas(ErrorSink) static std::array<std::byte, sizeof(ErrorSink)> storage;
  static auto* const sink = new (storage.data()) ErrorSink({}, {}, {});
  return *sink;
}

ErrorSink& ErrorSink::ofThisThread() noexcept {
  ErrorSink* const sink = Inside::nearestSink();
  return sink != nullptr ? *sink : fallback();
}

void ErrorSink::report(const TaskInfo& task, const std::exception_ptr& error) noexcept {
  if (onError_) {
    const std::exception_ptr second = exceptionFrom([&] { onError_(task, error); });
    if (!second) return;
    if (second != error) logLimited(task, second);
  }
  logLimited(task, error);
}

void ErrorSink::log(const std::string& line) noexcept {
  // If the log itself fails there is nowhere left to say so.
  exceptionFrom([&] {
    const std::string whole = poolName_.empty() ? line : "pool " + poolName_ + ": " + line;
    log_ ? log_(whole) : logToStderr(whole);
  });
}

void ErrorSink::logLimited(const TaskInfo& task, const std::exception_ptr& error) noexcept {
  std::int64_t suppressed = 0;
  {
    const MutexLock lock(mutex_);
    const os::Nanos now = os::steadyNanos();
    if (paidUpAt_ + costOfLine > now + burstAllowance) {
      ++suppressed_;
      return;
    }
    paidUpAt_ = std::max(paidUpAt_, now) + costOfLine;
    suppressed = std::exchange(suppressed_, 0);
  }
  exceptionFrom([&] {
    std::string line = "error";
    if (task.site.line() != 0) {
      line += " in task ";
      if (!task.name.empty()) line += '"' + std::string(task.name) + "\" ";
      line += "from " + toString(task.site);
    }
    line += ": " + std::string(firstBytes(messageOf(error), longestMessage));
    if (suppressed > 0) line += " (" + std::to_string(suppressed) + " earlier errors not shown)";
    log(printable(line));
  });
}

std::string messageOf(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& standard) {
    return standard.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

void reportStrayException() noexcept {
  if (const std::exception_ptr error = std::current_exception()) {
    ErrorSink::ofThisThread().report({}, error);
  }
}

}  // namespace livepool::detail
