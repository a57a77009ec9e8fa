// One process of a fleet: livepool_fleet_instance ENDPOINT,... KEY [USER PASSWORD]
// It has the pool `orders`, follows the key, prints its admin port and waits to be killed.

#include <livepool/admin_server.h>
#include <livepool/etcd_source.h>
#include <livepool/thread_pool_executor.h>
#include <unistd.h>

#include <iostream>
#include <sstream>

int main(int argc, char** argv) {
  livepool::EtcdSourceOptions options{.key = argv[2]};
  std::istringstream endpoints(argv[1]);
  for (std::string url; std::getline(endpoints, url, ',');) options.endpoints.push_back(url);
  if (argc == 5) {
    options.user = argv[3];
    options.password = argv[4];
  }

  livepool::ThreadPoolExecutor orders("orders", {.corePoolSize = 2, .queueCapacity = 10});
  livepool::Registry pools;
  pools.add(orders);
  const livepool::EtcdSource etcd(pools, options);
  const livepool::AdminServer admin(pools, {.port = 0});
  std::cout << "port " << admin.port() << '\n' << std::flush;
  ::pause();
}
