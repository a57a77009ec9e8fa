#pragma once

#include <livepool/future.h>

#include <functional>
#include <memory>
#include <ranges>
#include <vector>

namespace livepool::detail {

template <class Range>
concept RunnableRange =
    std::ranges::input_range<Range> && Runnable<std::ranges::range_value_t<Range>>;

template <class Range>
using BatchResult = ResultOf<std::ranges::range_value_t<Range>>;

/// A task of a batch. It looks at the deadline itself, since the thread that cancels the batch at
/// that time may be late.
template <class T, class F>
class BatchState final : public FutureState<T, F> {
 public:
  template <class Source>
  BatchState(Source&& source, Deadline deadline)
      : FutureState<T, F>(std::in_place, std::forward<Source>(source)), deadline_(deadline) {}

  Deadline deadline() const noexcept override { return deadline_; }

 private:
  void call() override { hasPassed(deadline_) ? this->skip() : FutureState<T, F>::call(); }

  Deadline deadline_;
};

/// The futures of an `invokeAll` or `invokeAny`. However it is left, none of their tasks is then
/// running or still to run, so the tasks can borrow the caller's callables instead of copying them.
template <class T>
class Batch {
 public:
  /// Refuses the whole of `callables` if one is empty.
  template <class Range>
  Batch(Range& callables, Deadline deadline, std::source_location site)
      : deadline_(deadline), site_(site) {
    if constexpr (std::ranges::forward_range<Range>) {
      for (auto&& callable : callables) requireNotEmpty(callable);
    }
    if constexpr (std::ranges::sized_range<Range>) futures_.reserve(std::ranges::size(callables));
  }
  ~Batch() { cancelAndWait(); }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  /// Adds the future of `callable`, an element of a `Range`, and returns its task.
  template <class Range, class F>
  Task add(F&& callable) {
    const TaskOptions none;
    const TaskMeta meta = metaOf(callable, none, site_);
    Packaged<T> packaged = [&] {
      if constexpr (std::is_lvalue_reference_v<F> && Runnable<decltype(std::ref(callable))>) {
        return package(std::ref(callable), meta);
      } else if constexpr (std::constructible_from<std::decay_t<F>, F>) {
        return package(std::forward<F>(callable), meta);
      } else {
        static_assert(!std::ranges::borrowed_range<Range>,
                      "livepool: a call uses up each of these callables, and they cannot be "
                      "copied. Give them away: std::move(callables)");
        // NOLINTNEXTLINE(bugprone-move-forwarding-reference): the whole range was given away
        return package(std::move(callable), meta);
      }
    }();
    futures_.push_back(std::move(packaged.future));
    return std::move(packaged.task);
  }

  /// Cancels what is unfinished and waits for what is running.
  void cancelAndWait() {
    cancelAll(futures_, FutureAccess::state<T>);
    for (Future<T>& future : futures_) FutureAccess::state(future).sleepUntil(never);
  }

  std::vector<Future<T>>& futures() noexcept { return futures_; }

 private:
  template <class F>
  Packaged<T> package(F&& callable, const TaskMeta& meta) {
    requireNotEmpty(callable);
    return FutureAccess::package<T>(
        new BatchState<T, std::decay_t<F>>(std::forward<F>(callable), deadline_), meta);
  }

  std::vector<Future<T>> futures_;
  Deadline deadline_;
  std::source_location site_;
};

/// Picks the first of an `invokeAny`'s tasks to succeed, and cancels the others at that moment.
class Race {
 public:
  Race();
  /// Waits until no thread still uses the entrants, which must outlive it.
  ~Race();
  Race(const Race&) = delete;
  Race& operator=(const Race&) = delete;

  /// Returns false, and enters nothing, if there is a winner already.
  bool enter(FutureCore& future);
  /// The index of the winner or, if all failed, of the last to fail. Throws `TimedOut`.
  std::size_t awaitOutcome(Deadline deadline);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace livepool::detail
