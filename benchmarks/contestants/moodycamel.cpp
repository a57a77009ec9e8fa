#include <concurrentqueue/blockingconcurrentqueue.h>

#include "workloads/common.h"

namespace bench {
namespace {

/// Workers on moodycamel's blocking queue, with a token for each thread as its manual advises.
class QueuePool {
 public:
  class Producer {
   public:
    explicit Producer(QueuePool& pool) : pool_(pool), token_(pool.queue_) {}
    void post(std::function<void()> task) { pool_.queue_.enqueue(token_, std::move(task)); }

   private:
    QueuePool& pool_;
    moodycamel::ProducerToken token_;
  };

  explicit QueuePool(int workers) {
    for (int i = 0; i < workers; ++i) threads_.emplace_back([this] { work(); });
  }
  ~QueuePool() {
    for (std::size_t i = 0; i < threads_.size(); ++i) queue_.enqueue(nullptr);
  }

  static void postFromTask(std::function<void()> task) { ownProducer->post(std::move(task)); }

 private:
  void work() {
    Producer producer(*this);
    ownProducer = &producer;
    moodycamel::ConsumerToken token(queue_);
    for (std::function<void()> task; queue_.wait_dequeue(token, task), task; task = nullptr) task();
  }

  static inline thread_local Producer* ownProducer = nullptr;
  moodycamel::BlockingConcurrentQueue<std::function<void()>> queue_;
  std::vector<std::jthread> threads_;
};

}  // namespace
}  // namespace bench

int main() { return bench::serve(bench::runCommon<bench::QueuePool>); }
