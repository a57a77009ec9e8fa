#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "text/json.h"

/// All text from a server reaches the terminal through here, so none of it can be an escape code.
namespace livepool::cli {

using admin::Json;

/// A value as a person reads it: a string has no quotes.
std::string text(const Json& value);
/// A number of seconds to three figures or so: `850us`, `12.3ms`, `4.20s`, `3m05s`.
std::string span(double seconds);
std::string decimal(double number, int places);
/// The `queueSize` of `stats`, with any held tasks apart: `12`, or `0 + 900 held`.
std::string queuedText(const Json& stats);

void printLine(const std::string& line);
void printJson(const Json& document);

class Table {
 public:
  using Row = std::vector<std::string>;

  /// Columns of numbers align to the right, all others to the left.
  explicit Table(Row heading) { add(std::move(heading)); }

  void add(Row row);
  bool empty() const { return rows_.size() == 1; }
  void print() const;

 private:
  bool isNumeric(std::size_t column) const;

  std::vector<Row> rows_;
};

}  // namespace livepool::cli
