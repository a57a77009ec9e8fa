#include "config/spring.h"

#include <algorithm>

#include "config/patch.h"
#include "text/spelling.h"

namespace livepool::admin::spring {
namespace {

using Kind = YamlNode::Kind;

/// A key that makes its document conditional, and what its value names.
struct Condition {
  std::string_view path;
  std::string_view subject;
};

constexpr Condition conditions[] = {
    {"spring.config.activate.on-profile", "profile"},
    {"spring.profiles", "profile"},  // before Spring Boot 2.4
    {"spring.config.activate.on-cloud-platform", "cloud platform"},
};

constexpr std::string_view bootExecutors[] = {"spring.task.execution", "spring.task.scheduling"};
constexpr std::string_view bootKeys[] = {"pool", "shutdown", "simple", "mode", "threadnameprefix"};

bool isAtOrUnder(std::string_view path, std::string_view ancestor) {
  return path.starts_with(ancestor) &&
         (path.size() == ancestor.size() || path[ancestor.size()] == '.');
}

/// An entry whose dotted path is the one sought, or else leads on beyond it.
struct Match {
  MapEntry entry;
  bool exact;
};

void collect(const YamlNode& node, std::string_view path, MapReader& reader,
             std::vector<Match>& matches) {
  if (node.kind != Kind::map) return;
  for (const auto& entry : reader.entries(node, folded)) {
    const std::string step = folded(entry.key.text);
    if (isAtOrUnder(step, path)) {
      matches.push_back({entry, step == path});
    } else if (isAtOrUnder(path, step)) {
      collect(entry.value, path.substr(step.size() + 1), reader, matches);
    }
  }
}

std::vector<Match> matchesOf(const YamlNode& document, std::string_view path) {
  std::vector<Match> matches;
  try {
    MapReader reader;
    collect(document, folded(path), reader, matches);
  } catch (const DocumentError&) {  // NOLINT(bugprone-empty-catch): others' sections may be bad
  }
  return matches;
}

/// A scalar, or the first few of a list. Empty for anything else.
std::string namesIn(const YamlNode& value) {
  if (value.kind != Kind::list) return value.text;
  Names names;
  for (const YamlNode* item : value.children) {
    if (names.size() < 8) names.push_back(item->text);
  }
  return joined(names);
}

DocumentError bootLayout(int line) {
  return {line,
          "this is Spring Boot's layout for one unnamed pool, which livepool does not read; leave "
          "it to Spring, and give each pool by name in a section of its own, as in "
          "'pools: {orders: {core-size: 8}}'"};
}

}  // namespace

bool hasPlaceholder(std::string_view value) {
  return value.find('}', value.find("${")) != std::string_view::npos;
}

InvalidConfig placeholderFault(std::string_view field, std::string_view value) {
  return {std::string(field),
          inQuotes(value) +
              " has a placeholder, which livepool does not expand; write the value itself"};
}

std::optional<DocumentError> profileIn(const YamlNode& document) {
  for (const auto& [path, subject] : conditions) {
    for (const auto& [entry, exact] : matchesOf(document, path)) {
      const std::string names = exact ? namesIn(entry.value) : "";
      if (names.empty()) continue;
      return DocumentError(entry.key.line,
                           "these pools belong to the Spring " + std::string(subject) + " " +
                               inQuotes(names) + ", but livepool has no " + std::string(subject) +
                               "s and would use them everywhere; give each environment a file " +
                               "of its own");
    }
  }
  return std::nullopt;
}

std::optional<DocumentError> propertiesIn(std::string_view text) {
  const std::string plain = normalisedYaml(text);
  int number = 0;
  for (const auto written : split(plain, '\n')) {
    ++number;
    const auto line = trimmed(written);
    if (line.empty() || line.starts_with('#') || line.starts_with('!')) continue;
    const auto separator = line.find_first_of("=:{<");
    if (separator == std::string_view::npos || line[separator] != '=') break;
    return DocumentError(number,
                         "is key=value, as in a .properties file, which livepool does not read; "
                         "write YAML or JSON");
  }
  return std::nullopt;
}

std::optional<DocumentError> bootLayoutIn(const YamlNode& document) {
  for (const auto executor : bootExecutors) {
    const auto matches = matchesOf(document, executor);
    if (!matches.empty()) return bootLayout(matches.front().entry.key.line);
  }
  return std::nullopt;
}

std::optional<DocumentError> bootLayoutAt(std::string_view root, std::string_view key, int line,
                                          const std::vector<MapEntry>& sections) {
  const std::string path = folded(root) + (root.empty() ? "" : ".") + folded(key);
  const bool atBootsPath = std::ranges::any_of(bootExecutors, [&](std::string_view executor) {
    return path == executor || std::ranges::any_of(bootKeys, [&](std::string_view part) {
             return isAtOrUnder(path, std::string(executor).append(".").append(part));
           });
  });
  // Applications copy the layout to sections of their own: a field beside the key `pool`.
  const bool inBootsShape =
      fieldOf(key) != nullptr &&
      std::ranges::any_of(sections, [](const MapEntry& other) { return other.key.text == "pool"; });
  if (atBootsPath || inBootsShape) return bootLayout(line);
  return std::nullopt;
}

}  // namespace livepool::admin::spring
