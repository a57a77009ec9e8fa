#pragma once

#include <livepool/detail/batch.h>
#include <livepool/detail/schedule_awaiter.h>
#include <livepool/errors.h>
#include <livepool/future.h>
#include <livepool/task.h>

#include <memory>
#include <source_location>
#include <utility>
#include <vector>

namespace livepool {

/// Anything that runs tasks. A callable may be move-only and may take a `std::stop_token`; an empty
/// one is refused with `std::invalid_argument`. Options that are given with a `Task` are added to
/// its own.
class Executor {
 public:
  virtual ~Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  /// The one member to implement: keep the task and call it later, call it now, let it go, or
  /// throw.
  virtual Admission dispatch(Task&& task) = 0;

  template <detail::Runnable F>
  Admission execute(F&& callable, const TaskOptions& options = {},
                    std::source_location site = std::source_location::current()) {
    return dispatch(detail::asTask(std::forward<F>(callable), options, site));
  }

  /// A rejected task throws as in `execute`, or its future is already cancelled (it was discarded)
  /// or done (it ran in the caller).
  template <detail::Runnable F>
  Future<detail::ResultOf<F>> submit(F&& callable, const TaskOptions& options = {},
                                     std::source_location site = std::source_location::current()) {
    auto packaged = detail::package<detail::ResultOf<F>>(std::forward<F>(callable), options, site);
    dispatch(std::move(packaged.task));
    return std::move(packaged.future);
  }

  /// `co_await executor.schedule()` moves a coroutine onto the executor. It throws what `execute`
  /// would, or `TaskCancelled`, on the thread that dropped it, if its task never runs.
  detail::ScheduleAwaiter schedule(const TaskOptions& options = {},
                                   std::source_location site = std::source_location::current()) {
    return {*this, options, site};
  }

  /// Runs every callable and returns their futures, all done, in order. At the timeout it stops
  /// waiting for room, starts no more, and cancels what is unfinished. It never returns or throws
  /// while one of the tasks runs.
  template <detail::RunnableRange Range>
  std::vector<Future<detail::BatchResult<Range>>> invokeAll(
      Range&& callables, Duration timeout = off,
      std::source_location site = std::source_location::current());

  /// Returns the value of the first callable to succeed and cancels the others. Throws a task's
  /// exception if none succeeds, `TimedOut`, or `std::invalid_argument` for an empty range. It
  /// never returns or throws while one of the tasks runs.
  template <detail::RunnableRange Range>
  detail::BatchResult<Range> invokeAny(Range&& callables, Duration timeout = off,
                                       std::source_location site = std::source_location::current());

  // These only explain a call that does not compile.
  template <class F, class Next = TaskOptions, class... Rest>
  detail::WrongCall<F, Next, Rest...> execute(F&&, Next&& = {}, Rest&&...);
  template <class F, class Next = TaskOptions, class... Rest>
  detail::WrongCall<F, Next, Rest...> submit(F&&, Next&& = {}, Rest&&...);
  template <std::ranges::input_range Range>
    requires(!detail::RunnableRange<Range>)
  detail::Unbound<Range> invokeAll(Range&&, auto&&...);
  template <std::ranges::input_range Range>
    requires(!detail::RunnableRange<Range>)
  detail::Unbound<Range> invokeAny(Range&&, auto&&...);

 protected:
  Executor() noexcept = default;
  explicit Executor(std::shared_ptr<detail::Backend> backend) noexcept
      : backend_(std::move(backend)) {}

 private:
  friend class detail::ExecutorRef;
  std::shared_ptr<detail::Backend> backend_;
};

/// An executor with an end.
class ExecutorService : public Executor {
 public:
  /// Accepts nothing new, and still runs what is queued, with the `then` stages and the groups'
  /// tasks that it sets off. It does not wait.
  virtual void shutdown() = 0;
  /// Also asks running tasks to stop, and returns the queued ones in the order in which they would
  /// have run. A submission that races with it is rejected, returned, or finished before the end.
  /// A returned task is cancelled if a worker of a stopped pool waits for it.
  virtual std::vector<Task> shutdownNow() = 0;
  virtual bool isShutdown() const = 0;
  virtual bool isTerminated() const = 0;

  /// Returns whether it terminated in time. On one of its own threads, where that could never
  /// happen, it throws `std::logic_error`, and so does `awaitIdle`.
  virtual bool awaitTermination(Duration timeout) = 0;
  void awaitTermination() { awaitTermination(off); }
  /// Waits until nothing is running or ready to run. Timers that are not yet due do not count.
  virtual bool awaitIdle(Duration timeout) = 0;
  void awaitIdle() { awaitIdle(off); }

 protected:
  using Executor::Executor;
};

/// When a timer runs.
struct Timing {
  enum class Repeat : std::uint8_t { never, atFixedRate, withFixedDelay };

  Duration delay{};
  Repeat repeat = Repeat::never;
  Duration period{};
};

/// An executor service with timers, on the steady clock. A timer never starts early, and a periodic
/// one never overlaps with itself. A period must be above zero, or `std::invalid_argument` is
/// thrown.
class ScheduledExecutorService : public ExecutorService {
 public:
  /// As `dispatch`, for a timer. A periodic task always has a future.
  virtual Admission dispatchTimer(Task&& task, const Timing& timing) = 0;

  using Executor::schedule;

  template <detail::Runnable F>
  Future<detail::ResultOf<F>> schedule(
      F&& callable, Duration delay, const TaskOptions& options = {},
      std::source_location site = std::source_location::current()) {
    return start(detail::package<detail::ResultOf<F>>(std::forward<F>(callable), options, site),
                 {.delay = delay});
  }

  /// Runs at `initialDelay + n * period` until its future is cancelled.
  template <detail::Runnable F>
  Future<void> scheduleAtFixedRate(F&& callable, Duration initialDelay, Duration period,
                                   const TaskOptions& options = {},
                                   std::source_location site = std::source_location::current()) {
    return start(packagePeriodic(std::forward<F>(callable), options, site),
                 {initialDelay, Timing::Repeat::atFixedRate, period});
  }

  /// Leaves `delay` between the end of one run and the start of the next.
  template <detail::Runnable F>
  Future<void> scheduleWithFixedDelay(F&& callable, Duration initialDelay, Duration delay,
                                      const TaskOptions& options = {},
                                      std::source_location site = std::source_location::current()) {
    return start(packagePeriodic(std::forward<F>(callable), options, site),
                 {initialDelay, Timing::Repeat::withFixedDelay, delay});
  }

  // These only explain a call that does not compile.
  template <class F, class Next = TaskOptions, class... Rest>
  detail::WrongCall<F, Next, Rest...> schedule(F&&, Duration, Next&& = {}, Rest&&...);
  template <class F>
  detail::Unbound<F> schedule(F&&, auto&& argument, Duration, auto&&...)
    requires(!std::convertible_to<decltype(argument), Duration>);
  template <class F, class Next = TaskOptions, class... Rest>
  detail::WrongCall<F, Next, Rest...> scheduleAtFixedRate(F&&, Duration, Duration, Next&& = {},
                                                          Rest&&...);
  template <class F, class Next = TaskOptions, class... Rest>
  detail::WrongCall<F, Next, Rest...> scheduleWithFixedDelay(F&&, Duration, Duration, Next&& = {},
                                                             Rest&&...);

 protected:
  using ExecutorService::ExecutorService;

 private:
  template <class F>
  static detail::Packaged<void> packagePeriodic(F&& callable, const TaskOptions& options,
                                                std::source_location site) {
    static_assert(detail::Repeatable<std::decay_t<F>> && !std::same_as<std::decay_t<F>, Task>,
                  "livepool: a periodic task runs many times, and this callable only once. Write a "
                  "lambda that keeps its captures: [state = std::move(state)] { use(*state); }");
    return detail::package<void>(std::forward<F>(callable), options, site);
  }

  template <class T>
  Future<T> start(detail::Packaged<T>&& packaged, const Timing& timing) {
    if (timing.repeat != Timing::Repeat::never) {
      if (timing.period <= Duration{}) {
        throw std::invalid_argument("livepool: the period of a timer must be above zero");
      }
      detail::FutureAccess::state(packaged.future).markRepeating();
    }
    dispatchTimer(std::move(packaged.task), timing);
    return std::move(packaged.future);
  }
};

template <detail::RunnableRange Range>
std::vector<Future<detail::BatchResult<Range>>> Executor::invokeAll(Range&& callables,
                                                                    Duration timeout,
                                                                    std::source_location site) {
  const detail::Deadline deadline = detail::deadlineAfter(timeout);
  detail::Batch<detail::BatchResult<Range>> batch(callables, deadline, site);
  for (auto&& callable : callables) {
    Task task = batch.template add<Range>(std::forward<decltype(callable)>(callable));
    if (detail::hasPassed(deadline)) {
      detail::TaskAccess::end(task, detail::NotRun::cancelled);
    } else {
      dispatch(std::move(task));
    }
  }
  for (auto& future : batch.futures()) {
    if (timeout == off) future.wait();
    if (!future.isDone() && !detail::FutureAccess::state(future).sleepUntil(deadline)) {
      batch.cancelAndWait();
      break;
    }
  }
  return std::move(batch.futures());
}

template <detail::RunnableRange Range>
detail::BatchResult<Range> Executor::invokeAny(Range&& callables, Duration timeout,
                                               std::source_location site) {
  const detail::Deadline deadline = detail::deadlineAfter(timeout);
  detail::Batch<detail::BatchResult<Range>> batch(callables, deadline, site);
  std::size_t chosen = 0;
  {
    detail::Race race;
    for (auto&& callable : callables) {
      Task task = batch.template add<Range>(std::forward<decltype(callable)>(callable));
      if (!race.enter(detail::FutureAccess::state(batch.futures().back()))) break;
      if (detail::hasPassed(deadline)) break;
      dispatch(std::move(task));
    }
    chosen = race.awaitOutcome(deadline);
  }
  return batch.futures()[chosen].get();
}

}  // namespace livepool
