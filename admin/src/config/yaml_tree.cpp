#include "config/yaml_tree.h"

#include <livepool/log.h>
#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "text/json.h"
#include "text/spelling.h"

namespace livepool::admin {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t deepestNesting = 64;
/// yaml-cpp holds 240 bytes for each one that is open, before we get to see how deep they go.
constexpr std::ptrdiff_t mostBrackets = 100'000;
constexpr std::size_t surrogatePairSize = 12;
constexpr auto utf16Little = "\xff\xfe"sv;
constexpr auto utf16Big = "\xfe\xff"sv;

/// The character that `text` starts with, if it is written as in `\ud83d\ude80`.
std::optional<std::string> surrogatePairIn(std::string_view text) {
  const std::string start = lowercase(text.substr(0, 4));
  if (start < "\\ud8" || start > "\\udb") return std::nullopt;
  try {
    return parseJson('"' + std::string(text.substr(0, surrogatePairSize)) + '"');
  } catch (const MalformedJson&) {
    return std::nullopt;
  }
}

/// yaml-cpp accepts an unclosed quote if the text ends in a newline, so end it in a comment.
std::string withLastLine(std::string_view text) {
  if (text.starts_with(utf16Little)) return std::string(text).append("\n\0#\0"sv);
  if (text.starts_with(utf16Big)) return std::string(text).append("\0\n\0#"sv);
  // It takes these two for an escape and for the end of the text.
  if (const auto at = text.find_first_of("\0\x04"sv); at != std::string_view::npos) {
    throw DocumentError(
        1 + static_cast<int>(std::ranges::count(text.substr(0, at), '\n')),
        "has the control character " + inQuotes(text.substr(at, 1)) + "; save it as UTF-8 text");
  }
  return std::string(text).append("\n#");
}

/// yaml-cpp's own message misleads for the commonest slips.
DocumentError explain(const YAML::Exception& error, std::string_view text) {
  const auto lines = split(text, '\n');
  const auto index = std::min<std::size_t>(std::max(error.mark.line, 0), lines.size() - 1);
  const int line = static_cast<int>(index) + 1;
  if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) return {0, "a quote is never closed"};
  if (lines[index].find('\t') < lines[index].find_first_not_of(" \t")) {
    return {line, "is indented with a tab; YAML needs spaces"};
  }
  // It notices a missing space only on the next line.
  for (const std::size_t suspect : {index - 1, index}) {
    if (suspect < lines.size() && lines[suspect].contains("\u00a0")) {
      return {static_cast<int>(suspect) + 1, "has a no-break space, where YAML needs a plain one"};
    }
  }
  for (const std::size_t suspect : {index - 2, index - 1, index}) {
    if (suspect >= lines.size()) continue;
    if (lines[suspect].starts_with("```")) {
      return {static_cast<int>(suspect) + 1, "is a Markdown code fence; take it out"};
    }
    if (lines[suspect].starts_with("//") || lines[suspect].contains(" //")) {
      return {static_cast<int>(suspect) + 1, "has a // comment; start a comment with #"};
    }
  }
  const auto column = static_cast<std::size_t>(error.mark.column);
  if (column > 0 && lines[index].find("${", column - 1) == column - 1) {
    return {line,
            "has a ${...} placeholder, which livepool does not expand, and which YAML takes inside "
            "braces only in quotes"};
  }
  // Only one character: the line may belong to another section, and hold a secret.
  const std::string at =
      column < lines[index].size() ? " at " + inQuotes(lines[index].substr(column, 1)) : "";
  return {line, "is not valid YAML" + at + ": " + printable(error.msg.substr(0, 200))};
}

}  // namespace

std::string normalisedYaml(std::string_view text) {
  if (text.starts_with(utf16Little) || text.starts_with(utf16Big)) return std::string(text);
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  const bool json = trimmed(text).starts_with('{');
  std::string plain;
  while (!text.empty()) {
    const auto character = json && text.starts_with('\\') ? surrogatePairIn(text) : std::nullopt;
    const std::size_t length = character ? surrogatePairSize : text.starts_with("\\\\") ? 2 : 1;
    const bool bareReturn = text.starts_with('\r') && !text.starts_with("\r\n");
    plain += character ? std::string_view(*character) : bareReturn ? "\n" : text.substr(0, length);
    text.remove_prefix(length);
  }
  return plain;
}

std::string DocumentError::in(std::string_view origin) const {
  return printable(origin) + (line_ > 0 ? ":" + std::to_string(line_) : "") + ": " + what();
}

class YamlTree::Builder final : public YAML::EventHandler {
 public:
  explicit Builder(YamlTree& tree) : tree_(tree) {}

 private:
  using Kind = YamlNode::Kind;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On a stray comma the parser reports empty documents for ever, without moving.
    if (mark.pos == documentStart_) throw DocumentError(mark.line + 1, "has a stray character");
    documentStart_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish(make(Kind::null, mark, ""), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    YamlNode* node = make(Kind::scalar, mark, tag);
    node->text = value;
    finish(node, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto target = anchors_.find(anchor);
    if (target == anchors_.end()) throw DocumentError(mark.line + 1, "an alias contains itself");
    finish(target->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       Style style) override {
    open(make(Kind::list, mark, tag), anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  Style style) override {
    open(make(Kind::map, mark, tag), anchor, style);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  YamlNode* make(Kind kind, const YAML::Mark& mark, const std::string& tag) {
    const bool custom = tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:");
    return &tree_.nodes_.emplace_back(YamlNode{.kind = kind,
                                               .customTag = custom ? tag : "",
                                               .line = mark.line + 1,
                                               .column = mark.column,
                                               .offset = static_cast<std::size_t>(mark.pos)});
  }

  void open(YamlNode* node, YAML::anchor_t anchor, Style style) {
    if (open_.size() == deepestNesting) {
      throw DocumentError(node->line,
                          "is nested more than " + std::to_string(deepestNesting) + " deep");
    }
    node->flow = style == YAML::EmitterStyle::Flow;
    open_.emplace_back(node, anchor);
  }

  void close() {
    const auto [node, anchor] = open_.back();
    open_.pop_back();
    finish(node, anchor);
  }

  /// An anchor counts only from here on, which is what rules out cycles.
  void finish(const YamlNode* node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    (open_.empty() ? tree_.documents_ : open_.back().first->children).push_back(node);
  }

  YamlTree& tree_;
  std::vector<std::pair<YamlNode*, YAML::anchor_t>> open_;
  std::map<YAML::anchor_t, const YamlNode*> anchors_;
  int documentStart_ = -1;
};

YamlTree::YamlTree(std::string_view text) {
  if (std::ranges::count(text, '[') + std::ranges::count(text, '{') > mostBrackets) {
    throw DocumentError(0, "has more than " + std::to_string(mostBrackets) + " brackets");
  }
  const std::string plain = normalisedYaml(text);
  std::istringstream input(withLastLine(plain));
  try {
    YAML::Parser parser(input);
    Builder builder(*this);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    throw explain(error, plain);
  }
}

}  // namespace livepool::admin
