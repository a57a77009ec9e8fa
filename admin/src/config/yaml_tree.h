#pragma once

#include <livepool/errors.h>

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace livepool::admin {

/// A fault in a document. `what()` has neither the document's name nor the line.
class DocumentError : public InvalidConfig {
 public:
  /// `line` counts from 1; 0 if no one line is at fault.
  DocumentError(int line, const std::string& problem) : InvalidConfig(problem), line_(line) {}

  int line() const { return line_; }
  /// "<origin>:<line>: <problem>".
  std::string in(std::string_view origin) const;

 private:
  int line_;
};

struct YamlNode {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string text{};
  /// A tag of the user's own, such as `!env`, which would give the node another meaning.
  std::string customTag{};
  /// A list's items, or a map's keys and values in turn. An alias is the node that it names.
  std::vector<const YamlNode*> children{};
  /// Written in braces or brackets.
  bool flow = false;
  int line = 0;
  int column = 0;
  /// In bytes of the normalised text, if that is UTF-8.
  std::size_t offset = 0;
};

/// The same document in the forms that yaml-cpp reads rightly: no byte order mark to shift its
/// positions, no line that ends in a bare CR, and none of JSON's escapes for surrogate pairs.
std::string normalisedYaml(std::string_view text);

/// YAML as yaml-cpp's parser reports it. Unlike yaml-cpp's own nodes it keeps repeated keys and
/// every document, and has no cycles and a bounded depth.
class YamlTree {
 public:
  /// Throws `DocumentError`.
  explicit YamlTree(std::string_view text);
  YamlTree(const YamlTree&) = delete;
  YamlTree& operator=(const YamlTree&) = delete;

  const std::vector<const YamlNode*>& documents() const { return documents_; }

 private:
  class Builder;
  std::deque<YamlNode> nodes_;
  std::vector<const YamlNode*> documents_;
};

}  // namespace livepool::admin
