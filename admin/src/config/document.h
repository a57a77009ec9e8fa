#pragma once

#include <livepool/config_fields.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/yaml_tree.h"

namespace livepool::admin {

inline constexpr std::size_t largestDocument = std::size_t{1024} * 1024;

/// What a document says about one pool.
struct Section {
  std::string pool;
  int line = 0;
  /// Its `rejectHandler` is as written, since only the pool knows its handlers.
  PoolConfig patch{};
  std::map<std::string, int, std::less<>> fieldLines{};

  /// Places a pool's refusal of this section at the line of the field that it blames.
  DocumentError refusal(const InvalidConfig& error) const;
};

/// By pool name.
using Document = std::map<std::string, Section, std::less<>>;

/// Reads the pools under `root` from YAML or JSON. Throws `DocumentError`.
Document parseDocument(std::string_view text, std::string_view root);

/// What loads, but hardly as its author meant: pools under a Spring profile, and `${...}` in a
/// value. At most 20. `parseDocument` must have accepted `text`.
std::vector<DocumentError> doubtsAbout(std::string_view text, std::string_view root);

/// The mapping that holds the pools. Throws `DocumentError` unless there is exactly one.
const YamlNode& findRoot(const YamlTree& tree, std::string_view root);

/// A file's bytes, up to one more than a document may have. Throws `DocumentError`.
std::string readDocumentFile(const std::filesystem::path& path);

}  // namespace livepool::admin
