#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "workloads/common.h"

namespace bench {
namespace {

class TbbPool {
 public:
  using Producer = SharedProducer<TbbPool>;

  /// Without the control it gives at most one worker fewer than there are CPUs. No slot of the
  /// arena is kept for the submitter.
  explicit TbbPool(int workers)
      : control_(tbb::global_control::max_allowed_parallelism,
                 static_cast<std::size_t>(workers) + 1),
        arena_(workers, 0) {}

  template <class F>
  void postFromTask(F&& task) {
    arena_.enqueue(std::forward<F>(task));
  }

 private:
  tbb::global_control control_;
  tbb::task_arena arena_;
};

}  // namespace
}  // namespace bench

int main() { return bench::serve(bench::runCommon<bench::TbbPool>); }
