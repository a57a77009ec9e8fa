// The pool that most programs write for themselves: bare, or with `metrics`, timing each task into
// prometheus-cpp.

#include <prometheus/counter.h>
#include <prometheus/histogram.h>

#include <condition_variable>
#include <deque>
#include <mutex>

#include "workloads/common.h"

namespace bench {
namespace {

class MutexPool {
 public:
  using Producer = SharedProducer<MutexPool>;

  explicit MutexPool(int workers) {
    for (int i = 0; i < workers; ++i) threads_.emplace_back([this] { work(); });
  }
  ~MutexPool() {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    ready_.notify_all();
  }

  void postFromTask(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    lock.unlock();
    ready_.notify_one();
  }

 private:
  void work() {
    for (;;) {
      std::unique_lock lock(mutex_);
      ready_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
      if (tasks_.empty()) return;
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable ready_;
  std::deque<std::function<void()>> tasks_;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

class MeteredPool {
 public:
  using Producer = SharedProducer<MeteredPool>;

  explicit MeteredPool(int workers) : pool_(workers) {}

  template <class F>
  void postFromTask(const F& task) {
    pool_.postFromTask([this, task, sent = nanosNow()] {
      const std::int64_t start = nanosNow();
      wait_.Observe(per(start - sent, 1'000'000'000));
      task();
      run_.Observe(per(nanosNow() - start, 1'000'000'000));
      completed_.Increment();
    });
  }

 private:
  const std::vector<double> bounds_{1e-6, 1e-5, 1e-4,  2.5e-4, 5e-4, 1e-3, 2.5e-3,
                                    5e-3, 0.01, 0.025, 0.05,   0.1,  0.25, 0.5,
                                    1,    2.5,  5,     10,     30,   60,   300};
  prometheus::Histogram wait_{bounds_};
  prometheus::Histogram run_{bounds_};
  prometheus::Counter completed_;
  MutexPool pool_;
};

}  // namespace
}  // namespace bench

int main(int argc, char** /*argv*/) {
  using namespace bench;
  return argc > 1 ? serve(runCommon<MeteredPool>) : serve(runCommon<MutexPool>);
}
