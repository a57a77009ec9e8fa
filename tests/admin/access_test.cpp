#include <cstdlib>
#include <set>

#include "admin/support/service.h"
#include "api/routes.h"

namespace livepool::test {
namespace {

/// A request for each route that is not on the list of open ones, and one for no route.
std::vector<HttpRequest> guardedRequests(const HttpHeaders& headers) {
  const std::set<std::string_view> open{"/metrics", "/healthz", "/", "/console/{file}"};
  std::vector<HttpRequest> requests{{"GET", "/pools/absent", headers}};
  for (const auto& route : admin::routes()) {
    if (open.contains(route.path)) continue;
    std::string target(route.path);
    if (const auto at = target.find("{name}"); at != target.npos) target.replace(at, 6, "orders");
    const char* body = route.method == "PATCH" ? R"({"corePoolSize": 3})" : "";
    requests.push_back({std::string(route.method), target, headers, body});
  }
  return requests;
}

void expectRefused(const Service& service, const HttpHeaders& headers, int status,
                   const char* detail = "") {
  for (const auto& request : guardedRequests(headers)) {
    EXPECT_TRUE(isProblem(service.send(request), status, detail)) << bytesOf(request);
  }
  EXPECT_EQ(service.orders.config().corePoolSize, 2);
  for (const char* target : {"/metrics", "/healthz"}) {
    EXPECT_EQ(service.send({"GET", target, headers}).status, 200);
  }
}

void expectServed(const Service& service, const HttpHeaders& headers) {
  for (const auto& request : guardedRequests(headers)) {
    EXPECT_EQ(service.send(request).status, request.target == "/pools/absent" ? 404 : 200)
        << bytesOf(request);
  }
}

TEST(Access, WithATokenEveryGuardedRouteNeedsExactlyThatToken) {
  const Service service({.token = "s3cret"});
  expectRefused(service, {}, 401, "Authorization: Bearer");
  for (const char* wrong : {"Bearer s3cre", "Bearer s3crett", "Bearer S3CRET", "Bearer", "s3cret",
                            "Basic s3cret", "Bearer s3cre%74", "Bearer s3cret%00"}) {
    expectRefused(service, {{"Authorization", wrong}}, 401);
  }
  EXPECT_THAT(service.get("/pools").header("www-authenticate"), HasSubstr("Bearer"));
  expectServed(service, {{"authorization", "bearer s3cret"}, {"Host", "pod.test"}});
  EXPECT_THAT(service.log.all(), Not(HasSubstr("s3cret")));
}

TEST(Access, ATokenMayHoldAPercentSign) {
  expectServed(Service({.token = "a%41+b"}), {{"Authorization", "Bearer a%41+b"}});
}

TEST(Access, WithoutATokenOnlyALocalHostAndOriginAreServed) {
  const Service service;
  for (const char* host : {"evil.test", "localhost.evil.test", "127.0.0.1.evil.test", "", "0.0.0.0",
                           "localhost:80@evil.test", "[::1].evil.test", "%6cocalhost"}) {
    expectRefused(service, {{"Host", host}}, 403, "Host is not local");
  }
  expectRefused(service, {{"Host", "localhost"}, {"Host", "evil.test"}}, 403);
  for (const char* origin :
       {"http://evil.test", "null", "http://localhost.evil.test", "localhost"}) {
    expectRefused(service, {{"Origin", origin}}, 403, "Origin is not local");
  }
  for (const std::string host : {"LOCALHOST", "localhost:8080", "127.0.0.1:1", "[::1]:9464"}) {
    expectServed(service, {{"Host", host}, {"Origin", "http://" + host}});
  }
}

TEST(Access, ARequestThatCameThroughAProxyNeedsAToken) {
  const Service tokenless;
  const Service guarded({.token = "s3cret"});
  for (const char* header : {"Forwarded", "X-Forwarded-For", "x-real-ip", "VIA"}) {
    expectRefused(tokenless, {{header, "127.0.0.1"}}, 403, "came through a proxy");
    expectServed(guarded, {{header, "127.0.0.1"}, {"Authorization", "Bearer s3cret"}});
  }
}

TEST(Access, TheHostInAnAbsoluteTargetCountsInPlaceOfTheHeader) {
  const Service service;
  EXPECT_EQ(service.send({"GET", "http://localhost:1/pools", {{"Host", "pod.test"}}}).status, 200);
  for (const char* target :
       {"http://pod.test/pools", "http://localhost@pod.test/pools", "http:///pools"}) {
    EXPECT_TRUE(isProblem(service.get(target), 403, "Host is not local")) << target;
  }
}

TEST(Access, AServerBeyondLoopbackRefusesEvenLocalPeersAndSaysHowToSetAToken) {
  expectRefused(Service({.host = "0.0.0.0"}), {}, 403, "LIVEPOOL_ADMIN_TOKEN");
}

TEST(Access, TheTokenComesFromTheEnvironmentUnlessCodeGivesOne) {
  ::setenv("LIVEPOOL_ADMIN_TOKEN", "inherited\n", 1);
  const Service inheriting;
  const Service own({.token = "own"});
  ::unsetenv("LIVEPOOL_ADMIN_TOKEN");
  expectRefused(inheriting, {}, 401);
  expectRefused(own, {{"Authorization", "Bearer inherited"}}, 401);
  expectServed(inheriting, {{"Authorization", "Bearer inherited"}});
}

TEST(Access, AnEmptyOrUnsendableTokenIsAnErrorAtStart) {
  for (const char* token : {"", " \n", "two\nlines"}) {
    EXPECT_THROW(Service({.token = token}), std::invalid_argument);
  }
  ::setenv("LIVEPOOL_ADMIN_TOKEN", "", 1);
  EXPECT_THROW(Service(), std::invalid_argument);
  ::unsetenv("LIVEPOOL_ADMIN_TOKEN");
}

TEST(Access, TheMetricsListenerServesScrapesAndNothingElse) {
  const Service service({.token = "s3cret", .metricsListen = "127.0.0.1:0"});
  const int port = service.server->metricsPort();
  ASSERT_NE(port, service.port());
  EXPECT_THAT(fetch(port, {"GET", "/metrics"}).body, HasSubstr("executor_pool_core_threads"));
  EXPECT_EQ(fetch(port, {"GET", "/healthz"}).status, 200);
  EXPECT_TRUE(isProblem(fetch(port, {"GET", "/"}), 404));
  for (const auto& request : guardedRequests({{"Authorization", "Bearer s3cret"}})) {
    EXPECT_TRUE(isProblem(fetch(port, request), 404, "only /metrics"));
  }
}

TEST(Mounting, TheApiAnswersUnderItsPrefixWithTheSameAccessRules) {
  const Service service;
  const auto ask = [](const AdminApi& api, const HttpRequest& in) { return Reply{api.handle(in)}; };
  const HttpHeaders bearer{{"Authorization", "Bearer s3cret"}};
  const AdminApi api(service.pools, {.pathPrefix = "/ops/admin/", .token = "s3cret"});

  const std::string config = "/ops/admin/pools/orders/config";
  EXPECT_EQ(ask(api, {"PATCH", config, bearer, R"({"corePoolSize": 3})"}).status, 200);
  EXPECT_EQ(service.orders.config().corePoolSize, 3);
  EXPECT_TRUE(isProblem(ask(api, {"GET", config}), 401));
  EXPECT_TRUE(isProblem(ask(api, {"PATCH", config, bearer, std::string(65537, ' ')}), 413));
  EXPECT_TRUE(isProblem(ask(api, {"GET", "/pools", bearer}), 404));
  EXPECT_TRUE(isProblem(ask(api, {"GET", "/ops/adminx/pools", bearer}), 404));
  EXPECT_EQ(ask(api, {"GET", "/ops/admin"}).header("location"), "/ops/admin/");
  EXPECT_EQ(ask(api, {"GET", "/ops/admin/openapi.json", bearer}).json()["servers"][0]["url"],
            "/ops/admin");

  const HttpRequest local{"GET", "/pools", {{"Host", "localhost"}}};
  EXPECT_TRUE(isProblem(ask(AdminApi(service.pools), local), 403, "not bound to loopback"));
  EXPECT_THROW(AdminApi(service.pools, {.pathPrefix = "admin"}), std::invalid_argument);
}

}  // namespace
}  // namespace livepool::test
