#pragma once

#include <gmock/gmock.h>
#include <livepool/executors.h>
#include <sys/types.h>

#include <atomic>
#include <coroutine>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/clock.h"
#include "support/gates.h"

namespace livepool::test {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAre;

/// Lines from any thread. Copies share one list.
class Journal {
 public:
  void add(std::string line) const;
  std::vector<std::string> lines() const;
  /// A task that adds `line`.
  auto task(std::string line) const {
    return [journal = *this, line = std::move(line)] { journal.add(line); };
  }
  /// An `onError` that adds each message.
  ErrorHandler onError() const;
  /// A `log` that adds each line.
  Log log() const;

 private:
  struct State {
    std::mutex mutex;
    std::vector<std::string> lines;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

/// Hooks that write each call, with the task's name, to `journal`.
std::shared_ptr<ExecutorHooks> journalHooks(const Journal& journal);

/// `options` with a log that prints nothing.
PoolOptions quiet(PoolOptions options = {});

/// A fixed number of threads, and a queue of `capacity`.
PoolConfig sized(int threads, int capacity = 1024, RejectHandler handler = RejectHandler::abort());

/// Keeps workers of a pool busy until it is released or destroyed.
class Occupation {
 public:
  Occupation(Executor& pool, int threads = 1);
  ~Occupation() { release(); }
  Occupation(const Occupation&) = delete;
  Occupation& operator=(const Occupation&) = delete;

  void release() const { gate_.open(); }

 private:
  Gate gate_;
};

/// The clock that times the tasks of each pool made while it exists: waits, runs, ages and
/// timeouts. It moves only by `advance`. Keep-alive, timers and the housekeeper's sleeps stay on
/// real time. There is one time for the process, so make one at a time, and let it outlive its
/// pools.
class ManualClock {
 public:
  ManualClock() noexcept { time = start; }

  /// From any thread.
  void advance(std::chrono::nanoseconds by) const noexcept { time += by.count(); }

 private:
  /// Positive, since a pool takes 0 for no time at all.
  static constexpr os::Nanos start = std::chrono::nanoseconds(1h).count();
  static inline constinit std::atomic<os::Nanos> time{start};

  os::TaskClock::Injection injection_{{.steady = []() noexcept { return time.load(); }}};
};

::testing::AssertionResult balances(const PoolStats& stats);
::testing::AssertionResult sizeBecomes(const Pool& pool, int threads);
PoolMetrics metricsOf(const Pool& pool);
std::int64_t droppedAs(const Pool& pool, DropReason reason);
std::int64_t rejectedBy(const Pool& pool, const std::string& handler);

/// Blocks until a stop is requested, and returns true; false if none comes.
bool awaitStop(const std::stop_token& token);

/// The message of the `Error` that `action` throws.
template <class Error, class Action>
std::string messageOf(Action&& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return {};
}

/// How many of this process's threads have that name.
int threadsNamed(const std::string& name);

/// Waits until the kernel has that thread of this process asleep.
::testing::AssertionResult fallsAsleep(pid_t thread);
/// Waits until there are threads of that name, and each waits on a futex with no time limit.
::testing::AssertionResult sleepUntilWoken(const std::string& name);

/// The least that a coroutine needs: it starts at once and frees its frame at its end.
struct Detached {
  struct promise_type {
    static Detached get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { ADD_FAILURE(); }
  };
};

std::chrono::nanoseconds cpuTimeOfThisThread();
/// Uses that much of this thread's CPU time.
void burnCpu(std::chrono::nanoseconds time);

inline void nothing() {}
[[noreturn]] inline void boom() { throw std::runtime_error("boom"); }

/// Calls `action` when the last copy is destroyed.
std::shared_ptr<void> onDestruction(std::function<void()> action);

}  // namespace livepool::test
