#include "config/document.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "config/map_reader.h"
#include "config/patch.h"
#include "config/spring.h"
#include "os/file_descriptor.h"
#include "text/spelling.h"

namespace livepool::admin {
namespace {

using Kind = YamlNode::Kind;

constexpr std::size_t mostDoubts = 20;

/// The mapping that holds the pools, and the one of a file's documents in which it lies.
struct Root {
  const YamlNode* pools = nullptr;
  const YamlNode* document = nullptr;
};

/// Follows a dotted path. As in Spring's files, one key may hold several of its steps.
class RootFinder {
 public:
  explicit RootFinder(std::string_view root) : root_(root) {}

  Root find(const YamlTree& tree) {
    for (const YamlNode* document : tree.documents()) {
      if (document->kind == Kind::null) continue;
      document_ = document;
      descend(*document, *document, folded(root_));
    }
    if (document_ == nullptr) throw DocumentError(0, "is empty");
    if (found_.pools == nullptr) refuseAbsence(tree);
    return found_;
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
        const DocumentError ignored(entry.key.line, inQuotes(entry.key.text) +
                                                        " would be ignored; nest each pool under " +
                                                        inQuotes(root_));
        throw spring::bootLayoutAt(root_, step.substr(rest.size() + 1), entry.key.line)
            .value_or(ignored);
      } else if (passed_.size() < 8) {
        passed_.push_back(inQuotes(entry.key.text));
      }
    }
  }

  void arrive(const YamlNode& key, const YamlNode& node) {
    if (found_.pools != nullptr) {
      for (const YamlNode* document : {document_, found_.document}) {
        if (const auto profile = spring::profileIn(*document)) throw DocumentError(*profile);
      }
      throw DocumentError(key.line, inQuotes(root_) + " is given twice");
    }
    if (node.kind == Kind::list && !node.children.empty()) {
      throw DocumentError(key.line, inQuotes(root_) + " is a list of pools; make each pool's " +
                                        "name a key: 'orders:' in place of '- name: orders'");
    }
    if (node.kind != Kind::map) {
      throw DocumentError(
          key.line, inQuotes(root_) + " must map pool names to their settings; write {} for none");
    }
    found_ = {&node, document_};
  }

  [[noreturn]] void refuseAbsence(const YamlTree& tree) const {
    std::string problem = "has no section " + inQuotes(root_);
    if (!passed_.empty()) problem += "; it has " + joined(names());
    if (const auto boot = spring::bootLayoutIn(*tree.documents().front())) {
      problem += ". From line " + std::to_string(boot->line()) + ", " + boot->what();
    }
    throw DocumentError(0, problem);
  }

  Names names() const { return {passed_.begin(), passed_.end()}; }

  std::string_view root_;
  MapReader reader_;
  const YamlNode* document_ = nullptr;
  Root found_;
  std::vector<std::string> passed_;
};

Setting settingOf(const MapEntry& entry) {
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

Section parseSection(const MapEntry& pool, MapReader& reader) {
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

Document parseSections(const YamlNode& pools, std::string_view root) {
  MapReader reader;
  Document document;
  const auto exactly = [](std::string_view name) { return std::string(name); };
  const auto sections = reader.entries(pools, exactly);
  for (const auto& pool : sections) {
    try {
      if (document.emplace(pool.key.text, parseSection(pool, reader)).second) continue;
    } catch (const DocumentError& fault) {
      throw spring::bootLayoutAt(root, pool.key.text, pool.key.line, sections).value_or(fault);
    }
    throw DocumentError(pool.key.line, inQuotes(pool.key.text) + " is given twice");
  }
  return document;
}

}  // namespace

DocumentError Section::refusal(const InvalidConfig& error) const {
  const auto blamed = fieldLines.find(error.field());
  return {blamed == fieldLines.end() ? line : blamed->second, pool + ": " + error.what()};
}

const YamlNode& findRoot(const YamlTree& tree, std::string_view root) {
  return *RootFinder(root).find(tree).pools;
}

Document parseDocument(std::string_view text, std::string_view root) {
  if (text.size() > largestDocument) throw DocumentError(0, "is larger than 1 MiB");
  try {
    const YamlTree tree(text);
    return parseSections(findRoot(tree, root), root);
  } catch (const DocumentError& fault) {
    throw spring::propertiesIn(text).value_or(fault);
  }
}

std::vector<DocumentError> doubtsAbout(std::string_view text, std::string_view root) {
  const YamlTree tree(text);
  const Root found = RootFinder(root).find(tree);
  std::vector<DocumentError> doubts;
  if (const auto profile = spring::profileIn(*found.document)) doubts.push_back(*profile);
  for (const auto& [name, section] : parseSections(*found.pools, root)) {
    for (const auto& field : configFields()) {
      const auto value = field.givenIn(section.patch);
      const std::string written = value ? field.format(*value) : "";
      if (!spring::hasPlaceholder(written) || doubts.size() == mostDoubts) continue;
      doubts.push_back(section.refusal(spring::placeholderFault(field.name, written)));
    }
  }
  return doubts;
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
