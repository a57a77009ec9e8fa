#include "support/gates.h"

#include <algorithm>
#include <thread>

namespace livepool::test {

using namespace std::chrono_literals;

::testing::AssertionResult eventually(const std::function<bool()>& condition,
                                      std::chrono::nanoseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (auto interval = 20us; !condition(); interval = std::min(interval * 2, 10'000us)) {
    if (std::chrono::steady_clock::now() > deadline) {
      return ::testing::AssertionFailure() << "the condition never came true";
    }
    std::this_thread::sleep_for(interval);
  }
  return ::testing::AssertionSuccess();
}

void Gate::pass() const {
  std::unique_lock lock(state_->mutex);
  ++state_->arrivals;
  state_->changed.notify_all();
  if (!state_->changed.wait_for(lock, 2 * patience, [&] { return state_->open; })) {
    ADD_FAILURE() << "a gate was never opened";
  }
}

void Gate::open() const {
  const std::lock_guard lock(state_->mutex);
  state_->open = true;
  state_->changed.notify_all();
}

::testing::AssertionResult Gate::reachedBy(int count) const {
  std::unique_lock lock(state_->mutex);
  if (state_->changed.wait_for(lock, patience, [&] { return state_->arrivals >= count; })) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure()
         << state_->arrivals << " of " << count << " came to the gate";
}

}  // namespace livepool::test
