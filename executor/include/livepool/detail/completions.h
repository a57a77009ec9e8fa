#pragma once

#include <livepool/detail/executor_ref.h>

#include <memory>

namespace livepool::detail {

/// The part of a `CompletionService` that does not depend on the type of result.
class Completions {
 public:
  explicit Completions(Executor& executor);
  ~Completions();
  Completions(const Completions&) = delete;
  Completions& operator=(const Completions&) = delete;

  void submit(Task&& task, FutureRef future);
  /// The next future to finish; none if the deadline comes first.
  FutureRef take(Deadline deadline);
  std::size_t pending() const noexcept;

 private:
  class State;

  ExecutorRef executor_;
  /// Shared with the unfinished tasks.
  std::shared_ptr<State> state_;
};

}  // namespace livepool::detail
