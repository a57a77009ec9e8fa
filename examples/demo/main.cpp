#include <livepool/admin_server.h>
#include <livepool/config_file.h>
#include <livepool/etcd_source.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>

#include "shop.h"

namespace {

struct Arguments {
  livepool::AdminServerOptions server;
  std::string configFile;
  livepool::EtcdSourceOptions etcd;
};

/// Where a client on this machine finds the server.
std::string localUrl(std::string host, int port) {
  if (host == "0.0.0.0") host = "127.0.0.1";
  if (host == "::") host = "::1";
  if (host.contains(':')) host = "[" + host + "]";
  return "http://" + host + ":" + std::to_string(port);
}

void printTour(const std::string& url) {
  const bool hasToken = std::getenv("LIVEPOOL_ADMIN_TOKEN") != nullptr;
  std::cout << "livepool-demo is serving " << url << "/ (open it for the console)\n\n"
            << "The pool \"orders\" is too small for its load. See its rejections rise:\n\n"
            << "  curl -s " << url << "/metrics | grep 'rejected.*orders.*abort'\n\n"
            << "Give it more threads while it runs, and they stop:\n\n"
            << R"(  curl -X PATCH -d '{"corePoolSize":16,"maximumPoolSize":32}' )"
            << (hasToken ? R"(-H "Authorization: Bearer $LIVEPOOL_ADMIN_TOKEN" )" : "") << url
            << "/pools/orders/config\n\n"
            << "Ctrl-C drains the pools and exits.\n\n";
}

void serve(const Arguments& arguments) {
  // Blocked before any thread starts, so that they reach sigwait and nothing else.
  sigset_t stopSignals;
  sigemptyset(&stopSignals);
  sigaddset(&stopSignals, SIGINT);
  sigaddset(&stopSignals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stopSignals, nullptr);

  demo::Shop shop;
  std::optional<livepool::ConfigFile> file;
  std::optional<livepool::EtcdSource> etcd;
  if (!arguments.configFile.empty()) file.emplace(shop.pools(), arguments.configFile);
  if (!arguments.etcd.endpoints.empty()) etcd.emplace(shop.pools(), arguments.etcd);
  const livepool::AdminServer admin(shop.pools(), arguments.server);

  printTour(localUrl(arguments.server.host, admin.port()));
  shop.open();
  int received = 0;
  sigwait(&stopSignals, &received);
  std::cout << "\nDraining. The periodic timers are cancelled, which counts as dropped.\n";
  shop.close();
}

}  // namespace

int main(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Three thread pools under load, to look at and to change.", "livepool-demo");
  app.add_option("--host", arguments.server.host, "The address to listen on")
      ->capture_default_str();
  app.add_option("--port", arguments.server.port, "The port to listen on; 0 picks a free one")
      ->check(CLI::Range(0, 65535))
      ->capture_default_str();
  app.add_option("--config", arguments.configFile, "A YAML or JSON file to follow");
  auto* endpoints =
      app.add_option("--etcd", arguments.etcd.endpoints, "The URL of each etcd member")
          ->delimiter(',');
  auto* key = app.add_option("--etcd-key", arguments.etcd.key, "The etcd key to follow");
  endpoints->needs(key);
  key->needs(endpoints);

  std::cout << std::unitbuf;
  try {
    app.parse(argc, argv);
    serve(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    std::cerr << "livepool-demo: " << error.what() << '\n';
    return 1;
  }
}
