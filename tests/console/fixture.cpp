// Pools that stand still, for the console's tests: console_fixture PORT SPARE_POOLS [CONFIG_FILE]

#include <livepool/admin_server.h>
#include <livepool/config_file.h>
#include <livepool/keyed_executor.h>
#include <livepool/scheduled_executor.h>
#include <livepool/thread_pool_executor.h>
#include <unistd.h>

#include <deque>
#include <iostream>
#include <optional>
#include <string>

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) return 2;
  const auto veto = [](const livepool::ResolvedConfig& config) {
    if (config.queueCapacity == 13) throw livepool::InvalidConfig("<b>13</b> is unlucky");
  };
  livepool::ThreadPoolExecutor calm("calm", {.corePoolSize = 2, .maximumPoolSize = 4},
                                    {.validate = veto});
  livepool::ThreadPoolExecutor jammed("jammed", {.corePoolSize = 1});
  livepool::ScheduledThreadPoolExecutor timers("timers", {.corePoolSize = 1});
  livepool::Registry pools;
  pools.add(calm);
  pools.add(jammed);
  pools.add(timers);
  std::deque<livepool::ThreadPoolExecutor> spares;
  for (int i = 0; i < std::stoi(argv[2]); ++i) {
    pools.add(spares.emplace_back("spare-" + std::to_string(i)));
  }

  jammed.execute(pause, {.name = "<img src=x onerror=alert(1)> " + std::string(80, 'w')});
  livepool::KeyedExecutor<int> keyed(jammed);
  jammed.execute([] {});
  for (int i = 0; i < 2; ++i) keyed.execute(7, [] {});

  std::optional<livepool::ConfigFile> file;
  if (argc == 4) file.emplace(pools, argv[3]);

  const livepool::AdminServer admin(pools, {.port = std::stoi(argv[1])});
  std::cout << "serving http://127.0.0.1:" << admin.port() << "/\n" << std::flush;
  pause();
}
