#pragma once

#include <livepool/errors.h>
#include <livepool/pool_options.h>

#include <atomic>
#include <string>
#include <vector>

#include "pool/admission_rules.h"

namespace livepool::detail {

/// The reject handlers that one pool can use, each with its count.
class RejectHandlers {
 public:
  /// The first five are in the order of `builtInRejectHandlers`.
  enum class Kind { abort, callerRuns, discard, discardOldest, block, custom, none };

  struct Handler {
    std::string name;
    Kind kind = Kind::none;
    const RejectFunction* function = nullptr;
    std::atomic<std::int64_t> count{0};
  };

  RejectHandlers(const std::vector<std::string>& names, const PoolOptions& options);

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
  RejectHandlers::Handler* handler = nullptr;
  /// Set if a thread that would have taken the task could not be started.
  std::exception_ptr threadFailure{};
  Limits limits{};
  Load load{};

  /// Whether the submitter gets an exception.
  bool throws() const noexcept {
    return (handler->kind == RejectHandlers::Kind::abort ||
            handler->kind == RejectHandlers::Kind::block) &&
           cause != Cause::unwanted;
  }
  /// What the future of a task that is let go says.
  NotRun whyNotRun() const noexcept {
    if (cause == Cause::unwanted) return NotRun::cancelled;
    return cause == Cause::shutDown ? NotRun::shutdown : NotRun::rejected;
  }
  /// Throws `RejectedExecution`, with any `threadFailure` nested in it.
  [[noreturn]] void raise(const std::string& poolName, bool isScheduler) const;
};

}  // namespace livepool::detail
