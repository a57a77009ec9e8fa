#pragma once

#include <span>
#include <string_view>

namespace livepool::admin {

struct EmbeddedFile {
  /// Below admin/: `openapi.json`, `console/index.html`.
  std::string_view path;
  std::string_view content;
};

/// Defined in a file that the build writes.
std::span<const EmbeddedFile> embeddedFiles();

}  // namespace livepool::admin
