#include "api/collectable_thread.h"

#include <livepool/detail/timed_wait.h>
#include <livepool/log.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>

#include "http/problem.h"

namespace livepool::admin {
namespace {

using Clock = std::chrono::steady_clock;

struct Collection {
  std::vector<prometheus::MetricFamily> families{};
  std::optional<std::string> failure{};
};

Collection collect(const prometheus::Collectable& collectable) {
  try {
    return {.families = collectable.Collect()};
  } catch (const std::exception& error) {
    return {.failure = printable(error.what())};
  } catch (...) {
    return {.failure = "a collectable threw something that is not a std::exception"};
  }
}

}  // namespace

struct CollectableThread::State {
  void run(const prometheus::Collectable& collectable, const StopSignal& stop) {
    std::unique_lock lock(mutex);
    while (!stop.raised()) {
      if (!underWaySince) {
        changed.wait(lock);
        continue;
      }
      lock.unlock();
      Collection collection = collect(collectable);
      lock.lock();
      latest = std::move(collection);
      underWaySince.reset();
      changed.notify_all();
    }
  }

  void wake() {
    const std::lock_guard lock(mutex);
    changed.notify_all();
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::optional<Clock::time_point> underWaySince;
  Collection latest;
};

CollectableThread::CollectableThread(std::shared_ptr<prometheus::Collectable> collectable,
                                     CollectionLimits limits)
    : state_(std::make_shared<State>()),
      limits_(limits),
      thread_(
          "livepool-gather",
          [state = state_, collectable = std::move(collectable)](const StopSignal& stop) {
            state->run(*collectable, stop);
          },
          [state = state_] { state->wake(); }) {}

void CollectableThread::start() const {
  const std::lock_guard lock(state_->mutex);
  if (!state_->underWaySince) state_->underWaySince = Clock::now();
  state_->changed.notify_all();
}

CollectableThread::Figures CollectableThread::await() const {
  std::unique_lock lock(state_->mutex);
  const auto since = state_->underWaySince;
  const auto hasEnded = [&] { return state_->underWaySince != since; };
  const bool late =
      since && !detail::waitUntil(state_->changed, lock, *since + limits_.wait, hasEnded);
  // Figures that had frozen for good would look like those of a healthy program.
  if (late && Clock::now() >= *since + limits_.standIn) return {{}, true};
  if (state_->latest.failure && !late) throw Problem(500, *state_->latest.failure);
  return {state_->latest.families, late};
}

}  // namespace livepool::admin
