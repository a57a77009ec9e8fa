// A cpp-httplib service that serves the admin API under /admin, on its own port. The token comes
// from LIVEPOOL_ADMIN_TOKEN.

#include <httplib.h>
#include <livepool/admin_api.h>
#include <livepool/thread_pool_executor.h>

#include <iostream>

int main() {
  livepool::ThreadPoolExecutor orders("orders", {.corePoolSize = 2});
  livepool::Registry pools;
  pools.add(orders);
  httplib::Server server;

  const livepool::AdminApi api(pools, {.pathPrefix = "/admin"});
  const auto forward = [&](const httplib::Request& in, httplib::Response& out) {
    const auto answer = api.handle({.method = in.method,
                                    .target = in.target,
                                    .headers = {in.headers.begin(), in.headers.end()},
                                    .body = in.body,
                                    .client = in.remote_addr});
    out.status = answer.status;
    for (const auto& [name, value] : answer.headers) out.set_header(name, value);
    out.set_content(answer.body, answer.contentType);
  };
  server.Get("/admin.*", forward).Patch("/admin.*", forward).Delete("/admin.*", forward);

  const int port = server.bind_to_any_port("127.0.0.1");
  std::cout << "admin http://127.0.0.1:" << port << "/admin/\n" << std::flush;
  return server.listen_after_bind() ? 0 : 1;
}
