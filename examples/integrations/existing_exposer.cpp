// A program that already serves prometheus-cpp metrics adds its pools to them.

#include <livepool/pool_collector.h>
#include <livepool/thread_pool_executor.h>
#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/registry.h>
#include <unistd.h>

#include <iostream>
#include <memory>

int main() {
  prometheus::Exposer exposer("127.0.0.1:0");
  const auto metrics = std::make_shared<prometheus::Registry>();
  auto& sent =
      prometheus::BuildCounter().Name("mails_total").Help("Mails sent.").Register(*metrics).Add({});
  exposer.RegisterCollectable(metrics);

  livepool::ThreadPoolExecutor mail("mail");
  livepool::Registry pools;
  pools.add(mail);
  // The exposer holds its collectables weakly, so keep this one.
  const auto collector = std::make_shared<livepool::PoolCollector>(pools);
  exposer.RegisterCollectable(collector);

  mail.execute([&sent] { sent.Increment(); });
  mail.awaitIdle();
  std::cout << "http://127.0.0.1:" << exposer.GetListeningPorts().front() << "/metrics\n"
            << std::flush;
  pause();  // until Ctrl-C
}
