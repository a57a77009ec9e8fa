#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/thread_pool.hpp>

#include "workloads/common.h"

namespace bench {
namespace {

class AsioPool {
 public:
  using Producer = SharedProducer<AsioPool>;

  explicit AsioPool(int workers) : pool_(static_cast<std::size_t>(workers)) {}

  template <class F>
  void postFromTask(F&& task) {
    asio::post(pool_, std::forward<F>(task));
  }

 private:
  asio::thread_pool pool_;
};

/// Until every handler has seen its cancellation, which is when Asio frees it.
double timers(const Request& request) {
  using Timer = asio::steady_timer::rebind_executor<asio::thread_pool::executor_type>::other;
  const std::int64_t count = request.size * request.scale;
  asio::thread_pool pool(static_cast<std::size_t>(request.workers));
  Tally tally;
  std::vector<Timer> pending;
  pending.reserve(static_cast<std::size_t>(count));
  const std::int64_t start = nanosNow();
  for (std::int64_t i = 0; i < count; ++i) {
    pending.emplace_back(pool.get_executor(), timerDelay(i)).async_wait([&tally](std::error_code) {
      tally.count();
    });
  }
  for (Timer& timer : pending) timer.cancel();
  pending.clear();
  tally.await(count);
  return per(nanosNow() - start, count);
}

}  // namespace
}  // namespace bench

int main() {
  using namespace bench;
  return serve([](const Request& request) {
    return request.workload == "timers" ? timers(request) : runCommon<AsioPool>(request);
  });
}
