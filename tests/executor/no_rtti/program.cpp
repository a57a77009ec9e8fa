// Built with -fno-rtti. It prints each check that fails.

#include <livepool/executors.h>
#include <livepool/keyed_executor.h>
#include <livepool/testing.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "library.h"

#ifdef __cpp_rtti
#error "this program must be built with -fno-rtti"
#endif

namespace {

using namespace livepool;

int status = EXIT_SUCCESS;

void check(bool holds, std::source_location site = std::source_location::current()) {
  if (holds) return;
  std::printf("%s failed\n", toString(site).c_str());
  status = EXIT_FAILURE;
}

template <class Error, class Action>
bool throws(Action action) {
  try {
    action();
  } catch (const Error&) {
    return true;
  }
  return false;
}

bool hasId(const Job* job, int id) { return job != nullptr && job->id == id; }

struct LargeJob : Job {
  std::array<char, 1000> padding{};
};

void findTargets() {
  Task own = Job{1};
  check(hasId(own.target<Job>(), 1));
  check(hasId(own.target<const Job>(), 1));
  check(own.target<LargeJob>() == nullptr);
  check(hasId(jobSeenByLibrary(own), 1));

  Task large = LargeJob{{2}};
  check(hasId(large.target<LargeJob>(), 2));
  check(large.target<Job>() == nullptr);
  check(jobSeenByLibrary(large) == nullptr);

  Task foreign = taskFromLibrary(3);
  check(hasId(foreign.target<Job>(), 3));
  check(foreign.target<LargeJob>() == nullptr);

  auto one = [] {};
  auto other = [] {};
  Task lambda = one;
  check(lambda.target<decltype(one)>() != nullptr);
  check(lambda.target<decltype(other)>() == nullptr);
}

void findTheTargetOfAFuture() {
  ManualExecutor executor;
  Future<void> future = executor.submit(Job{4});
  check(hasId(executor.shutdownNow().at(0).target<Job>(), 4));
  check(throws<TaskCancelled>([&] { future.get(); }));
}

struct CountingHooks final : ExecutorHooks {
  void beforeExecute(const TaskInfo& /*task*/) override { ++runs; }
  std::atomic<int> runs = 0;
};

void useAPool() {
  const auto hooks = std::make_shared<CountingHooks>();
  ThreadPoolExecutor pool("plain", {.corePoolSize = 2}, {.hooks = {hooks}});
  check(pool.submit([] { return 20; }).then(pool, [](int half) { return 2 * half; }).get() == 40);
  check(hooks->runs == 2);
  check(throws<std::logic_error>([&] { pool.submit([] { throw std::out_of_range(""); }).get(); }));
  KeyedExecutor<int> keyed(pool);
  check(keyed.submit(7, [] { return 5; }).get() == 5);
  check(throws<InvalidConfig>([&] { pool.reconfigure({.corePoolSize = -1}); }));
  pool.shutdown();
  check(throws<RejectedExecution>([&] { pool.execute(Job{}); }));
}

}  // namespace

int main() {
  findTargets();
  findTheTargetOfAFuture();
  useAPool();
  return status;
}
