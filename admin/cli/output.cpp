#include "output.h"

#include <livepool/log.h>

#include <algorithm>
#include <format>
#include <iostream>

namespace livepool::cli {
namespace {

/// In characters of UTF-8.
std::size_t widthOf(const std::string& cell) {
  return std::ranges::count_if(cell, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string text(const Json& value) {
  if (value.is_null()) return "-";
  return value.is_string() ? value.get<std::string>() : admin::dumpJson(value);
}

std::string decimal(double number, int places) { return std::format("{:.{}f}", number, places); }

std::string queuedText(const Json& stats) {
  const int held = stats.value("heldCount", 0);
  const std::string ready = std::to_string(stats.at("queueSize").get<int>() - held);
  return held > 0 ? ready + " + " + std::to_string(held) + " held" : ready;
}

std::string span(double seconds) {
  if (seconds <= 0) return "0s";
  if (seconds < 1e-3) return decimal(seconds * 1e6, seconds < 1e-5 ? 1 : 0) + "us";
  if (seconds < 1) return decimal(seconds * 1e3, 1) + "ms";
  if (seconds < 60) return decimal(seconds, 2) + "s";
  const bool hours = seconds >= 3600;
  const auto small = static_cast<long long>(std::min(seconds, 1e12)) / (hours ? 60 : 1);
  return std::format("{}{}{:02}{}", small / 60, hours ? 'h' : 'm', small % 60, hours ? 'm' : 's');
}

void printLine(const std::string& line) { std::cout << printable(line) << '\n'; }

void printJson(const Json& document) { std::cout << admin::dumpJson(document, 2) << '\n'; }

void Table::add(Row row) {
  for (auto& cell : row) cell = printable(cell);
  rows_.push_back(std::move(row));
}

bool Table::isNumeric(std::size_t column) const {
  // A last column is left alone: it may be free text, such as a reason, that starts with a digit.
  return column > 0 && column + 1 < rows_.front().size() &&
         std::all_of(rows_.begin() + 1, rows_.end(), [&](const Row& row) {
           const std::string& cell = row[column];
           return cell.find_first_of("0123456789-") == 0 && !cell.contains(':');
         });
}

void Table::print() const {
  std::vector<std::string> lines(rows_.size());
  for (std::size_t column = 0; column < rows_.front().size(); ++column) {
    std::size_t width = 0;
    for (const auto& row : rows_) width = std::max(width, widthOf(row[column]));
    const bool numeric = isNumeric(column);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const std::string& cell = rows_[i][column];
      const std::string padding(width - widthOf(cell), ' ');
      lines[i].append(numeric ? padding + cell : cell + padding).append("  ");
    }
  }
  for (auto& line : lines) std::cout << line.erase(line.find_last_not_of(' ') + 1) << '\n';
}

}  // namespace livepool::cli
