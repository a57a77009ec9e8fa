#include <folly/executors/CPUThreadPoolExecutor.h>
#include <folly/futures/Future.h>

#include "workloads/common.h"

namespace bench {
namespace {

class FollyPool {
 public:
  using Producer = SharedProducer<FollyPool>;

  /// The pair is the most and the fewest threads, so none times out during a run.
  explicit FollyPool(int workers)
      : executor_(std::pair<std::size_t, std::size_t>(workers, workers)) {}

  template <class F>
  void postFromTask(F&& task) {
    executor_.add(std::forward<F>(task));
  }
  template <class F>
  auto submit(F task) {
    return folly::via(&executor_, std::move(task));
  }

 private:
  folly::CPUThreadPoolExecutor executor_;
};

}  // namespace
}  // namespace bench

int main() { return bench::serve(bench::runCommon<bench::FollyPool>); }
