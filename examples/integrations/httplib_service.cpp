// A cpp-httplib service whose requests run on a pool. When the pool is full it answers 503 at once,
// and a PATCH of the pool cures that. It may use any version of cpp-httplib: livepool's own copy
// has another namespace.

#include <httplib.h>
#include <livepool/admin_server.h>
#include <livepool/thread_pool_executor.h>

#include <chrono>
#include <iostream>
#include <string>
#include <thread>

namespace {

/// The connections served at once. The pool decides how many of them are doing work.
constexpr std::size_t connections = 64;

std::string askTheDatabase() {
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return "42\n";
}

}  // namespace

int main() {
  livepool::ThreadPoolExecutor requests("requests", {.corePoolSize = 2, .queueCapacity = 2});
  livepool::Registry pools;
  pools.add(requests);
  const livepool::AdminServer admin(pools, {.port = 0});

  httplib::Server server;
  // httplib's own queue holds whole connections and cannot refuse one, so the pool goes behind it.
  server.new_task_queue = [] { return new httplib::ThreadPool(connections); };
  server.set_tcp_nodelay(true);
  server.Get("/price", [&](const httplib::Request&, httplib::Response& response) {
    if (auto price = requests.trySubmit(askTheDatabase)) {
      response.set_content(price->get(), "text/plain");
    } else {
      response.status = 503;
      response.set_header("Retry-After", "1");
    }
  });

  const int port = server.bind_to_any_port("127.0.0.1");
  std::cout << "service http://127.0.0.1:" << port << "/price\n"
            << "admin http://127.0.0.1:" << admin.port() << "/\n"
            << std::flush;
  return server.listen_after_bind() ? 0 : 1;
}
