#pragma once

#include <limits>

#include "executor/fixtures.h"
#include "queues/task_queue.h"

namespace livepool::test {

using detail::Place;

/// Stands in for the pool of a queue, on one thread. Each task is known by a number.
template <detail::PoolQueue Queue>
class QueueDriver : public detail::FutureHost {
 public:
  struct Options {
    TaskOptions task{};
    Timing timing{};
    os::Nanos now = 0;
    bool isFollowUp = false;
    os::Nanos heldFor = 0;
  };
  static constexpr os::Nanos always = std::numeric_limits<os::Nanos>::min();

  auto numbered(int number) {
    return [this, number] { lastRun_ = number; };
  }

  QueueDriver() = default;
  QueueDriver(const QueueDriver&) = delete;
  QueueDriver& operator=(const QueueDriver&) = delete;
  virtual ~QueueDriver() {
    while (const Place place = queue.claimFirst()) finish(place);
  }

  void add(int number, const Options& options = {}) {
    push(Task(numbered(number), options.task), options);
  }
  Future<void> addWithFuture(int number, const Options& options = {}) {
    auto packaged = detail::package<void>(numbered(number), options.task, {});
    push(std::move(packaged.task), options);
    return std::move(packaged.future);
  }

  /// Runs a claimed task, releases it and returns its number; -1 for no task.
  int finish(Place place) {
    if (!place) return -1;
    const detail::Callable callable = queue.view(place).callable;
    callable.invoke();
    callable.finish(detail::NotRun::abandoned);
    queue.release(place);
    return lastRun_;
  }
  std::vector<int> drain() {
    std::vector<int> numbers;
    while (const Place place = queue.claimNext(always)) numbers.push_back(finish(place));
    return numbers;
  }
  /// The time of each queued task. `betweenSlices` may change the queue.
  std::vector<os::Nanos> list(const std::function<void()>& betweenSlices = nothing) {
    std::vector<os::Nanos> times;
    detail::Listing listing([&](detail::Listing::Slice slice) {
      EXPECT_LE(slice.size(), detail::Listing::longestSlice);
      for (const auto& [site, since] : slice) times.push_back(since);
      betweenSlices();
    });
    queue.list(listing, 0);
    return times;
  }

  Queue queue;
  int allocations = 0;
  /// Called once `cancel` has won a task, and before that is removed.
  std::function<void()> duringCancel = nothing;

 private:
  void push(Task task, const Options& options) {
    const detail::Arrival arrival{detail::TaskAccess::callable(task),
                                  detail::TaskAccess::meta(task),
                                  *this,
                                  options.now,
                                  options.isFollowUp,
                                  options.heldFor};
    typename Queue::Storage storage(arrival, options.timing);
    if (!queue.fits(arrival) && !queue.grow(arrival, storage)) {
      ++allocations;
      storage.allocateMore();
      ASSERT_TRUE(queue.grow(arrival, storage));
    }
    ASSERT_TRUE(queue.fits(arrival));
    queue.push(arrival, storage);
  }

  void withdraw(detail::FutureCore& future) override {
    duringCancel();
    const Place place = future.place();
    queue.remove(place);
    queue.view(place).callable.finish(detail::NotRun::cancelled);
    queue.release(place);
  }
  detail::Deadline awaitedFromInside(detail::FutureCore& /*future*/) override {
    return detail::never;
  }

  int lastRun_ = -1;
};

}  // namespace livepool::test
