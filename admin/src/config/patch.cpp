#include "config/patch.h"

#include <livepool/errors.h>

#include <algorithm>

#include "config/values.h"
#include "text/spelling.h"

namespace livepool::admin {
namespace {

/// Spring's pair of keys, which together make `drainTimeout`.
constexpr std::string_view springSeconds = "awaitTerminationSeconds";
constexpr std::string_view springFlag = "waitForTasksToCompleteOnShutdown";

/// One way to name a field, in its standard letter case.
struct Key {
  std::string_view spelling;
  const ConfigField* field;
  std::string folded = admin::folded(spelling);

  bool isSpring() const { return spelling == springSeconds || spelling == springFlag; }
  std::string identity() const { return std::string(isSpring() ? spelling : field->name); }
};

const std::vector<Key>& keys() {
  // Never destroyed: a server may still be answering while the program exits.
  static const auto* const all = [] {
    auto* list = new std::vector<Key>;
    for (const auto& field : configFields()) {
      list->push_back({field.name, &field});
      for (const auto alias : field.aliases) list->push_back({alias, &field});
      if (field.name != "drainTimeout") continue;
      list->push_back({springSeconds, &field});
      list->push_back({springFlag, &field});
    }
    return list;
  }();
  return *all;
}

const Key* findKey(std::string_view given) {
  const auto key = std::ranges::find(keys(), folded(given), &Key::folded);
  return key == keys().end() ? nullptr : &*key;
}

/// "; did you mean 'x'? The <things> are a, b, c."
std::string choices(std::string_view likely, std::string_view things, const Names& names) {
  return (likely.empty() ? "." : "; did you mean " + inQuotes(likely) + "?") + " The " +
         std::string(things) + " are " + joined(names);
}

[[noreturn]] void refuseKey(std::string_view given) {
  Names spellings;
  Names standard;
  for (const auto& key : keys()) spellings.push_back(key.spelling);
  for (const auto& field : configFields()) standard.push_back(field.name);
  const Key* likely = findKey(nearest(given, spellings));
  throw InvalidConfig(excerpt(given), "no such field" + choices(likely ? likely->identity() : "",
                                                                "fields", standard));
}

Growth parseGrowth(std::string_view field, std::string_view text) {
  const auto name = std::ranges::find(growthNames, folded(trimmed(text)), folded);
  if (name != growthNames.end()) return static_cast<Growth>(name - growthNames.begin());
  const Names names(growthNames.begin(), growthNames.end());
  refuseValue(field, text, "is not a way to grow" + choices(nearest(text, names), "ways", names));
}

FieldValue parseValue(const Key& key, const Setting& setting) {
  const std::string_view field = key.field->name;
  const std::string& text = setting.value;
  const std::string word = lowercase(trimmed(text));
  switch (key.field->kind) {
    case FieldKind::count:
      return parseCount(field, text);
    case FieldKind::capacity:
      return word == "unbounded" ? unbounded : parseCount(field, text, ", or unbounded");
    case FieldKind::duration:
      return key.spelling.ends_with("Seconds") ? parseSeconds(field, text)
                                               : parseDuration(field, text);
    case FieldKind::timeout:
      return word == "off" || word == "false" ? off : parseDuration(field, text, ", or off");
    case FieldKind::flag:
      return parseFlag(field, text);
    case FieldKind::handler:
      return RejectHandler::named(std::string(trimmed(text)));
    case FieldKind::growth:
      return parseGrowth(field, text);
    case FieldKind::text:
      break;
  }
  if (setting.form == Setting::Form::literal) refuseValue(field, text, "is not a string");
  return text;
}

}  // namespace

const ConfigField* fieldOf(std::string_view key) {
  const Key* found = findKey(key);
  return found ? found->field : nullptr;
}

std::string identityOf(std::string_view key) {
  const Key* found = findKey(key);
  return found ? found->identity() : std::string(key);
}

void PatchBuilder::add(const Setting& setting) {
  const Key* key = findKey(setting.key);
  if (key == nullptr) refuseKey(setting.key);
  const std::string field(key->field->name);

  const bool repeated = given_.contains(field) || given_.contains(key->identity()) ||
                        (!key->isSpring() && key->field->givenIn(patch_));
  if (repeated) throw InvalidConfig(field, "is given twice, again as " + inQuotes(setting.key));
  given_.insert(key->identity());

  if (setting.form == Setting::Form::null) {
    throw InvalidConfig(field, "has no value; give it one, or leave the field out");
  }
  if (setting.form == Setting::Form::structure) {
    throw InvalidConfig(field, "takes a single value, not a list or a mapping");
  }

  if (key->spelling == springFlag) {
    springWaits_ = parseFlag(field, setting.value);
  } else if (key->spelling == springSeconds) {
    springWait_ = parseSeconds(field, setting.value);
  } else {
    key->field->give(patch_, parseValue(*key, setting));
    return;
  }
  const Duration limit = springWait_ == Duration() ? off : springWait_;
  patch_.drainTimeout = springWaits_ ? limit : Duration();
}

PoolConfig parsePatch(const std::vector<Setting>& settings) {
  PatchBuilder builder;
  for (const auto& setting : settings) builder.add(setting);
  return builder.patch();
}

PoolConfig withKnownHandler(PoolConfig patch, const std::vector<std::string>& handlers) {
  if (!patch.rejectHandler) return patch;
  const std::string given = patch.rejectHandler->name();
  const std::string plain = folded(given);
  const std::string stem = plain.ends_with("policy") ? plain.substr(0, plain.size() - 6) : plain;

  auto match = std::ranges::find(handlers, given);
  if (match == handlers.end()) match = std::ranges::find(handlers, plain, folded);
  if (match == handlers.end()) match = std::ranges::find(handlers, stem, folded);
  if (match == handlers.end()) {
    const Names names(handlers.begin(), handlers.end());
    refuseValue("rejectHandler", given,
                "is not a handler" + choices(nearest(stem, names), "handlers", names));
  }
  patch.rejectHandler = RejectHandler::named(*match);
  return patch;
}

PoolConfig overlaid(PoolConfig base, const PoolConfig& patch) {
  for (const auto& field : configFields()) {
    if (const auto value = field.givenIn(patch)) field.give(base, value);
  }
  return base;
}

}  // namespace livepool::admin
