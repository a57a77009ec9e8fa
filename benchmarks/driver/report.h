#pragma once

#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "driver/rows.h"

namespace bench {

/// Every run's figure, by row title and then by contestant.
using Results = std::map<std::string, std::map<std::string, std::vector<double>>>;

/// Markdown tables of medians, each with half the range of its middle runs as a percentage.
void writeTables(std::ostream& out, const Plan& plan, const Results& results);

/// A Markdown table of each target that was measured, its ratio, and met or missed.
void writeTargets(std::ostream& out, const Plan& plan, const Results& results);

/// An SVG bar chart of the headline rows, in tasks a second.
void drawChart(std::ostream& out, const Plan& plan, const Results& results);

}  // namespace bench
