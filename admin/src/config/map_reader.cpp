#include "config/map_reader.h"

#include <map>
#include <set>

namespace livepool::admin {

std::vector<MapEntry> MapReader::entries(const YamlNode& map, Identity identity) {
  std::vector<MapEntry> found;
  std::map<std::string, const YamlNode*> givenBy;
  std::set<const YamlNode*> visited;
  for (std::vector<const YamlNode*> pending{&map}; !pending.empty();) {
    const YamlNode& layer = *pending.back();
    pending.pop_back();
    if (layer.kind != YamlNode::Kind::map)
      throw DocumentError(layer.line, "'<<' can merge only mappings");
    if (!visited.insert(&layer).second) continue;

    std::vector<const YamlNode*> merged;
    for (std::size_t i = 0; i + 1 < layer.children.size(); i += 2) {
      const MapEntry entry{*layer.children[i], *layer.children[i + 1]};
      spend(entry.key.text.size() + 1, map);
      if (entry.key.text != "<<") {
        if (givenBy.try_emplace(identity(entry.key.text), &layer).first->second == &layer) {
          found.push_back(entry);
        }
      } else if (entry.value.kind == YamlNode::Kind::list) {
        spend(entry.value.children.size(), map);
        merged.insert(merged.end(), entry.value.children.begin(), entry.value.children.end());
      } else {
        merged.push_back(&entry.value);
      }
    }
    pending.insert(pending.end(), merged.rbegin(), merged.rend());
  }
  return found;
}

void MapReader::spend(std::size_t bytes, const YamlNode& at) {
  if (bytes > budget_) throw DocumentError(at.line, "its aliases expand to more than 2 MiB");
  budget_ -= bytes;
}

}  // namespace livepool::admin
