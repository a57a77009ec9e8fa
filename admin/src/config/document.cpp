#include "config/document.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <set>
#include <system_error>

#include "config/patch.h"
#include "os/file_descriptor.h"
#include "text/spelling.h"

namespace livepool::admin {
namespace {

using Kind = YamlNode::Kind;

struct Entry {
  const YamlNode& key;
  const YamlNode& value;
};

/// Lists the entries of mappings with their `<<` merges resolved. Aliases can multiply the work
/// without limit, so all listings of one reader share a budget.
class MapReader {
 public:
  using Identity = std::string (*)(std::string_view key);

  /// A mapping's own entries win over merged ones of equal `identity`, and earlier merges over
  /// later ones. A key that is repeated within one mapping is listed twice.
  std::vector<Entry> entries(const YamlNode& map, Identity identity) {
    std::vector<Entry> found;
    std::map<std::string, const YamlNode*> givenBy;
    std::set<const YamlNode*> visited;
    for (std::vector<const YamlNode*> pending{&map}; !pending.empty();) {
      const YamlNode& layer = *pending.back();
      pending.pop_back();
      if (layer.kind != Kind::map) throw DocumentError(layer.line, "'<<' can merge only mappings");
      if (!visited.insert(&layer).second) continue;

      std::vector<const YamlNode*> merged;
      for (std::size_t i = 0; i + 1 < layer.children.size(); i += 2) {
        const Entry entry{*layer.children[i], *layer.children[i + 1]};
        spend(entry.key.text.size() + 1, map);
        if (entry.key.text != "<<") {
          if (givenBy.try_emplace(identity(entry.key.text), &layer).first->second == &layer) {
            found.push_back(entry);
          }
        } else if (entry.value.kind == Kind::list) {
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

  void spend(std::size_t bytes, const YamlNode& at) {
    if (bytes > budget_) throw DocumentError(at.line, "its aliases expand to more than 2 MiB");
    budget_ -= bytes;
  }

 private:
  std::size_t budget_ = 2 * largestDocument;
};

/// Follows a dotted path. As in Spring's files, one key may hold several of its steps.
class RootFinder {
 public:
  explicit RootFinder(std::string_view root) : root_(root) {}

  const YamlNode& find(const YamlTree& tree) {
    bool empty = true;
    for (const YamlNode* document : tree.documents()) {
      empty = empty && document->kind == Kind::null;
      if (document->kind != Kind::null) descend(*document, *document, folded(root_));
    }
    if (empty) throw DocumentError(0, "is empty");
    if (found_ == nullptr) {
      throw DocumentError(0, "has no section " + inQuotes(root_) +
                                 (passed_.empty() ? "" : "; it has " + joined(names())));
    }
    return *found_;
  }

 private:
  void descend(const YamlNode& key, const YamlNode& node, const std::string& rest) {
    if (rest.empty()) return arrive(key, node);
    if (node.kind != Kind::map) return;
    for (const auto& entry : reader_.entries(node, folded)) {
      const std::string step = folded(entry.key.text);
      if (step == rest) {
        arrive(entry.key, entry.value);
      } else if (rest.starts_with(step + ".")) {
        descend(entry.key, entry.value, rest.substr(step.size() + 1));
      } else if (step.starts_with(rest + ".")) {
        throw DocumentError(entry.key.line, inQuotes(entry.key.text) +
                                                " would be ignored; nest each pool under " +
                                                inQuotes(root_));
      } else if (passed_.size() < 8) {
        passed_.push_back(inQuotes(entry.key.text));
      }
    }
  }

  void arrive(const YamlNode& key, const YamlNode& node) {
    if (found_ != nullptr) throw DocumentError(key.line, inQuotes(root_) + " is given twice");
    if (node.kind != Kind::map) {
      throw DocumentError(
          key.line, inQuotes(root_) + " must map pool names to their settings; write {} for none");
    }
    found_ = &node;
  }

  Names names() const { return {passed_.begin(), passed_.end()}; }

  std::string_view root_;
  MapReader reader_;
  const YamlNode* found_ = nullptr;
  std::vector<std::string> passed_;
};

Setting settingOf(const Entry& entry) {
  const YamlNode& value = entry.value;
  if (!value.customTag.empty()) {
    throw InvalidConfig(excerpt(entry.key.text),
                        "the tag " + inQuotes(value.customTag) + " means nothing here");
  }
  const auto form = value.kind == Kind::scalar ? Setting::Form::text
                    : value.kind == Kind::null ? Setting::Form::null
                                               : Setting::Form::structure;
  return {entry.key.text, value.text, form};
}

Section parseSection(const Entry& pool, MapReader& reader) {
  Section section{.pool = pool.key.text, .line = pool.key.line};
  const auto refuse = [&](const std::string& problem) {
    return DocumentError(section.line, inQuotes(section.pool) + " " + problem);
  };
  if (!isValidName(section.pool)) {
    throw refuse("is not a pool's name: 1 to 64 of A-Z a-z 0-9 . _ -, first a letter or digit");
  }
  if (pool.value.kind != Kind::map) {
    throw refuse(fieldOf(section.pool) ? "is a field; indent it under the name of its pool"
                                       : "must map fields to values; write {} for none");
  }

  PatchBuilder builder;
  for (const auto& entry : reader.entries(pool.value, identityOf)) {
    reader.spend(entry.value.text.size(), entry.key);
    try {
      builder.add(settingOf(entry));
    } catch (const InvalidConfig& error) {
      throw DocumentError(entry.key.line, section.pool + ": " + error.what());
    }
    section.fieldLines.emplace(fieldOf(entry.key.text)->name, entry.key.line);
  }
  section.patch = builder.patch();
  try {
    checkPatch(section.patch);
  } catch (const InvalidConfig& error) {
    throw section.refusal(error);
  }
  return section;
}

}  // namespace

DocumentError Section::refusal(const InvalidConfig& error) const {
  const auto blamed = fieldLines.find(error.field());
  return {blamed == fieldLines.end() ? line : blamed->second, pool + ": " + error.what()};
}

const YamlNode& findRoot(const YamlTree& tree, std::string_view root) {
  return RootFinder(root).find(tree);
}

Document parseDocument(std::string_view text, std::string_view root) {
  if (text.size() > largestDocument) throw DocumentError(0, "is larger than 1 MiB");
  const YamlTree tree(text);
  MapReader reader;
  Document document;
  const auto exactly = [](std::string_view name) { return std::string(name); };
  for (const auto& pool : reader.entries(findRoot(tree, root), exactly)) {
    if (!document.emplace(pool.key.text, parseSection(pool, reader)).second) {
      throw DocumentError(pool.key.line, inQuotes(pool.key.text) + " is given twice");
    }
  }
  return document;
}

std::string readDocumentFile(const std::filesystem::path& path) {
  const auto failure = [] {
    return DocumentError(0, "cannot be read: " + std::generic_category().message(errno));
  };
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw failure();
  std::string text;
  char buffer[16 * 1024];
  while (text.size() <= largestDocument) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(file.get(), buffer, sizeof buffer));
    if (count < 0) throw failure();
    if (count == 0) break;
    text.append(buffer, static_cast<std::size_t>(count));
  }
  return text;
}

}  // namespace livepool::admin
