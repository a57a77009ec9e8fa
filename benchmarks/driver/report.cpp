#include "driver/report.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <optional>
#include <set>

#include "workloads/measure.h"

namespace bench {
namespace {

const std::vector<std::string> columnOrder{"livepool", "mutex",      "mutex+metrics",
                                           "Asio",     "moodycamel", "oneTBB",
                                           "folly",    "Taskflow",   "JDK"};

std::string text(double value, int decimals) { return std::format("{:.{}f}", value, decimals); }

std::string text(double value) { return text(value, value < 10 ? 2 : value < 100 ? 1 : 0); }

std::optional<double> median(const Results& results, const std::string& row,
                             const std::string& contestant) {
  const auto measured = results.find(row);
  if (measured == results.end() || !measured->second.contains(contestant)) return std::nullopt;
  return percentile(measured->second.at(contestant), 0.5);
}

std::string cell(const std::vector<double>& runs) {
  const double middle = percentile(runs, 0.5);
  if (runs.size() == 1 || middle == 0) return text(middle);
  return text(middle) + " ±" +
         text(50 * (percentile(runs, 0.8) - percentile(runs, 0.25)) / middle, 0) + "%";
}

void writeTable(std::ostream& out, const std::vector<Row>& rows, const Results& results) {
  if (rows.empty()) return;
  std::vector<std::string> columns = columnOrder;
  std::erase_if(columns, [&](const std::string& name) {
    return std::ranges::none_of(
        rows, [&](const Row& row) { return results.at(row.title).contains(name); });
  });
  out << "| Workload | Unit |";
  for (const std::string& name : columns) out << ' ' << name << " |";
  out << "\n|---|---|";
  for (std::size_t i = 0; i < columns.size(); ++i) out << "--:|";
  for (const Row& row : rows) {
    out << "\n| " << row.title << " | " << row.unit << " |";
    const auto& measured = results.at(row.title);
    for (const std::string& name : columns)
      out << ' ' << (measured.contains(name) ? cell(measured.at(name)) + " " : "") << '|';
  }
  out << "\n\n";
}

/// The best of `peers` on a row, and its figure.
std::optional<std::pair<double, std::string>> best(const Results& results, const std::string& row,
                                                   const std::vector<std::string>& peers) {
  std::set<std::pair<double, std::string>> figures;
  for (const std::string& peer : peers) {
    if (const auto figure = median(results, row, peer)) figures.emplace(*figure, peer);
  }
  if (figures.empty()) return std::nullopt;
  return *figures.begin();
}

void writeTarget(std::ostream& out, const Target& target, const Results& results) {
  double product = 1;
  std::string rival;
  for (const std::string& row : target.rows) {
    const std::optional<double> own = median(results, row, "livepool");
    if (!own) return;
    if (target.peers.empty()) {
      out << "| " << row << " | at most " << text(target.bound) << " | " << text(*own) << " | "
          << (*own <= target.bound ? "met" : "**missed**") << " |\n";
      return;
    }
    const auto peer = best(results, row, target.peers);
    if (!peer) {
      out << "| " << row << " | | no peer ran | not measured |\n";
      return;
    }
    product *= peer->first / *own;
    rival = peer->second;
  }
  const double ratio = std::pow(product, 1.0 / static_cast<double>(target.rows.size()));
  const bool single = target.rows.size() == 1;
  out << "| " << (single ? target.rows.front() : "Empty tasks, geometric mean") << " | "
      << text(target.ratio) << "x " << (target.peers.size() > 1 ? "the best peer" : rival) << " | "
      << text(ratio) << "x" << (single && target.peers.size() > 1 ? " " + rival : "") << " | "
      << (ratio >= target.ratio ? "met" : "**missed**") << " |\n";
}

}  // namespace

void writeTables(std::ostream& out, const Plan& plan, const Results& results) {
  for (const bool withPeers : {true, false}) {
    std::vector<Row> rows = plan.rows;
    std::erase_if(rows, [&](const Row& row) {
      return !results.contains(row.title) || row.peers.empty() == withPeers;
    });
    writeTable(out, rows, results);
  }
}

void writeTargets(std::ostream& out, const Plan& plan, const Results& results) {
  out << "| Workload | Target | Measured | |\n|---|---|---|---|\n";
  for (const Target& target : plan.targets) writeTarget(out, target, results);
}

void drawChart(std::ostream& out, const Plan& plan, const Results& results) {
  constexpr int panelWidth = 300;
  constexpr int panelHeight = 200;
  constexpr int labelWidth = 110;
  constexpr double longestBar = 150;
  double fastest = 0;
  for (const std::string& row : plan.headline) {
    if (const auto top = best(results, row, columnOrder))
      fastest = std::max(fastest, 1e3 / top->first);
  }
  out << R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 450" font-family="sans-serif" font-size="12" fill="#24292f">)"
      << "\n<rect width='900' height='450' rx='8' fill='#fff'/>\n"
      << "<text x='16' y='26' font-size='15' font-weight='bold'>Million empty tasks a second, "
         "producers x workers</text>\n";
  int panel = 0;
  for (const std::string& row : plan.headline) {
    const int left = panel % 3 * panelWidth + labelWidth;
    int top = panel++ / 3 * panelHeight + 58;
    out << "<text x='" << left << "' y='" << top << "' font-weight='bold'>"
        << row.substr(row.rfind(' ') + 1) << "</text>\n";
    for (const std::string& name : columnOrder) {
      const std::optional<double> nanos = median(results, row, name);
      if (!nanos) continue;
      top += 18;
      const double width = longestBar * 1e3 / *nanos / fastest;
      out << "<text x='" << left - 6 << "' y='" << top << "' text-anchor='end'>" << name
          << "</text>"
          << "<rect x='" << left << "' y='" << top - 11 << "' height='13' width='" << text(width, 1)
          << "' fill='" << (name == "livepool" ? "#0969da" : "#afb8c1") << "'/>"
          << "<text x='" << text(left + width + 4, 1) << "' y='" << top << "'>"
          << text(1e3 / *nanos, 1) << "</text>\n";
    }
  }
  out << "</svg>\n";
}

}  // namespace bench
