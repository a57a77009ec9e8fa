// Calls exit() on SIGTERM with two servers running: a static one, which is older than OpenSSL's
// tables and so is destroyed after them, and one on the stack, which is never destroyed.

#include <livepool/admin_server.h>
#include <livepool/thread_pool_executor.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

namespace {
std::optional<livepool::AdminServer> secure;
}

int main(int /*argc*/, char** argv) {
  sigset_t term;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &term, nullptr);

  livepool::ThreadPoolExecutor orders("orders", {.corePoolSize = 1});
  livepool::Registry pools;
  pools.add(orders);
  secure.emplace(
      pools, livepool::AdminServerOptions{.port = 0, .tls = livepool::ServerTls{argv[1], argv[2]}});
  const livepool::AdminServer plain(pools, {.port = 0});
  std::cout << "secure " << secure->port() << "\nplain " << plain.port() << '\n' << std::flush;

  int signal = 0;
  sigwait(&term, &signal);
  std::exit(0);
}
