#include "config/document_edit.h"

#include <algorithm>

#include "config/config_json.h"
#include "config/document.h"
#include "config/patch.h"
#include "text/spelling.h"

namespace livepool::admin {
namespace {

/// The value of the mapping's own entry whose key satisfies `matches`, or null.
template <class Predicate>
const YamlNode* findValue(const YamlNode& map, Predicate matches) {
  for (std::size_t i = 0; i + 1 < map.children.size(); i += 2) {
    if (matches(map.children[i]->text)) return map.children[i + 1];
  }
  return nullptr;
}

/// Splices at the positions that the parser reports. It handles the usual layouts and makes no
/// promise about the rest: the caller checks the result.
class Editor {
 public:
  Editor(std::string& text, std::string_view root) : text_(text), root_(root) {}

  void set(const std::string& pool, const ConfigField& field, const FieldValue& value) {
    const YamlTree tree(text_);
    const YamlNode& pools = findRoot(tree, root_);
    const std::string name(field.name);
    const std::string json = dumpJson(toJson(field, value));
    const std::string yaml = field.kind == FieldKind::text ? json : field.format(value);

    const YamlNode* section = findValue(pools, [&](const auto& key) { return key == pool; });
    if (section == nullptr) {
      const std::string flow = '"' + pool + "\": {\"" + name + "\": " + json + "}";
      return insert(pools, flow, {pool + ":", "  " + name + ": " + yaml});
    }
    const YamlNode* old =
        findValue(*section, [&](const auto& key) { return identityOf(key) == name; });
    if (old == nullptr) return insert(*section, '"' + name + "\": " + json, {name + ": " + yaml});
    text_.replace(old->offset, lengthOf(*old), section->flow ? json : yaml);
  }

 private:
  /// Puts an entry first in `map`, as `flow` or as `lines`, to suit it.
  void insert(const YamlNode& map, const std::string& flow, const std::vector<std::string>& lines) {
    if (map.flow) {
      text_.insert(text_.find('{', map.offset) + 1, flow + (map.children.empty() ? "" : ", "));
      return;
    }
    const YamlNode& first = *map.children.at(0);
    const std::string newline = text_.contains("\r\n") ? "\r\n" : "\n";
    const std::string indent(static_cast<std::size_t>(first.column), ' ');
    std::string block;
    for (const auto& line : lines) block.append(line).append(newline).append(indent);
    text_.insert(first.offset, block);
  }

  std::size_t lengthOf(const YamlNode& scalar) const {
    const char first = text_.at(scalar.offset);
    if (first != '"' && first != '\'') return scalar.text.size();
    return text_.find(first, scalar.offset + 1) + 1 - scalar.offset;
  }

  std::string& text_;
  std::string_view root_;
};

/// A document with `pool` alone, and a placeholder for the editor to replace.
std::string newDocument(std::string_view root, const std::string& pool, const PoolConfig& patch) {
  std::string text;
  std::string indent;
  Names path = root.empty() ? Names() : split(root, '.');
  path.push_back(pool);
  for (const auto key : path) {
    text.append(indent).append(key).append(":\n");
    indent += "  ";
  }
  for (const auto& field : configFields()) {
    if (field.givenIn(patch)) text.append(indent).append(field.name).append(": unset\n");
  }
  return text;
}

bool sameSettings(const Document& a, const Document& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.first == y.first && x.second.patch == y.second.patch;
  });
}

}  // namespace

std::string editDocument(std::string text, std::string_view root, const std::string& pool,
                         const PoolConfig& patch) {
  Document expected = text.empty() ? Document() : parseDocument(text, root);
  Section& section = expected.try_emplace(pool, Section{.pool = pool}).first->second;
  const PoolConfig before = section.patch;
  section.patch = overlaid(before, patch);
  try {
    checkPatch(section.patch);
  } catch (const InvalidConfig& error) {
    throw section.refusal(error);
  }

  text = text.empty() ? newDocument(root, pool, patch) : normalisedYaml(text);
  try {
    Editor editor(text, root);
    for (const auto& field : configFields()) {
      // Each splice must alter a value, or the check below could not see it go astray.
      const auto value = field.givenIn(patch);
      if (value && value != field.givenIn(before)) editor.set(pool, field, *value);
    }
    if (sameSettings(parseDocument(text, root), expected)) return text;
  } catch (const std::logic_error&) {  // NOLINT(bugprone-empty-catch): reported below
  }
  throw DocumentError(section.line, pool + ": cannot be edited in place, as where an anchor or " +
                                        "another key sets the same field; put the whole document");
}

}  // namespace livepool::admin
