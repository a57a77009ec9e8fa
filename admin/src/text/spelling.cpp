#include "text/spelling.h"

#include <livepool/log.h>

#include <algorithm>
#include <utility>

namespace livepool::admin {
namespace {

/// No name of ours is longer, so nothing beyond it helps a message or a suggestion.
constexpr std::size_t longestName = 64;

/// How many letters must be taken out or put in. A wrong letter counts twice, which keeps `min`
/// far from `max`.
std::size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> shared(b.size() + 1);
  for (const char letter : a) {
    std::size_t diagonal = 0;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t most =
          letter == b[j - 1] ? diagonal + 1 : std::max(shared[j], shared[j - 1]);
      diagonal = std::exchange(shared[j], most);
    }
  }
  return a.size() + b.size() - 2 * shared.back();
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';  // not tolower: the host program owns the locale
  }
  return lower;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const auto first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const auto end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string joined(const Names& names, std::string_view separator) {
  std::string text;
  for (const auto& name : names) {
    if (&name != names.data()) text += separator;
    text += name;
  }
  return text;
}

std::string folded(std::string_view name) {
  std::string plain = lowercase(name);
  std::erase_if(plain, [](char c) { return c == '-' || c == '_'; });
  return plain;
}

std::string excerpt(std::string_view text) {
  return printable(text.substr(0, longestName)) + (text.size() > longestName ? "..." : "");
}

std::string inQuotes(std::string_view text) { return "'" + excerpt(text) + "'"; }

std::string_view nearest(std::string_view given, const Names& names) {
  const std::string wanted = folded(given.substr(0, longestName));
  std::string_view best;
  std::size_t bestDistance = (wanted.size() < 4 ? 1 : wanted.size() < 10 ? 2 : 3) + 1;
  for (const auto name : names) {
    const std::size_t distance = editDistance(wanted, folded(name));
    if (distance > bestDistance) continue;
    best = distance < bestDistance ? name : "";
    bestDistance = distance;
  }
  return best;
}

std::string suggestion(std::string_view given, const Names& names) {
  const auto name = nearest(given, names);
  return name.empty() ? "" : "; did you mean " + inQuotes(name) + "?";
}

}  // namespace livepool::admin
