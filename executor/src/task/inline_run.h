#pragma once

#include <stdexcept>

#include "base/stack.h"

namespace livepool::detail {

/// Marks work that runs on top of other work on this thread's stack: in a wait, or in a submission.
/// The program decides how deep these nest, so each place that starts one asks first.
class InlineRun {
 public:
  InlineRun() noexcept { ++depth; }
  ~InlineRun() { --depth; }
  InlineRun(const InlineRun&) = delete;
  InlineRun& operator=(const InlineRun&) = delete;

  /// For work that can only run here or fail.
  static bool hasStack() noexcept { return depth == 0 || !os::stackIsLow(); }
  /// For work that can be queued above capacity instead.
  static bool isAtDepthLimit() noexcept { return depth >= depthLimit || !hasStack(); }

  [[noreturn]] static void throwTooDeep() {
    throw std::logic_error(
        "livepool: tasks are nested too deeply, and this thread's stack has no room to run "
        "another; use then or a TaskGroup in place of the recursion, or raise "
        "threadFactory.stackSize");
  }

 private:
  /// Deeper than any balanced tree of tasks, so that such a tree stays within a pool's capacity.
  static constexpr int depthLimit = 128;

  static inline constinit thread_local int depth = 0;
};

}  // namespace livepool::detail
