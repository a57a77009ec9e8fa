#pragma once

#include <livepool/errors.h>
#include <livepool/pool_options.h>

#include <atomic>
#include <string>
#include <vector>

namespace livepool::detail {

/// The reject handlers that one pool can use, each with its count.
class Rejections {
 public:
  /// The first five are in the order of `builtInRejectHandlers`.
  enum class Kind { abort, callerRuns, discard, discardOldest, block, custom, none };

  struct Handler {
    std::string name;
    Kind kind = Kind::none;
    const RejectFunction* function = nullptr;
    std::atomic<std::int64_t> count{0};
  };

  Rejections(const std::vector<std::string>& names, const PoolOptions& options);

  /// `name` must be one of those given.
  Handler& named(std::string_view name) noexcept;
  /// A built-in handler that this kind of pool has. `none` stands for a failed `tryExecute`.
  Handler& operator[](Kind kind) noexcept;

  std::int64_t total() const noexcept;
  std::vector<std::pair<std::string, std::int64_t>> counts() const;

 private:
  std::vector<Handler> handlers_;
};

/// Why a pool did not take a task, and how it stood.
struct Rejection {
  /// A task is `unwanted` once it has been cancelled, or its submitter's deadline has passed.
  enum class Cause { saturated, shutDown, blockTimedOut, ownWorker, schedulerThread, unwanted };

  Cause cause = Cause::saturated;
  Rejections::Handler* handler = nullptr;
  /// Set if a thread that would have taken the task could not be started.
  std::exception_ptr threadFailure{};
  int threads = 0;
  int maximum = 0;
  std::int64_t queued = 0;
  int capacity = 0;

  /// Whether the submitter gets an exception.
  bool throws() const noexcept {
    return (handler->kind == Rejections::Kind::abort || handler->kind == Rejections::Kind::block) &&
           cause != Cause::unwanted;
  }
  /// What the future of a task that is let go says.
  NotRun whyNotRun() const noexcept {
    if (cause == Cause::unwanted) return NotRun::cancelled;
    return cause == Cause::shutDown ? NotRun::shutdown : NotRun::rejected;
  }
  /// Throws `RejectedExecution`, with any `threadFailure` nested in it.
  [[noreturn]] void raise(const std::string& poolName, PoolKind kind) const;
};

}  // namespace livepool::detail
