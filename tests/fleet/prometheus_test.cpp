// A real Prometheus that asks for a login, and whose job sends parameters.

#include "cli/command.h"
#include "http/client.h"
#include "http/headers.h"
#include "http/listener.h"

namespace livepool::test {
namespace {

using Environment = std::map<std::string, std::string>;

/// bcrypt of `se:cret`, at the lowest cost.
constexpr const char* passwordHash = "$2b$04$abcdefghijklmnopqrstuu17JYDSDnwCnbeRSI7wxymnD3SKI1vtG";
/// `ops:se:cret`.
constexpr const char* basicLogin = "Basic b3BzOnNlOmNyZXQ=";

/// Prometheus has no bearer login of its own. That comes from a proxy such as this.
class BearerProxy {
 public:
  explicit BearerProxy(int upstream) {
    const auto forward = [upstream](const HttpRequest& request) {
      if (admin::joined(admin::headerValues(request.headers, "authorization")) != "Bearer t0ken") {
        return HttpResponse{401, "text/plain"};
      }
      admin::HttpClient client("127.0.0.1:" + std::to_string(upstream), {}, patience);
      const HttpResponse answer =
          client.send({"GET", request.target, {{"Authorization", basicLogin}}});
      return HttpResponse{answer.status, answer.contentType, {}, answer.body};
    };
    auto socket = admin::listenOn("127.0.0.1", 0);
    port_ = socket.port;
    const auto listener = std::make_shared<admin::Listener>(
        std::move(socket), admin::serverTlsFrom(std::nullopt),
        admin::HttpHandler{[](const HttpRequest&) { return admin::Lane(); }, forward});
    thread_.emplace("proxy", [listener](const auto& stop) { listener->run(stop); });
  }

  int port() const { return port_; }

 private:
  int port_ = 0;
  std::optional<admin::ServiceThread> thread_;
};

Finished listThrough(int port, Environment environment) {
  environment["LIVEPOOL_ADMIN_TOKEN"] = "s3cret";
  return command({"--prometheus", "127.0.0.1:" + std::to_string(port), "--job", "shop", "list"},
                 {.environment = std::move(environment)});
}

Environment asOps(const std::string& password) {
  return {{"LIVEPOOL_PROMETHEUS_USER", "ops"}, {"LIVEPOOL_PROMETHEUS_PASSWORD", password}};
}

TEST(GuardedPrometheus, ScrapesWithParametersAndTheCommandLogsInEitherWay) {
  const Service service({.token = "s3cret"});
  const TempDir folder;
  const int port = freePort();
  const std::string address = "127.0.0.1:" + std::to_string(port);
  const std::string config =
      "scrape_configs:\n- {job_name: shop, scrape_interval: 500ms, params: {module: [a, b]}, "
      "static_configs: [{targets: ['127.0.0.1:" +
      std::to_string(service.port()) + "']}]}\n";
  const std::string users = std::string("basic_auth_users: {ops: '") + passwordHash + "'}\n";
  const Process prometheus({"prometheus", "--config.file", folder.write("prometheus.yml", config),
                            "--web.config.file", folder.write("web.yml", users),
                            "--storage.tsdb.path", folder / "data", "--web.listen-address",
                            address});
  ASSERT_TRUE(eventually([&] {
    return run({"curl", "-s", "-u", "ops:se:cret", address + "/api/v1/targets"})
        .output.contains(R"("health":"up")");
  })) << prometheus.errors();

  EXPECT_TRUE(exits(listThrough(port, asOps("se:cret")), 0, "orders"));
  EXPECT_TRUE(exits(listThrough(port, {}), 1, "a login is needed; set LIVEPOOL_PROMETHEUS_USER"));
  const Finished wrong = listThrough(port, asOps("guess"));
  EXPECT_TRUE(exits(wrong, 1, "it refuses LIVEPOOL_PROMETHEUS_USER"));
  EXPECT_THAT(wrong.errors, Not(HasSubstr("guess")));

  const BearerProxy proxy(port);
  const auto withToken = [&](const char* token) {
    return listThrough(proxy.port(), {{"LIVEPOOL_PROMETHEUS_TOKEN", token}});
  };
  EXPECT_TRUE(exits(withToken("t0ken\n"), 0, "orders"));
  EXPECT_TRUE(exits(withToken("guess"), 1, "it refuses LIVEPOOL_PROMETHEUS_TOKEN"));
}

TEST(GuardedPrometheus, CredentialsThatCannotWorkAreAUsageError) {
  const int port = freePort();
  Environment both = asOps("x");
  both["LIVEPOOL_PROMETHEUS_TOKEN"] = "y";
  EXPECT_TRUE(exits(listThrough(port, both), 2, "not both"));
  EXPECT_TRUE(exits(listThrough(port, {{"LIVEPOOL_PROMETHEUS_USER", "ops"}}), 2, "set both"));
  EXPECT_TRUE(exits(listThrough(port, {{"LIVEPOOL_PROMETHEUS_TOKEN", "a\nb"}}), 2, "printable"));
}

}  // namespace
}  // namespace livepool::test
