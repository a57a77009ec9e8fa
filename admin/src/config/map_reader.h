#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "config/yaml_tree.h"

namespace livepool::admin {

struct MapEntry {
  const YamlNode& key;
  const YamlNode& value;
};

/// Lists the entries of mappings with their `<<` merges resolved. Aliases can multiply the work
/// without limit, so all listings of one reader share a budget. Throws `DocumentError`.
class MapReader {
 public:
  using Identity = std::string (*)(std::string_view key);

  /// A mapping's own entries win over merged ones of equal `identity`, and earlier merges over
  /// later ones. A key that is repeated within one mapping is listed twice.
  std::vector<MapEntry> entries(const YamlNode& map, Identity identity);

  void spend(std::size_t bytes, const YamlNode& at);

 private:
  std::size_t budget_ = std::size_t{2} * 1024 * 1024;
};

}  // namespace livepool::admin
