#pragma once

// What every workload shares: clocks, the count of tasks that ran, and the runner's protocol.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace bench {

using namespace std::chrono_literals;

/// One line from the driver. Each workload reads the fields that it needs.
struct Request {
  std::string workload;
  int producers = 1;
  int workers = 1;
  std::int64_t size = 0;
  /// Multiplies how long or how large the run is.
  int scale = 1;
};

/// Nothing, for a workload that this contestant cannot run.
using Result = std::optional<double>;

inline std::int64_t nanosNow() {
  return std::chrono::steady_clock::now().time_since_epoch().count();
}

inline std::int64_t cpuNanos(clockid_t clock = CLOCK_PROCESS_CPUTIME_ID) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

inline double per(std::int64_t total, std::int64_t count) {
  return static_cast<double>(total) / static_cast<double>(count);
}

/// Keeps a CPU busy for about that long, by the clock.
inline void spinFor(std::int64_t nanos) {
  for (const std::int64_t end = nanosNow() + nanos; nanosNow() < end;) continue;
}

template <class T>
double percentile(std::vector<T> values, double share) {
  const auto at =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return static_cast<double>(*at);
}

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::cerr << "benchmark: " << what << '\n';
  std::_Exit(1);
}

/// Counts the tasks that ran, in a cell for each thread so that counting is not what is measured.
class Tally {
 public:
  void count() {
    thread_local std::pair<std::uint64_t, Cell*> own{0, nullptr};
    if (own.first != id_) own = {id_, &cells_.at(used_++)};
    own.second->value.store(own.second->value.load(std::memory_order_relaxed) + 1,
                            std::memory_order_release);
  }

  std::int64_t total() const {
    std::int64_t sum = 0;
    for (std::size_t i = 0, used = used_; i < used; ++i)
      sum += cells_[i].value.load(std::memory_order_acquire);
    return sum;
  }

  /// The check that every task ran, and none twice.
  void await(std::int64_t expected) const {
    const std::int64_t deadline = nanosNow() + 120'000'000'000;
    while (total() < expected && nanosNow() < deadline) std::this_thread::sleep_for(50us);
    require(total() == expected, "the number of tasks that ran is not the number submitted");
  }

 private:
  struct alignas(128) Cell {
    std::atomic<std::int64_t> value{0};
  };
  static inline std::atomic<std::uint64_t> lastId{0};

  const std::uint64_t id_ = ++lastId;
  std::atomic<std::size_t> used_{0};
  std::vector<Cell> cells_{512};
};

template <class Body>
void onThreads(int count, Body body) {
  std::vector<std::jthread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) threads.emplace_back(body, i);
}

/// Answers each line of standard input with a number, or `skip`.
inline int serve(const std::function<Result(const Request&)>& run) {
  for (std::string line; std::getline(std::cin, line);) {
    Request request;
    std::istringstream(line) >> request.workload >> request.producers >> request.workers >>
        request.size >> request.scale;
    const Result result = run(request);
    std::cout << (result ? std::to_string(*result) : "skip") << '\n' << std::flush;
  }
  return 0;
}

}  // namespace bench
