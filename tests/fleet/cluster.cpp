#include "fleet/cluster.h"

#include "text/spelling.h"

namespace livepool::test {

std::string withCapacity(int tasks) {
  return "pools:\n  orders:\n    queueCapacity: " + std::to_string(tasks) + "\n";
}

EtcdCluster::EtcdCluster(std::size_t size, std::optional<ServerTls> tls)
    : tls_(std::move(tls)), members_(size) {
  const auto address = [] { return "://127.0.0.1:" + std::to_string(freePort()); };
  for (std::size_t i = 0; i < size; ++i) {
    endpoints_.push_back((tls_ ? "https" : "http") + address());
    peers_.push_back("http" + address());
  }
  for (std::size_t i = 0; i < size; ++i) restart(i);
  for (const auto& member : members_) member->awaitOutput("serving (insecure )?client requests");
}

std::string EtcdCluster::endpointList() const {
  return admin::joined({endpoints_.begin(), endpoints_.end()}, ",");
}

void EtcdCluster::restart(std::size_t member, bool wiped) {
  const auto nameOf = [](std::size_t i) { return "m" + std::to_string(i); };
  std::string cluster;
  for (std::size_t i = 0; i < peers_.size(); ++i) {
    cluster += (i == 0 ? "" : ",") + nameOf(i) + "=" + peers_[i];
  }
  const std::string data = folder_ / nameOf(member);
  if (wiped) std::filesystem::remove_all(data);
  std::vector<std::string> command{"etcd",
                                   "--name=" + nameOf(member),
                                   "--data-dir=" + data,
                                   "--listen-client-urls=" + endpoints_[member],
                                   "--advertise-client-urls=" + endpoints_[member],
                                   "--listen-peer-urls=" + peers_[member],
                                   "--initial-advertise-peer-urls=" + peers_[member],
                                   "--initial-cluster=" + cluster,
                                   "--heartbeat-interval=50",
                                   "--election-timeout=500",
                                   "--bcrypt-cost=4",
                                   "--auth-token-ttl=1"};
  if (tls_) {
    command.insert(command.end(),
                   {"--cert-file=" + tls_->certificateFile, "--key-file=" + tls_->keyFile,
                    "--trusted-ca-file=" + tls_->certificateFile, "--client-cert-auth"});
  }
  members_[member] = std::make_unique<Process>(command);
}

std::string EtcdCluster::control(std::vector<std::string> arguments,
                                 const std::string& input) const {
  arguments.insert(arguments.begin(),
                   {"etcdctl", "--command-timeout=2s", "--endpoints=" + endpoints_.back()});
  if (needsLogin_) arguments.emplace_back("--user=root:secret");
  if (tls_) {
    arguments.insert(arguments.end(),
                     {"--cacert=" + tls_->certificateFile, "--cert=" + tls_->certificateFile,
                      "--key=" + tls_->keyFile});
  }
  Finished result;
  if (!eventually([&] { return (result = run(arguments, {.input = input})).status == 0; })) {
    throw std::runtime_error("etcdctl: " + result.errors);
  }
  return result.output;
}

void EtcdCluster::requireLogin() {
  control({"user", "add", "root:secret"});
  control({"auth", "enable"});
  needsLogin_ = true;
}

void EtcdCluster::compact() const {
  const Json answer = admin::parseJson(control({"get", fleetKey, "--write-out=json"}));
  control({"compact", "--physical", admin::dumpJson(answer["header"]["revision"])});
}

TenInstances::TenInstances(const EtcdCluster& etcd, const std::vector<std::string>& login) {
  std::vector<std::string> command{LIVEPOOL_FLEET_INSTANCE, etcd.endpointList(), fleetKey};
  command.insert(command.end(), login.begin(), login.end());
  for (int i = 0; i < 10; ++i) processes_.emplace_back(command);
  for (auto& process : processes_)
    ports_.push_back(std::stoi(process.awaitOutput("port ([0-9]+)\n")));
}

void TenInstances::signal(int number) {
  for (auto& process : processes_) process.signal(number);
}

::testing::AssertionResult TenInstances::convergeOn(int capacity) const {
  const auto result =
      allScrapesMatch("executor_queue_capacity_tasks[^ ]*[}] " + std::to_string(capacity) + "\n");
  return result ? allReport(1) : result;
}

::testing::AssertionResult TenInstances::allReport(int sourceOk) const {
  return allScrapesMatch("executor_config_source_ok[^ ]*[}] " + std::to_string(sourceOk) + "\n");
}

::testing::AssertionResult TenInstances::allScrapesMatch(const std::string& pattern) const {
  const ::testing::Matcher<std::string> matcher = ::testing::ContainsRegex(pattern);
  auto process = processes_.begin();
  for (const int port : ports_) {
    if (!eventually([&] { return matcher.Matches(fetch(port, {"GET", "/metrics"}).body); })) {
      return ::testing::AssertionFailure() << "never " << pattern << process->errors();
    }
    ++process;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace livepool::test
