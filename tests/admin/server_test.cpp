#include <netinet/in.h>
#include <netinet/tcp.h>
#include <prometheus/counter.h>
#include <prometheus/registry.h>
#include <sys/socket.h>

#include <atomic>
#include <csignal>
#include <ctime>
#include <set>

#include "admin/support/service.h"
#include "http/client.h"

namespace livepool::test {
namespace {

using ::testing::ThrowsMessage;

std::shared_ptr<prometheus::Registry> counting(const std::string& label) {
  auto registry = std::make_shared<prometheus::Registry>();
  auto& family = prometheus::BuildCounter().Name("jobs_total").Help("Jobs.").Register(*registry);
  family.Add({{"kind", label}}).Increment(3);
  return registry;
}

TEST(Server, ATakenPortIsAClearErrorAtStart) {
  const Service first;
  const std::string address = "127.0.0.1:" + std::to_string(first.port());
  const auto taken =
      ThrowsMessage<std::system_error>(HasSubstr(address + ": Address already in use"));
  EXPECT_THAT([&] { AdminServer(first.pools, {.port = first.port()}); }, taken);
  EXPECT_THAT([&] { Service({.metricsListen = address}); }, taken);
}

TEST(Server, AnAddressThatCannotBeIsAnErrorAtStart) {
  EXPECT_THROW(AdminServer(Registry(), {.port = 70000}), std::invalid_argument);
  for (const char* address : {"9465", ":9465", "127.0.0.1", "127.0.0.1:x", "127.0.0.1:70000"}) {
    EXPECT_THROW(Service({.metricsListen = address}), std::invalid_argument) << address;
  }
}

TEST(Server, ItsPortCanBeUsedAgainAtOnce) {
  const int port = freePort();
  for (int i = 0; i < 30; ++i) {
    const AdminServer server(Registry(), {.port = port});
    if (i % 2 == 0) continue;  // stopped before its thread has run
    ASSERT_EQ(fetch(port, {"GET", "/healthz"}).status, 200);
  }
}

TEST(Server, ItAnswersWithEveryWorkerStuckAndSubmittersBlocked) {
  Service service;
  service.orders.setRejectHandler(RejectHandler::block());
  const Gate gate;
  for (int i = 0; i < 14; ++i) service.orders.execute(gate.task());
  const std::jthread submitter([&] { service.orders.execute(gate.task()); });
  EXPECT_TRUE(eventually(
      [&] { return service.get("/pools/orders").json()["stats"]["blockedSubmitters"] == 1; }));
  EXPECT_THAT(service.get("/metrics").body, HasSubstr("executor_queued_tasks{name=\"orders\"} 10"));
  EXPECT_EQ(service.patch(R"({"corePoolSize": 15, "maximumPoolSize": 15})").status, 200);
  EXPECT_TRUE(gate.reachedBy(15));
  gate.open();
}

TEST(Server, TheProgramsOwnMetricsAreMergedIntoOneValidPage) {
  const Service service(
      {.collectables = {counting("a"), counting("b\xff")}, .constantLabels = {{"zone", "z1"}}});
  const Reply page = service.punctualScrape();
  EXPECT_EQ(page.contentType, "text/plain; version=0.0.4; charset=utf-8");
  EXPECT_THAT(page.body, HasSubstr("jobs_total{kind=\"a\"} 3\njobs_total{kind=\"b\\\\x"));
  EXPECT_THAT(page.body, HasSubstr("zone=\"z1\""));
  const auto lint = run({"promtool", "check", "metrics"}, {.input = page.body});
  EXPECT_EQ(lint.status, 0) << lint;
}

TEST(Server, ACollectableThatThrowsFailsOnlyThatScrape) {
  struct Failing : prometheus::Collectable {
    std::vector<prometheus::MetricFamily> Collect() const override {
      throw std::runtime_error("no figures");
    }
  };
  const Service service({.collectables = {std::make_shared<Failing>()}});
  EXPECT_TRUE(isProblem(service.punctualScrape(), 500, "no figures"));
  EXPECT_EQ(service.get("/pools").status, 200);
}

TEST(Server, HeadersThatHttplibWouldActOnMakeNoDifference) {
  const Service service;
  const HttpHeaders headers{{"Accept", "text/html, *; q=.2"},
                            {"Range", "bytes=0-1"},
                            {"Content-Type", "application/x-www-form-urlencoded"}};
  const Reply reply =
      service.patch(R"({"corePoolSize": 3})" + std::string(20000, ' '), "", headers);
  EXPECT_EQ(reply.status, 200);
  EXPECT_EQ(reply.json()["corePoolSize"], 3);
}

TEST(Server, ARequestThatArrivesInPiecesIsAppliedOnceAndOnlyWhenWhole) {
  std::atomic<int> calls = 0;
  Service service;
  ThreadPoolExecutor mail("mail", {}, {.validate = [&](const ResolvedConfig& config) {
                            calls += config.queueCapacity == 77 ? 1 : 0;
                          }});
  service.pools.add(mail);
  Wire wire(service.port());
  wire.send(
      "PATCH /pools/mail/config HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
      "Transfer-Encoding: chunked\r\n\r\n");
  EXPECT_EQ(wire.receiveSome(), "HTTP/1.1 100 Continue\r\n\r\n");
  const int noDelay = 1;
  ::setsockopt(wire.descriptor(), IPPROTO_TCP, TCP_NODELAY, &noDelay, sizeof noDelay);
  for (const char* piece : {"8\r\n{\"queueC", "\r\nc\r\napacity\":77}\r", "\n0\r\n", "\r\n"}) {
    service.get("/healthz");  // by its answer, the server has seen the piece before
    EXPECT_EQ(calls, 0);
    wire.send(piece);
  }
  EXPECT_EQ(wire.reply().json()["queueCapacity"], 77);
  EXPECT_EQ(mail.config().queueCapacity, 77);
}

TEST(Server, ExpectMayHaveAnyCaseAndMeansNothingInHttp10) {
  const Service service;
  const std::string headers =
      "Host: localhost\r\nexpect: 100-Continue\r\nContent-Length: 2\r\n\r\n";
  Wire wire(service.port());
  wire.send("PATCH /pools/orders/config HTTP/1.1\r\n" + headers);
  EXPECT_EQ(wire.receiveSome(), "HTTP/1.1 100 Continue\r\n\r\n");
  wire.send("{}");
  EXPECT_EQ(wire.reply().status, 200);

  Wire old(service.port());
  old.send("PATCH /pools/orders/config HTTP/1.0\r\n" + headers + "{}");
  EXPECT_EQ(old.reply().status, 200);
}

TEST(Server, ATargetMayBeAWholeUrl) {
  const Service service({.metricsListen = "127.0.0.1:0"});
  const auto curl =
      run({"curl", "-sSf", "--request-target", service.url() + "/pools/orders/config?dryRun=true",
           "-X", "PATCH", "-d", R"({"corePoolSize": 3})", service.url()});
  EXPECT_THAT(curl.output, HasSubstr(R"("corePoolSize":3)")) << curl;
  EXPECT_EQ(service.orders.config().corePoolSize, 2);
  for (const char* target : {"HTTP://localhost", "https://localhost?a=/b", "/?a=http://b/c"}) {
    EXPECT_THAT(service.get(target).contentType, HasSubstr("text/html")) << target;
  }
  EXPECT_EQ(fetch(service.server->metricsPort(), {"GET", "http://pod.test/healthz"}).status, 200);
  EXPECT_TRUE(isProblem(service.get("http"), 404));
}

TEST(Server, EveryAnswerAndRefusalHasTheDate) {
  const Service service;
  for (const auto& target : {std::string("/healthz"), std::string("a b"), std::string(9000, '/')}) {
    const auto before = std::time(nullptr);
    const std::string date = service.get(target).header("date");
    const auto parsed = run({"date", "-u", "-d", date, "+%s %a, %d %b %Y %T GMT"},
                            {.environment = {{"LC_ALL", "C"}}});
    ASSERT_THAT(parsed.output, ::testing::EndsWith(" " + date + "\n")) << parsed;
    EXPECT_GE(std::stoll(parsed.output), before);
    EXPECT_LE(std::stoll(parsed.output), std::time(nullptr));
  }
}

TEST(Server, OpenRoutesIgnoreAQueryAndGuardedOnesDoNot) {
  const Service service;
  for (const std::string path : {"/metrics", "/healthz", "/", "/console/main.js"}) {
    EXPECT_EQ(service.get(path + "?module=a&module=b").status, 200) << path;
  }
  EXPECT_TRUE(isProblem(service.get("/pools?module=a"), 400));
}

TEST(Server, ItLeavesSigpipeAloneAndIdlesOnThreeThreadsThatBlockSignals) {
  const auto threads = [] {
    std::set<std::filesystem::path> all;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task"))
      all.insert(entry);
    return all;
  };
  std::jthread([] {}).join();  // a sanitizer starts a thread of its own with the first
  const auto before = threads();
  const auto handler = std::signal(SIGPIPE, SIG_DFL);
  const AdminServer server(Registry(), {.port = 0});
  fetch(server.port(), {"GET", "/metrics"});
  EXPECT_EQ(std::signal(SIGPIPE, handler), SIG_DFL);

  int added = 0;
  for (const auto& thread : threads()) {
    if (before.contains(thread)) continue;
    ++added;
    const std::string status = readFile(thread / "status");
    const auto mask = std::stoull(status.substr(status.find("SigBlk:") + 7), nullptr, 16);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGCHLD, SIGUSR1}) {
      EXPECT_TRUE(mask >> (signal - 1) & 1) << readFile(thread / "comm") << signal;
    }
  }
  EXPECT_EQ(added, 3);
}

TEST(Tls, CurlVerifiesTheServerAndPlainOrOldProtocolsGetNothing) {
  const TempDir folder;
  const ServerTls files = makeCertificate(folder);
  const Service service({.token = "s3cret", .tls = files});
  const auto curl =
      run({"curl", "-sSf", "--cacert", files.certificateFile, "--oauth2-bearer", "s3cret", "-X",
           "PATCH", "-d", R"({"corePoolSize": 3})", service.url() + "/pools/orders/config"});
  EXPECT_EQ(curl.status, 0) << curl;
  EXPECT_EQ(service.orders.config().corePoolSize, 3);

  EXPECT_EQ(fetch(service.port(), {"GET", "/healthz"}).status, 0);
  const auto old = run({"openssl", "s_client", "-tls1_1", "-cipher", "DEFAULT@SECLEVEL=0",
                        "-connect", "127.0.0.1:" + std::to_string(service.port())});
  EXPECT_THAT(old.errors, HasSubstr("alert protocol version"));
}

TEST(Tls, ARenewedCertificateIsServedOnceItsKeyIsThereToo) {
  const TempDir folder;
  const ServerTls first = makeCertificate(folder, "first");
  const ServerTls second = makeCertificate(folder, "second");
  // The certificate is written in place; the key's link is swapped, as the kubelet does it.
  const ServerTls live{folder.write("live.crt", readFile(first.certificateFile)),
                       folder / "live.key"};
  std::filesystem::create_symlink(first.keyFile, live.keyFile);
  const Service service({.tls = live});
  const auto serves = [&](const ServerTls& files) {
    return run({"curl", "-sSf", "--cacert", files.certificateFile, service.url() + "/healthz"})
               .status == 0;
  };

  ::testing::internal::CaptureStderr();
  folder.write("live.crt", readFile(second.certificateFile));
  EXPECT_TRUE(serves(first));
  EXPECT_FALSE(serves(second));
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              ::testing::MatchesRegex("[^\n]*keeps its old certificate[^\n]*live.key[^\n]*\n"));

  std::filesystem::create_symlink(second.keyFile, folder / "next.key");
  std::filesystem::rename(folder / "next.key", live.keyFile);
  EXPECT_TRUE(serves(second));
  EXPECT_FALSE(serves(first));
}

TEST(Tls, TheClientTrustsAnIntermediateAuthorityButNotItsSibling) {
  const TempDir folder;
  const ServerTls root = makeCertificate(folder, "root");
  const ServerTls intermediate = makeCertificate(folder, "intermediate", root);
  const Service service({.tls = makeCertificate(folder, "server", intermediate)});
  const auto askTrusting = [&](const ServerTls& authority) {
    return admin::HttpClient(service.url(), {.caFile = authority.certificateFile}, patience)
        .send({.target = "/healthz"});
  };
  EXPECT_EQ(askTrusting(intermediate).status, 200);
  EXPECT_THROW(askTrusting(makeCertificate(folder, "sibling", root)), admin::Unreachable);
}

TEST(Tls, AFileThatCannotBeUsedIsNamedAtStart) {
  const TempDir folder;
  const ServerTls good = makeCertificate(folder);
  const ServerTls other = makeCertificate(folder, "other");
  const std::string locked = folder / "locked.key";
  run({"openssl", "pkey", "-in", good.keyFile, "-aes128", "-passout", "pass:secret", "-out",
       locked});
  const auto fails = [](const ServerTls& files, const std::string& text) {
    EXPECT_THAT([&] { Service({.tls = files}); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(text)));
  };
  fails({folder / "absent.crt", good.keyFile}, "absent.crt as a PEM certificate: No such file");
  fails({good.keyFile, good.certificateFile}, "server.key as a PEM certificate");
  fails({good.certificateFile, other.keyFile}, "other.key as the certificate's key");
  fails({good.certificateFile, locked}, "no passphrase");
}

}  // namespace
}  // namespace livepool::test
