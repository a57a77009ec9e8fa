// A real Prometheus scrapes the real demo, and answers the dashboard's own queries.

#include <gmock/gmock.h>

#include <ctime>
#include <nlohmann/json.hpp>

#include "end_to_end/demo.h"

namespace livepool::test {
namespace {

using nlohmann::json;

std::string replaced(std::string text, const std::map<std::string, std::string>& replacements) {
  for (const auto& [from, to] : replacements) {
    for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
      text.replace(at, from.size(), to);
    }
  }
  return text;
}

/// Runs on the shipped config and rules, with other targets and a faster pace.
class Prometheus {
 public:
  explicit Prometheus(const std::vector<std::string>& targets)
      : address_("127.0.0.1:" + std::to_string(freePort())),
        process_({"prometheus", "--config.file=" + writeConfig(targets),
                  "--storage.tsdb.path=" + folder_ / "data", "--web.listen-address=" + address_}) {
    process_.awaitOutput("ready to receive web requests");
  }

  json api(const std::string& path, const std::vector<std::string>& parameters = {}) const {
    std::vector<std::string> command{"curl", "-sS", "-G", address_ + "/api/v1/" + path};
    for (const auto& parameter : parameters) {
      command.insert(command.end(), {"--data-urlencode", parameter});
    }
    const json answer = json::parse(run(command).output);
    if (answer.at("status") != "success") throw std::runtime_error(answer.dump());
    return answer.at("data");
  }

  json instant(const std::string& query) const {
    return api("query", {"query=" + query})["result"];
  }
  bool holds(const std::string& query) const { return !instant(query).empty(); }

  /// Whether the query gave anything at some time in the last minute.
  bool hasHeld(const std::string& query) const {
    const std::time_t now = std::time(nullptr);
    return !api("query_range", {"query=" + query, "start=" + std::to_string(now - 60),
                                "end=" + std::to_string(now + 1), "step=1"})["result"]
                .empty();
  }

 private:
  std::string writeConfig(const std::vector<std::string>& targets) const {
    const std::string shipped = LIVEPOOL_SOURCE_DIR "/dashboards/prometheus/";
    return folder_.write("prometheus.yml",
                         replaced(readFile(shipped + "prometheus.yml"),
                                  {{R"(["127.0.0.1:9464"])", json(targets).dump()},
                                   {": 5s", ": 500ms"},
                                   {"alerts.yml", shipped + "alerts.yml"}}));
  }

  TempDir folder_;
  std::string address_;
  Process process_;
};

json dashboard() {
  return json::parse(readFile(LIVEPOOL_SOURCE_DIR "/dashboards/grafana/livepool.json"));
}

/// What Grafana sends, with "All" chosen in each variable but perhaps `instance`.
std::string interpolated(const std::string& query, const std::string& instance = ".*") {
  return replaced(query, {{"$job", "(livepool|other)"},
                          {"$instance", instance},
                          {"$name", ".*"},
                          {"$__rate_interval", "3s"},
                          {"$__interval", "1s"}});
}

/// The query behind a column of the table of pools.
std::string columnQuery(const std::string& column) {
  const json board = dashboard();
  for (const json& panel : board.at("panels")) {
    if (panel.at("type") != "table") continue;
    const json& titles = panel.at("transformations").back().at("options").at("renameByName");
    for (const json& target : panel.at("targets")) {
      if (titles.at("Value #" + target.at("refId").get<std::string>()) == column) {
        return target.at("expr");
      }
    }
  }
  throw std::runtime_error("no column " + column);
}

void expectEveryPanelToHaveData(const Prometheus& prometheus, const json& board) {
  int queries = 0;
  for (const json& panel : board.at("panels")) {
    if (panel.at("type") == "row") continue;
    EXPECT_NE(panel.value("description", ""), "") << panel.at("title");
    EXPECT_TRUE(panel.at("fieldConfig").at("defaults").contains("unit")) << panel.at("title");
    for (const json& target : panel.at("targets")) {
      const std::string query = "(" + interpolated(target.at("expr")) + ") > -Inf";  // not NaN
      EXPECT_TRUE(target.at("instant") ? prometheus.holds(query) : prometheus.hasHeld(query))
          << query;
      ++queries;
    }
  }
  EXPECT_GT(queries, 30);
}

void expectEveryVariableToHaveValues(const Prometheus& prometheus, const json& board) {
  const std::string call = "label_values(";
  for (const json& variable : board.at("templating").at("list")) {
    if (variable.at("type") != "query") continue;
    const std::string query = interpolated(variable.at("query"));
    const std::string label = variable.at("name");
    ASSERT_TRUE(query.starts_with(call) && query.ends_with(", " + label + ")")) << query;
    const std::string series = query.substr(call.size(), query.rfind(',') - call.size());
    EXPECT_FALSE(prometheus.api("label/" + label + "/values", {"match[]=" + series}).empty());
  }
}

/// `promtool check rules` accepts a misspelt series, and so would a test case with the same slip.
void expectEverySeriesInAnAlertToExist(const Prometheus& prometheus) {
  const auto names =
      shell("grep -oE 'executor_[a-z_]+' " LIVEPOOL_SOURCE_DIR "/dashboards/prometheus/alerts.yml");
  ASSERT_EQ(names.status, 0) << names;
  std::istringstream lines(names.output);
  for (std::string series; lines >> series;) EXPECT_TRUE(prometheus.holds(series)) << series;
}

TEST(Prometheus, SeesRejectionsThatAPatchEndsAndHasDataForEveryDashboardQuery) {
  const TempDir folder;
  Demo demo({"--config", folder.write("pools.yaml", "pools:\n  orders:\n    keepAlive: 30s\n")});
  const Prometheus prometheus({demo.address});

  const std::string lost = interpolated(columnQuery("Lost work"));
  ASSERT_TRUE(eventually([&] { return prometheus.holds(lost + " > 0"); }));
  EXPECT_EQ(prometheus.instant(lost + " > 0").at(0).at("metric").at("name"), "orders");
  EXPECT_TRUE(eventually([&] {
    return prometheus.holds(R"(ALERTS{alertname="LivepoolLosingWork", name="orders"})");
  }));
  const auto check = shell("curl -fsS " + demo.address + "/metrics | promtool check metrics");
  EXPECT_EQ(check.status, 0) << check;

  const json board = dashboard();
  const std::string change = interpolated(board.at("annotations").at("list").at(0).at("expr"));
  ASSERT_TRUE(eventually([&] { return prometheus.holds("executor_config_revision offset 2s"); }));
  EXPECT_FALSE(prometheus.hasHeld(change));
  ASSERT_EQ(shell(demo.cure()).status, 0);
  ASSERT_TRUE(eventually([&] { return prometheus.holds("sum(" + lost + ") == 0"); }));
  EXPECT_TRUE(prometheus.hasHeld(change));
  EXPECT_TRUE(prometheus.holds(R"(sum(executor_dropped_tasks_total{name="orders"}) == 0)"));
  EXPECT_TRUE(prometheus.holds(R"(executor_pool_max_threads{name="orders"} == 32)"));

  expectEveryPanelToHaveData(prometheus, board);
  expectEveryVariableToHaveValues(prometheus, board);
  expectEverySeriesInAnAlertToExist(prometheus);
}

TEST(Prometheus, TheDashboardNamesTheInstanceWhoseConfigDiffers) {
  Demo first, second, odd;
  const Prometheus prometheus({first.address, second.address, odd.address});
  const std::string differs = columnQuery("Config");
  ASSERT_TRUE(
      eventually([&] { return prometheus.instant(interpolated(differs) + " == 0").size() == 9; }));

  ASSERT_EQ(shell(odd.cure()).status, 0);
  ASSERT_TRUE(eventually([&] { return prometheus.holds(interpolated(differs) + " == 1"); }));
  for (const std::string& chosen : {std::string(".*"), odd.address}) {
    const json rows = prometheus.instant(interpolated(differs, chosen) + " == 1");
    ASSERT_EQ(rows.size(), 1) << rows;
    EXPECT_EQ(rows[0]["metric"],
              (json{{"job", "livepool"}, {"instance", odd.address}, {"name", "orders"}}));
  }
}

}  // namespace
}  // namespace livepool::test
