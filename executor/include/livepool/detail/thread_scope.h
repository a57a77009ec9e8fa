#pragma once

#include <utility>

namespace livepool::detail {

/// The base of an object that marks what its thread is in the middle of. A thread's marks of one
/// type form a list, innermost first. Another thread may read that list while this one sleeps.
template <class Mark>
class ThreadScope {
 public:
  ThreadScope& operator=(const ThreadScope&) = delete;

  /// This thread's list; null if it is empty.
  static Mark* innermost() noexcept { return static_cast<Mark*>(innermost_); }

  /// The innermost mark of `list` that matches; null if none does.
  template <class Predicate>
  static Mark* find(Predicate matches, Mark* list = innermost()) {
    while (list != nullptr && !matches(*list)) list = static_cast<Mark*>(list->outer_);
    return list;
  }
  template <class Visit>
  static void forEach(Visit visit, Mark* list = innermost()) {
    find([&](Mark& mark) { return visit(mark), false; }, list);
  }

 private:
  friend Mark;

  ThreadScope() noexcept : outer_(std::exchange(innermost_, this)) {}
  ThreadScope(const ThreadScope&) = delete;
  ~ThreadScope() { innermost_ = outer_; }

  static inline constinit thread_local ThreadScope* innermost_ = nullptr;

  ThreadScope* const outer_;
};

}  // namespace livepool::detail
