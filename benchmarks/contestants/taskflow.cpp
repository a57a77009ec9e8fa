#include <taskflow/taskflow.hpp>

#include "workloads/common.h"

namespace bench {
namespace {

class TaskflowPool {
 public:
  using Producer = SharedProducer<TaskflowPool>;

  explicit TaskflowPool(int workers) : executor_(static_cast<std::size_t>(workers)) {}

  template <class F>
  void postFromTask(F&& task) {
    executor_.silent_async(std::forward<F>(task));
  }
  template <class F>
  auto submit(F task) {
    return executor_.async(std::move(task));
  }

 private:
  tf::Executor executor_;
};

}  // namespace
}  // namespace bench

int main() { return bench::serve(bench::runCommon<bench::TaskflowPool>); }
