// What watching and changing a pool costs.

#include <livepool/admin_server.h>
#include <livepool/pool_collector.h>
#include <netinet/in.h>
#include <prometheus/text_serializer.h>
#include <sys/socket.h>
#include <unistd.h>

#include <deque>

#include "contestants/livepool.h"

namespace bench {
namespace {

/// One request on a new loopback connection, read to its end.
void fetch(int port, const std::string& methodAndPath, const std::string& body = {}) {
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(port));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const std::string request =
      methodAndPath + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: " +
      std::to_string(body.size()) + "\r\n\r\n" + body;
  require(
      connection >= 0 &&
          connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
          write(connection, request.data(), request.size()) == std::ssize(request),
      "cannot reach the admin port");
  std::string answer;
  std::array<char, 16384> buffer{};
  for (ssize_t got = 0; (got = read(connection, buffer.data(), buffer.size())) > 0;) {
    answer.append(buffer.data(), static_cast<std::size_t>(got));
  }
  close(connection);
  require(answer.starts_with("HTTP/1.1 200"), "the admin port refused a request");
}

/// `prepare` is not timed.
template <class Action, class Prepare = void (*)()>
double medianNanos(std::int64_t times, Action action, Prepare prepare = [] {}) {
  std::vector<std::int64_t> nanos;
  for (std::int64_t i = 0; i < times; ++i) {
    prepare();
    const std::int64_t start = nanosNow();
    action();
    nanos.push_back(nanosNow() - start);
  }
  return percentile(nanos, 0.5);
}

void runEveryThread(livepool::ThreadPoolExecutor& pool, int threads) {
  std::latch together(threads);
  for (int i = 0; i < threads; ++i) pool.execute([&] { together.arrive_and_wait(); });
  pool.awaitIdle();
}

/// The whole of the API's answer, over the time that prometheus-cpp takes to print the same series.
/// Every thread runs between two scrapes, so that each has to ask the kernel for its times.
double scrapeRatio(const Request& request) {
  std::deque<livepool::ThreadPoolExecutor> pools;
  livepool::Registry registry;
  for (std::int64_t i = 0; i < request.size * request.scale; ++i) {
    registry.add(pools.emplace_back("pool-" + std::to_string(i),
                                    livepool::PoolConfig{.corePoolSize = request.workers}));
  }
  const livepool::AdminApi api(registry);
  const std::int64_t times = std::max<std::int64_t>(3, 300 / request.size);
  const double scrape = medianNanos(
      times, [&] { require(api.handle({.target = "/metrics"}).status == 200, "no metrics"); },
      [&] {
        for (auto& pool : pools) runEveryThread(pool, request.workers);
      });
  const auto families = livepool::PoolCollector(registry).Collect();
  return scrape / medianNanos(times, [&] {
           require(!prometheus::TextSerializer().Serialize(families).empty(), "no text");
         });
}

/// Many short runs in turn, with and without a scrape, since the effect is smaller than the drift.
double scrapeCost(const Request& request) {
  Livepool subject(request.workers);
  livepool::Registry registry;
  registry.add(subject.pool);
  const livepool::AdminServer server(registry, {.port = 0});
  std::vector<double> ratios;
  for (int pair = 0; pair < 7; ++pair) {
    const double alone = floodWith(subject, request, emptyTask);
    const std::jthread scraper([&] {
      for (int i = 0; i < request.scale; ++i) {
        std::this_thread::sleep_for(i == 0 ? 50ms : 100ms);
        fetch(server.port(), "GET /metrics");
      }
    });
    ratios.push_back(floodWith(subject, request, emptyTask) / alone);
  }
  return percentile(ratios, 0.5);
}

/// Every worker is stuck, and the queue is full.
double onSaturatedPool(const Request& request) {
  const auto queued = static_cast<int>(request.size * request.scale);
  std::latch gate(1);
  Livepool subject(request.workers, {.queueCapacity = queued}, {.log = [](std::string_view) {}});
  for (int i = 0; i < request.workers + queued; ++i) subject.pool.execute([&] { gate.wait(); });
  livepool::Registry registry;
  registry.add(subject.pool);
  const livepool::AdminServer server(registry, {.port = 0});
  int keepAlive = 0;
  const double nanos = medianNanos(15, [&] {
    if (request.workload == "httpMetrics") fetch(server.port(), "GET /metrics");
    if (request.workload == "httpPools") fetch(server.port(), "GET /pools");
    if (request.workload == "httpTasks") fetch(server.port(), "GET /pools/bench/tasks");
    if (request.workload == "httpPatch") {
      fetch(server.port(), "PATCH /pools/bench/config",
            R"({"keepAliveSeconds":)" + std::to_string(++keepAlive) + "}");
    }
  });
  gate.count_down();
  return nanos;
}

}  // namespace

Result runAdmin(const Request& request) {
  if (request.workload == "scrapeRatio") return scrapeRatio(request);
  if (request.workload == "scrapeCost") return scrapeCost(request);
  if (request.workload.starts_with("http")) return onSaturatedPool(request);
  return std::nullopt;
}

}  // namespace bench
