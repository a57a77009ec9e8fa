#include <fcntl.h>
#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>
#include <sys/resource.h>

#include <csignal>
#include <list>

#include "admin/support/service.h"

namespace livepool::test {
namespace {

constexpr auto quickly = 3s;
constexpr std::size_t mebibyte = std::size_t{1024} * 1024;
const std::string patchHead = "PATCH /pools/orders/config HTTP/1.1\r\nHost: localhost\r\n";

/// Lowers a limit of this process for a while.
class ResourceLimit {
 public:
  ResourceLimit(int resource, rlim_t value) : resource_(resource) {
    ::getrlimit(resource, &before_);
    const rlimit lowered{std::min(value, before_.rlim_max), before_.rlim_max};
    ::setrlimit(resource, &lowered);
  }
  ~ResourceLimit() { ::setrlimit(resource_, &before_); }

 private:
  int resource_;
  rlimit before_{};
};

/// Makes a scrape larger than the kernel's socket buffers, while `bytes` says so.
struct Ballast : prometheus::Collectable {
  std::atomic<std::size_t> bytes = 1;

  std::vector<prometheus::MetricFamily> Collect() const override {
    return {{std::string(bytes / 2 + 1, 'x'), "Ballast.", prometheus::MetricType::Gauge, {}}};
  }
};

/// Each test runs with and without TLS, beside a busy pool. Afterwards the port must still answer,
/// the pool still work, and the server stop, all with the test's clients still connected.
struct BadClients : ::testing::TestWithParam<bool> {
  void TearDown() override {
    expectScrape();
    const auto completed = service.orders.stats().completedTaskCount;
    EXPECT_TRUE(eventually([&] { return service.orders.stats().completedTaskCount > completed; }));
    EXPECT_EQ(service.orders.config().corePoolSize, 2);
    EXPECT_LT(timeOf([&] { service.server.reset(); }), quickly);
  }

  void expectScrape() const {
    EXPECT_LT(timeOf([&] { EXPECT_EQ(service.get("/metrics").status, 200); }), quickly);
  }

  Wire& connect() { return clients.emplace_back(service.port(), service.tls); }

  /// Sends `start`, then `repeated` until the server hangs up or 64 MiB have gone.
  Reply answerTo(const std::string& start, const std::string& repeated = {}) {
    Reply reply;
    const auto took = timeOf([&] {
      Wire& wire = connect();
      std::string block;
      while (!repeated.empty() && block.size() < mebibyte) block += repeated;
      bool open = wire.send(start);
      for (int i = 0; open && i < 64 && !block.empty(); ++i) open = wire.send(block);
      reply = wire.reply();
    });
    EXPECT_LT(took, quickly);
    return reply;
  }

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // they reserve terabytes
  ResourceLimit memoryCap{RLIMIT_DATA, 512 * mebibyte};
#endif
  ResourceLimit descriptors{RLIMIT_NOFILE, 2048};
  TempDir folder;
  std::shared_ptr<Ballast> ballast = std::make_shared<Ballast>();
  Service service{{.tls = GetParam() ? std::optional(makeCertificate(folder)) : std::nullopt,
                   .collectables = {ballast}}};
  Load load{service.orders};
  std::list<Wire> clients;
};

INSTANTIATE_TEST_SUITE_P(, BadClients, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "Tls" : "Plain"; });

TEST_P(BadClients, ABodyPast64KiBGets413HoweverItIsSent) {
  EXPECT_EQ(service.patch("{}" + std::string(largestRequestBody - 2, ' ')).status, 200);
  EXPECT_TRUE(isProblem(service.patch("{}" + std::string(largestRequestBody - 1, ' ')), 413));
  const std::string huge = patchHead + "Content-Length: 99999999999\r\n\r\n";
  EXPECT_TRUE(isProblem(answerTo(huge), 413));
  EXPECT_TRUE(isProblem(answerTo(huge, " "), 413));
  const std::string chunked = patchHead + "Transfer-Encoding: chunked\r\n\r\n";
  EXPECT_TRUE(isProblem(answerTo(chunked, "400\r\n" + std::string(1024, ' ') + "\r\n"), 413));
  EXPECT_TRUE(isProblem(answerTo(chunked, "1\r\n \r\n"), 413));
  EXPECT_TRUE(isProblem(answerTo(chunked + "ffffffffff\r\n", " "), 413));
}

TEST_P(BadClients, ACompressedBodyIsRefusedUnopened) {
  const std::string bomb = shell("head -c 20000000 /dev/zero | gzip").output;
  for (const char* encoding : {"gzip", "deflate", "br", "zstd"}) {
    EXPECT_TRUE(isProblem(service.patch(bomb, "", {{"Content-Encoding", encoding}}), 415));
  }
}

TEST_P(BadClients, DeepNestingAndBadUtf8GetProblemDocuments) {
  const std::string deep = R"({"corePoolSize":)" + std::string(32000, '[');
  EXPECT_TRUE(isProblem(service.patch(deep), 400));
  EXPECT_TRUE(isProblem(service.patch(deep + std::string(32000, ']') + "}"), 422));
  EXPECT_TRUE(isProblem(service.patch("{\"growth\": \"\xc3\x28\"}"), 400));
  EXPECT_TRUE(isProblem(service.get("/pools/\xff%fe"), 404));
  EXPECT_TRUE(isProblem(service.get("/pools?%ff=\xfe"), 400));
  EXPECT_EQ(service.patch(R"({"keepAlive": "1s"})", "?reason=%ff").status, 200);
  EXPECT_EQ(service.get("/pools/orders/history").json()["changes"][0]["reason"], "\ufffd");
}

TEST_P(BadClients, EndlessHeadersAreCutOff) {
  const std::string line = "GET /metrics HTTP/1.1\r\n";
  EXPECT_TRUE(isProblem(answerTo(line, "X: y\r\n"), 431));
  // The limit on one line or that on all of them, whichever the first read shows.
  EXPECT_THAT(answerTo(line + "X: ", "y").status, ::testing::AnyOf(400, 431));
  EXPECT_TRUE(isProblem(answerTo(line, "\n"), 431));
  EXPECT_TRUE(isProblem(answerTo("GET /", "a"), 414));
}

TEST_P(BadClients, OddPathsAndMalformedRequestsAreRefusedAndNothingIsEchoed) {
  for (const char* target :
       {"//pools", "/pools/", "/pools//config", "/pools/orders%2Fconfig", "/pools/orders%00", "*",
        "/console/../pools", "/console/..%2Fopenapi.json", "/metrics/../pools", "/%", "/pools/%",
        "/pools/a%0d%0aInjected:%20yes"}) {
    const Reply reply = service.get(target);
    EXPECT_TRUE(isProblem(reply, 404)) << target;
    EXPECT_EQ(reply.header("injected"), "");
  }
  EXPECT_TRUE(isProblem(service.get("/pools/" + std::string(8000, 'a')), 404));
  EXPECT_TRUE(isProblem(service.get(std::string(20000, '/')), 414));
  for (const auto& bytes : {std::string("hello\r\n"), std::string("GET / HTTP/2.0\r\n\r\n"),
                            patchHead + "Content-Length: x\r\n\r\n",
                            patchHead + "Content-Length: 2\r\nContent-Length: 3\r\n\r\n{} ",
                            patchHead + "Transfer-Encoding: chunked\r\n\r\nzz\r\n"}) {
    EXPECT_TRUE(isProblem(answerTo(bytes), 400)) << bytes;
  }
}

TEST_P(BadClients, TheBodyOfARefusedRequestIsNeverASecondRequest) {
  const std::string inner = bytesOf({"PATCH", "/pools/orders/config", {}, R"({"coreSize": 3})"});
  for (const std::string& bytes : {bytesOf({"POST", "/x", {{"Origin", "http://evil.test"}}, inner}),
                                   bytesOf({"GET", "/healthz"}) + inner}) {
    Wire& wire = connect();
    wire.send(bytes);
    EXPECT_EQ(wire.receiveAll().rfind("HTTP/1.1 "), 0);
  }
}

TEST_P(BadClients, ClientsThatDripOrIdleAreDroppedAndDelayNobody) {
  for (int i = 0; i < 20; ++i) connect().send(patchHead + "Content-Length: 9999\r\n\r\n");
  const auto dripping = clients.size();
  for (int i = 0; i < 20; ++i) connect();
  for (int i = 0; i < 20; ++i) clients.emplace_back(service.port());  // no handshake
  EXPECT_LT(timeOf([&] {
              for (int round = 0; round < 15; ++round, std::this_thread::sleep_for(100ms)) {
                std::for_each_n(clients.begin(), dripping, [](Wire& wire) { wire.send(" "); });
                expectScrape();
              }
              std::size_t index = 0;
              for (Wire& wire : clients)
                EXPECT_EQ(wire.reply().status, index++ < dripping ? 408 : 0);
            }),
            quickly);
}

TEST_P(BadClients, FarMoreIdleClientsThanTheLimitCostFewDescriptors) {
  const auto open = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto before = open();
  for (int i = 0; i < 600; ++i) clients.emplace_back(service.port());
  expectScrape();
  EXPECT_LE(open() - before - 600, 130);
}

TEST_P(BadClients, ClientsThatNeverReadHoldBoundedMemory) {
  ballast->bytes = 12 * mebibyte;
  // From here on, even a scrape for which the collectable is late is large.
  ASSERT_TRUE(eventually([&] { return service.get("/metrics").body.size() > 12 * mebibyte; }));
  for (int i = 0; i < 8; ++i) {
    connect().send(bytesOf({"GET", "/metrics"}));
    ASSERT_NE(clients.back().receiveSome(), "");
  }
  ballast->bytes = 1;
  expectScrape();
  EXPECT_LT(clients.front().receiveAll().size(), 11 * mebibyte) << "the oldest was not dropped";
  EXPECT_GT(clients.back().receiveAll().size(), 11 * mebibyte) << "the newest was dropped";
}

TEST_P(BadClients, AClientThatHangsUpBeforeItsAnswerRaisesNoSigpipe) {
  const auto handler = std::signal(SIGPIPE, SIG_DFL);
  ballast->bytes = mebibyte;
  for (int i = 0; i < 10; ++i) Wire(service.port(), service.tls).send(bytesOf({"GET", "/metrics"}));
  expectScrape();
  std::signal(SIGPIPE, handler);
}

TEST(Descriptors, WithNoneLeftThePortStillAnswersAndThenRecovers) {
  const Service service;
  const TempDir folder;
  // Another process, so that the client needs none of ours. Making a folder takes no descriptor.
  const auto client = [&] {
    return Process({"bash", "-ec", R"(until [ -d go ]; do sleep 0.01; done; rmdir go
      curl -sSf -m 3 $0/metrics $0/pools; curl -sSf -m 3 -X PATCH -d "{\"keepAlive\": \"$$s\"}" \
      $0/pools/orders/config)",
                    service.url()},
                   {.directory = folder.path()});
  };
  const auto serve = [&](Process& waiting) {
    std::filesystem::create_directory(folder / "go");
    return waiting.wait();
  };
  // UBSan needs a pipe the first time that it meets each type.
  Process first = client();
  ASSERT_EQ(serve(first), 0) << first.errors();

  Process second = client();
  int status = -1;
  {
    const ResourceLimit limit(RLIMIT_NOFILE, 64);
    std::vector<admin::FileDescriptor> hoard;
    do {
      hoard.emplace_back(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    } while (hoard.back());
    status = serve(second);
  }
  EXPECT_EQ(status, 0) << second.errors();
  EXPECT_EQ(service.orders.config().keepAlive, std::chrono::seconds(second.pid()));
  EXPECT_EQ(service.get("/pools").status, 200);
}

}  // namespace
}  // namespace livepool::test
