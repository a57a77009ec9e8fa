// A decorator carries a request id from the submitter's thread to the worker's.

#include <livepool/thread_pool_executor.h>

#include <print>
#include <string>
#include <utility>

namespace {

thread_local std::string requestId;

/// Puts the earlier id back, because a task may run on its submitter's own thread.
class RequestScope {
 public:
  explicit RequestScope(std::string id) : outer_(std::exchange(requestId, std::move(id))) {}
  ~RequestScope() { requestId = std::move(outer_); }

 private:
  std::string outer_;
};

void log(const char* message) { std::println("[{}] {}", requestId, message); }

}  // namespace

int main() {
  const auto carryRequestId = [] {
    return [id = requestId](livepool::Task& task) {
      const RequestScope scope(id);
      task();
    };
  };
  livepool::ThreadPoolExecutor pool("requests", {}, {.taskDecorator = carryRequestId});

  for (const char* id : {"req-1", "req-2"}) {
    const RequestScope scope(id);
    pool.submit([] { log("charged"); }).then(pool, [] { log("mailed"); }).get();
  }
}
