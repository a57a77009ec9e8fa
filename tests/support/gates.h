#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

namespace livepool::test {

/// How long a test waits for something that must happen. Only a failing test sits it out.
inline constexpr std::chrono::seconds patience{30};

/// Polls until `condition` holds: `ASSERT_TRUE(eventually([&] { return ...; }))`.
::testing::AssertionResult eventually(const std::function<bool()>& condition,
                                      std::chrono::nanoseconds limit = patience);

/// Holds threads until it is opened. Copies share one gate, so tasks capture it by value.
class Gate {
 public:
  /// Blocks until the gate is open. Fails the test and returns if that takes too long.
  void pass() const;
  void open() const;
  /// Waits until `count` threads have come to `pass`.
  ::testing::AssertionResult reachedBy(int count) const;
  /// A task that passes this gate.
  auto task() const {
    return [gate = *this] { gate.pass(); };
  }

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable changed;
    int arrivals = 0;
    bool open = false;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace livepool::test
