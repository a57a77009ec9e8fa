#include <CLI/CLI.hpp>
#include <csignal>
#include <fstream>
#include <iostream>
#include <random>
#include <regex>

#include "driver/contestant.h"
#include "driver/report.h"

namespace bench {
namespace {

struct Options {
  std::vector<std::pair<std::string, std::string>> contestants;
  std::string only;
  int runs = 7;
  int scale = 1;
  std::string chart;
  bool noTargets = false;
};

/// Each round runs every contestant once, in a new order, so that a change in the machine's mood
/// falls on all alike.
void measure(const Row& row, const Options& options, std::map<std::string, Contestant>& contestants,
             Results& results) {
  static std::mt19937 random(1);
  std::vector<std::string> names = row.peers;
  names.emplace_back("livepool");
  std::erase_if(names, [&](const std::string& name) { return !contestants.contains(name); });
  for (int round = 0; round < (row.once ? 1 : options.runs); ++round) {
    std::ranges::shuffle(names, random);
    for (const std::string& name : names) {
      const std::optional<double> figure =
          contestants.at(name).ask(row.request + " " + std::to_string(options.scale));
      if (!figure) throw std::runtime_error(name + " cannot run: " + row.request);
      results[row.title][name].push_back(*figure);
    }
  }
}

void run(const Options& options) {
  const Plan plan = makePlan();
  std::vector<Row> rows = plan.rows;
  std::erase_if(rows, [only = std::regex(options.only, std::regex::icase)](const Row& row) {
    return !std::regex_search(row.title, only);
  });
  if (rows.empty()) throw std::runtime_error("no workload's title matches " + options.only);

  std::map<std::string, Contestant> contestants;
  for (const auto& [name, command] : options.contestants) {
    contestants.try_emplace(name, command).first->second.ask("ready 1 1 0 1");
  }
  Results results;
  for (const Row& row : rows) {
    std::cerr << '[' << results.size() + 1 << '/' << rows.size() << "] " << row.title << '\n';
    measure(row, options, contestants, results);
  }
  writeTables(std::cout, plan, results);
  if (!options.noTargets) writeTargets(std::cout, plan, results);
  if (!options.chart.empty()) {
    std::ofstream chart(options.chart);
    drawChart(chart, plan, results);
    if (!chart) throw std::runtime_error("cannot write " + options.chart);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  bench::Options options;
  CLI::App app("Measures livepool beside other pools", "./dev bench [--one-cpu] [--busy]");
  app.add_option("--contestant", options.contestants, "A name and its command")->group("");
  app.add_option("--only", options.only, "Only the workloads whose title matches this pattern");
  app.add_option("--runs", options.runs, "Runs of each workload")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--scale", options.scale, "Multiplies each run's length or size")
      ->check(CLI::Range(1, 100));
  app.add_option("--chart", options.chart, "Draws the empty-task rows into this SVG file");
  app.add_flag("--no-targets", options.noTargets, "Only reports the figures");
  CLI11_PARSE(app, argc, argv);
  std::signal(SIGPIPE, SIG_IGN);
  try {
    bench::run(options);
  } catch (const std::exception& error) {
    std::cerr << "bench: " << error.what() << '\n';
    return 1;
  }
}
