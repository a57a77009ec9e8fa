#include "admin/support/service.h"

#include <algorithm>
#include <cstdlib>

#include "api/metrics_page.h"
#include "text/spelling.h"

namespace livepool::test {
namespace {

/// The tests mean what they say about tokens and addresses, whatever the developer's shell holds.
const int cleanEnvironment = ::unsetenv("LIVEPOOL_ADMIN_TOKEN") + ::unsetenv("LIVEPOOL_URL") +
                             ::unsetenv("LIVEPOOL_PROMETHEUS_TOKEN") +
                             ::unsetenv("LIVEPOOL_PROMETHEUS_USER") +
                             ::unsetenv("LIVEPOOL_PROMETHEUS_PASSWORD");

}  // namespace

Log LogLines::sink() const {
  return [state = state_](std::string_view line) {
    const std::lock_guard lock(state->mutex);
    state->lines.emplace_back(line);
  };
}

int LogLines::count(std::string_view text) const {
  const std::lock_guard lock(state_->mutex);
  return static_cast<int>(std::ranges::count_if(
      state_->lines, [&](const std::string& line) { return line.contains(text); }));
}

std::string LogLines::all() const {
  const std::lock_guard lock(state_->mutex);
  return admin::joined({state_->lines.begin(), state_->lines.end()}, "\n");
}

Service::Service(AdminServerOptions options)
    : tls(options.tls.has_value()),
      orders("orders", {.corePoolSize = 2, .maximumPoolSize = 4, .queueCapacity = 10},
             {.log = log.sink()}) {
  pools.add(orders);
  options.port = 0;
  server.emplace(pools, std::move(options));
}

Reply Service::patch(const std::string& body, const std::string& query,
                     const HttpHeaders& headers) const {
  return send({"PATCH", "/pools/orders/config" + query, headers, body});
}

Reply Service::punctualScrape() const {
  Reply page;
  EXPECT_TRUE(eventually([&] {
    page = get("/metrics");
    return page.status != 200 || page.body.contains("late_collectables 0\n");
  }));
  return page;
}

std::string Service::url() const {
  return (tls ? "https://127.0.0.1:" : "http://127.0.0.1:") + std::to_string(port());
}

bool hasSample(const Registry& pools, std::string_view series, int value) {
  const std::string page = admin::MetricsPage(pools, {}).render().body;
  return std::ranges::any_of(admin::split(page, '\n'), [&](std::string_view line) {
    return line.starts_with(series) && line.ends_with(" " + std::to_string(value));
  });
}

std::chrono::nanoseconds timeOf(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::steady_clock::now() - start;
}

Load::Load(ThreadPoolExecutor& pool)
    : submitter_([&pool](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          if (!pool.tryExecute([] { std::this_thread::sleep_for(1ms); })) {
            std::this_thread::sleep_for(200us);
          }
        }
      }) {}

}  // namespace livepool::test
