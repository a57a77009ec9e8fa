#include <livepool/etcd_source.h>

#include <csignal>

#include "cli/command.h"
#include "fleet/cluster.h"
#include "sources/etcd_client.h"

namespace livepool::test {
namespace {

struct Etcd : ::testing::Test, Service {
  void follow(const EtcdCluster& etcd, EtcdSourceOptions options = {.startTimeout = patience}) {
    options.endpoints = etcd.endpoints();
    options.key = fleetKey;
    options.log = sourceLog.sink();
    source.emplace(pools, options);
  }

  ::testing::AssertionResult settlesAt(int capacity, int ok, const char* logged = nullptr) const {
    return eventually([&] {
             return orders.config().queueCapacity == capacity &&
                    hasSample(pools, "executor_config_source_ok{", ok) &&
                    (logged == nullptr || sourceLog.count(logged) == 1);
           })
           << sourceLog.all();
  }

  static Finished onKey(const std::string& endpoints, std::vector<std::string> arguments,
                        const ProcessOptions& options = {}) {
    arguments.insert(arguments.begin(), {"--etcd", endpoints, "--etcd-key", fleetKey});
    return command(arguments, options);
  }

  LogLines sourceLog;
  std::optional<EtcdSource> source;
};

TEST_F(Etcd, TheValueIsInForceOnceTheConstructorReturnsAndAPatchSurvivesLaterOnes) {
  const EtcdCluster etcd;
  etcd.put(withCapacity(1));
  follow(etcd);
  EXPECT_EQ(orders.config().queueCapacity, 1);
  EXPECT_EQ(get("/pools/orders/history").json()["changes"][0]["source"], "etcd");
  patch(R"({"maximumPoolSize": 64})");
  etcd.put(withCapacity(2) + std::string(900'000, '#'));
  EXPECT_TRUE(settlesAt(2, 1));
  EXPECT_EQ(orders.config().maximumPoolSize, 64);
  EXPECT_LT(timeOf([&] { source.reset(); }), 3s);
  EXPECT_EQ(sourceLog.all(), "");
}

TEST_F(Etcd, ABadEmptyOrDeletedValueChangesNothingAndIsReported) {
  const EtcdCluster etcd;
  etcd.put(withCapacity(1));
  follow(etcd);
  etcd.put(withCapacity(2) + "    keepAlive: 5\n");
  EXPECT_TRUE(settlesAt(1, 0, "/livepool/checkout:4: orders: keepAlive"));
  etcd.control({"put", fleetKey, ""});
  EXPECT_TRUE(settlesAt(1, 0, "is empty"));
  etcd.control({"del", fleetKey});
  EXPECT_TRUE(settlesAt(1, 0, "is not in etcd"));
  etcd.put(withCapacity(3));
  EXPECT_TRUE(settlesAt(3, 1));
}

TEST_F(Etcd, WhileItIsDownTheProgramStartsAndLaterCatchesUp) {
  EtcdCluster etcd;
  etcd.put(withCapacity(1));
  etcd.kill(0);
  EXPECT_LT(timeOf([&] { follow(etcd); }), 3s);
  EXPECT_TRUE(settlesAt(10, 0, "etcd at http://127.0.0.1"));
  etcd.restart(0);
  EXPECT_TRUE(settlesAt(1, 1, "can be read again"));
}

TEST_F(Etcd, AFrozenMemberHoldsUpNeitherStartNorStop) {
  EtcdCluster etcd;
  etcd.signal(0, SIGSTOP);
  EXPECT_LT(timeOf([&] { follow(etcd, {.startTimeout = 100ms}); }), 2s);
  EXPECT_TRUE(settlesAt(10, 0, "has not answered"));
  EXPECT_LT(timeOf([&] { source.reset(); }), 2s);
}

TEST_F(Etcd, AMemberThatFreezesUnderAWatchIsLeftForAnother) {
  EtcdCluster etcd(3);
  etcd.put(withCapacity(1));
  follow(etcd);
  etcd.signal(0, SIGSTOP);
  etcd.put(withCapacity(2));
  EXPECT_TRUE(settlesAt(2, 1));
}

TEST_F(Etcd, AWatchFromACompactedRevisionEndsSoThatTheKeyIsReadAgain) {
  const EtcdCluster etcd;
  admin::EtcdClient client({.endpoints = etcd.endpoints(), .key = fleetKey});
  const auto old = client.read();
  for (int i = 1; i <= 3; ++i) etcd.put(withCapacity(i));
  etcd.compact();
  const admin::EtcdWatcher watcher{[] {}, [](const auto&) { ADD_FAILURE(); }};
  EXPECT_LT(timeOf([&] { client.watch(old, watcher); }), 5s);
}

TEST_F(Etcd, AReadWithAnExpiredTokenLogsInAgain) {
  EtcdCluster etcd;
  etcd.put("value");
  etcd.requireLogin();
  admin::EtcdClient client(
      {.endpoints = etcd.endpoints(), .key = fleetKey, .user = "root", .password = "secret"});
  const auto old = client.read();
  std::this_thread::sleep_for(3s);  // a token's life, and etcd's sweep for expired ones
  ASSERT_THROW(client.replace(old, "other"), admin::EtcdError);
  EXPECT_EQ(client.read().text, "value");
}

TEST_F(Etcd, TlsAndALoginWorkAndAWrongAuthorityOrPasswordIsReported) {
  const TempDir folder;
  const ServerTls files = makeCertificate(folder);
  EtcdCluster etcd(1, files);
  etcd.put(withCapacity(1));
  etcd.requireLogin();
  EtcdSourceOptions options{.user = "root",
                            .password = "guess",
                            .tls = {"", files.certificateFile, files.keyFile},
                            .startTimeout = patience};
  follow(etcd, options);
  EXPECT_TRUE(settlesAt(10, 0, "verification failed"));
  options.tls.caFile = files.certificateFile;
  follow(etcd, options);
  EXPECT_TRUE(settlesAt(10, 0, "invalid user ID or password"));
  EXPECT_EQ(sourceLog.count("guess"), 0);
  options.password = "secret";
  follow(etcd, options);
  EXPECT_TRUE(settlesAt(1, 1));

  EXPECT_TRUE(exits(
      onKey(etcd.endpointList(),
            {"--etcd-user", "root", "--cacert", files.certificateFile, "--cert",
             files.certificateFile, "--key", files.keyFile, "set", "orders", "queueCapacity=2"},
            {.environment = {{"LIVEPOOL_ETCD_PASSWORD", "secret"}}}),
      0));
  EXPECT_TRUE(settlesAt(2, 1));
}

TEST_F(Etcd, CredentialsWorkBeforeAndAfterAuthenticationIsEnabled) {
  EtcdCluster etcd;
  etcd.put(withCapacity(1));
  follow(etcd, {.user = "root", .password = "secret", .startTimeout = patience});
  EXPECT_TRUE(settlesAt(1, 1));
  etcd.requireLogin();
  // Only a new request needs the token.
  etcd.kill(0);
  etcd.restart(0);
  etcd.put(withCapacity(2));
  EXPECT_TRUE(settlesAt(2, 1));
}

TEST_F(Etcd, AMemberWhoseConfigFileLeavesTheGatewayOffIsToldHowToTurnItOn) {
  const TempDir folder;
  const std::string url = deadUrl();
  const std::string config = "data-dir: " + folder / "data" + "\nlisten-client-urls: " + url +
                             "\nadvertise-client-urls: " + url +
                             "\nlisten-peer-urls: " + deadUrl() +
                             "\nheartbeat-interval: 50\nelection-timeout: 500\n";
  const auto getWith = [&](const std::string& more) {
    Process etcd({"etcd", "--config-file", folder.write("etcd.yml", config + more)});
    etcd.awaitOutput("serving (insecure )?client requests");
    return onKey(url, {"get", "orders"});
  };
  const std::string cure = "enable-grpc-gateway: true";
  EXPECT_TRUE(exits(getWith(""), 1, cure));
  EXPECT_TRUE(exits(getWith(cure), 1, "is not in etcd"));
}

TEST_F(Etcd, RenewedTlsFilesAreTakenUpAndHalfARenewalChangesNothing) {
  const TempDir folder;
  const ServerTls trusted = makeCertificate(folder);
  const ServerTls outdated = makeCertificate(folder, "outdated");
  const EtcdCluster etcd(1, trusted);
  etcd.put("value");
  const auto install = [&](const char* name, const std::string& file) {
    return folder.write(name, readFile(file));
  };
  admin::EtcdClient client({.endpoints = etcd.endpoints(),
                            .key = fleetKey,
                            .tls = {install("ca.crt", outdated.certificateFile),
                                    install("tls.crt", outdated.certificateFile),
                                    install("tls.key", outdated.keyFile)}});
  EXPECT_THROW(client.read(), admin::EtcdError);
  install("ca.crt", trusted.certificateFile);
  EXPECT_THROW(client.read(), admin::EtcdError);
  install("tls.crt", trusted.certificateFile);
  EXPECT_THAT([&] { client.read(); }, ::testing::ThrowsMessage<admin::EtcdError>(
                                          HasSubstr("old TLS files are still in use")));
  install("tls.key", trusted.keyFile);
  EXPECT_EQ(client.read().text, "value");

  install("tls.crt", outdated.certificateFile);
  EXPECT_EQ(client.read().text, "value");
}

TEST_F(Etcd, OptionsThatCannotWorkAreErrorsAtStart) {
  const std::vector<std::string> plain{deadUrl()};
  for (const auto& options : {EtcdSourceOptions{.key = "k"},
                              {.endpoints = plain},
                              {.endpoints = {"a:b:c"}, .key = "k"},
                              {.endpoints = plain, .key = "k", .password = "p"},
                              {.endpoints = plain, .key = "k", .tls = {.caFile = "ca.pem"}}}) {
    EXPECT_THROW(EtcdSource(pools, options), std::invalid_argument);
  }
}

TEST_F(Etcd, TheCommandValidatesFirstAndEditsTheValueInPlace) {
  const EtcdCluster etcd;
  const std::string endpoints = deadUrl() + "," + etcd.endpointList();
  const auto stored = [&] { return etcd.control({"get", fleetKey, "--print-value-only"}); };
  EXPECT_TRUE(exits(onKey(endpoints, {"get", "orders"}), 1, "is not in etcd"));
  EXPECT_TRUE(exits(onKey(endpoints, {"set", "orders", "queue-capacity=1"}), 0));
  EXPECT_EQ(stored(), withCapacity(1) + "\n");

  const std::string document = "# keep me\npools:\n  orders:\n    maxSize: 4  # and me\n";
  etcd.put(document);
  EXPECT_TRUE(exits(onKey(endpoints, {"set", "orders", "coreSize=5"}), 1, "corePoolSize"));
  EXPECT_TRUE(exits(onKey(endpoints, {"set", "orders", "rejectHandler=abrt"}), 1, "'abort'"));
  EXPECT_TRUE(exits(onKey(endpoints, {"set", "orders", "maxSize=8", "--for", "1m"}), 2));
  EXPECT_TRUE(exits(onKey(endpoints, {"set", "orders", "maxSize=8", "--dry-run"}), 0, "dry run"));
  EXPECT_EQ(stored(), document + "\n");

  EXPECT_TRUE(exits(onKey(endpoints, {"set", "orders", "maximumPoolSize=8"}), 0));
  EXPECT_EQ(stored(), "# keep me\npools:\n  orders:\n    maxSize: 8  # and me\n\n");
  EXPECT_TRUE(exits(onKey(endpoints, {"get", "orders"}), 0, "maximumPoolSize  8"));
}

TEST_F(Etcd, CommandsThatRaceLoseNoChange) {
  const EtcdCluster etcd;
  std::list<Process> writers;
  for (int i = 0; i < 10; ++i) {
    writers.emplace_back(std::vector<std::string>{LIVEPOOL_COMMAND, "--etcd", etcd.endpointList(),
                                                  "--etcd-key", fleetKey, "set",
                                                  "pool" + std::to_string(i), "coreSize=1"});
  }
  for (auto& writer : writers) EXPECT_EQ(writer.wait(), 0) << writer.errors();
  follow(etcd);
  EXPECT_TRUE(hasSample(pools, "executor_config_unmatched_sections{", 10));
}

}  // namespace
}  // namespace livepool::test
