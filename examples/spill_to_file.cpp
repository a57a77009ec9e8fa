// A reject handler writes the jobs that find the pool full to a file, and they are retried later.

#include <livepool/task_group.h>
#include <livepool/thread_pool_executor.h>

#include <atomic>
#include <fstream>
#include <iostream>
#include <latch>
#include <mutex>

namespace {

std::latch mailServerIsUp(1);
std::atomic<int> sent = 0;

/// A named type, so that the handler can ask for it back.
struct SendReceipt {
  void operator()() const {
    mailServerIsUp.wait();
    ++sent;
  }
  int order;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: " << argv[0] << " FILE\n";
    return 2;
  }
  std::mutex mutex;
  std::ofstream spilled(argv[1]);
  const auto spill = [&](livepool::Task task, const livepool::TaskInfo&,
                         livepool::ThreadPoolExecutor&) {
    const SendReceipt* const job = task.target<SendReceipt>();
    const std::lock_guard lock(mutex);
    if (job == nullptr ||
        !(spilled << job->order << std::endl)) {  // NOLINT(performance-avoid-endl)
      throw livepool::RejectedExecution("the pool is full and the job could not be saved", false);
    }
    return livepool::Admission::discarded;
  };
  livepool::ThreadPoolExecutor mail("mail",
                                    {.corePoolSize = 2,
                                     .queueCapacity = 8,
                                     .rejectHandler = livepool::RejectHandler::named("spill")},
                                    {.rejectHandlers = {{"spill", spill}}});

  for (int order = 1; order <= 100; ++order) mail.execute(SendReceipt{order});
  std::cout << mail.stats().rejectedTaskCount << " saved for later\n";

  mailServerIsUp.count_down();
  livepool::TaskGroup retries(mail);  // which waits for room, so nothing spills again
  std::ifstream saved(argv[1]);
  for (int order = 0; saved >> order;) retries.run(SendReceipt{order});
  retries.wait();
  mail.awaitIdle();
  std::cout << sent << " sent\n";
}
