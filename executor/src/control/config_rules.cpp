#include "control/config_rules.h"

#include <livepool/errors.h>

#include <algorithm>
#include <climits>

#include <livepool/detail/utf8.h>

namespace livepool {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longestName = 64;
constexpr int defaultTimerCapacity = 1 << 20;
constexpr const char* nameRule = "1 to 64 of A-Z a-z 0-9 . _ - starting with a letter or digit";

bool isLetterOrDigit(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::string inQuotes(std::string_view text) {
  return '"' + printable(detail::firstBytes(text, 2 * longestName)) + '"';
}

void checkValue(const ConfigField& field, const FieldValue& value) {
  const auto refuse = [&](const std::string& accepted) {
    throw InvalidConfig(std::string(field.name),
                        "must be " + accepted + ", not " + inQuotes(field.format(value)));
  };
  if (const int* number = std::get_if<int>(&value)) {
    const int least = field.name == "maximumPoolSize" ? 1 : 0;
    if (*number < least) refuse(std::to_string(least) + " or more");
  } else if (const Duration* time = std::get_if<Duration>(&value)) {
    // Zero would fail every task, and those who write it mean "off".
    const bool limitsTasks = field.name == "queueTimeout" || field.name == "runTimeout";
    if (limitsTasks && *time <= 0s) refuse("above 0s, or off");
    if (*time < 0s) refuse("0s or more");
    if (*time == off && field.kind == FieldKind::duration) refuse("a time, such as 60s");
  } else if (const std::string* text = std::get_if<std::string>(&value)) {
    if (text->size() > longestName || printable(*text) != *text) {
      refuse("printable text of at most 64 bytes");
    }
  }
}

void checkConflicts(const PoolConfig& values, const PoolConfig& cause) {
  if (values.corePoolSize && values.maximumPoolSize &&
      values.corePoolSize > values.maximumPoolSize) {
    const std::string core = std::to_string(*values.corePoolSize);
    const std::string maximum = std::to_string(*values.maximumPoolSize);
    if (cause.maximumPoolSize && !cause.corePoolSize) {
      throw InvalidConfig("maximumPoolSize", "must be at least corePoolSize (" + core + "), not " +
                                                 maximum + "; both can be set in one change");
    }
    throw InvalidConfig("corePoolSize", "must be at most maximumPoolSize (" + maximum + "), not " +
                                            core + "; both can be set in one change");
  }
  if (values.allowCoreThreadTimeOut == true && values.keepAlive == Duration{}) {
    if (cause.keepAlive) {
      throw InvalidConfig("keepAlive", "must be above 0s while allowCoreThreadTimeOut is true");
    }
    throw InvalidConfig("allowCoreThreadTimeOut", "must be false while keepAlive is 0s");
  }
}

/// What is left of a handler's name when spelling is ignored, as it is in config documents.
std::string folded(std::string_view name) {
  std::string letters;
  for (const char c : name) {
    if (c != '-' && c != '_')
      letters += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  if (letters.ends_with("policy")) letters.resize(letters.size() - 6);
  return letters;
}

void checkHandlers(const std::map<std::string, RejectFunction>& handlers) {
  std::vector<std::string> taken{"none"};
  for (const std::string_view name : builtInRejectHandlers) taken.push_back(folded(name));
  for (const auto& [name, handler] : handlers) {
    if (!isValidName(name)) {
      throw InvalidConfig("rejectHandlers", inQuotes(name) + " must be " + nameRule);
    }
    if (!handler) throw InvalidConfig("rejectHandlers", inQuotes(name) + " is empty");
    if (std::ranges::contains(taken, folded(name))) {
      throw InvalidConfig("rejectHandlers", inQuotes(name) + " is spelt like another handler");
    }
    taken.push_back(folded(name));
  }
}

void checkThreadFactory(const ThreadFactory& factory) {
  const auto smallestStack = static_cast<std::size_t>(PTHREAD_STACK_MIN);
  if (factory.stackSize != 0 && factory.stackSize < smallestStack) {
    throw InvalidConfig("threadFactory", "stackSize must be 0 or at least " +
                                             std::to_string(smallestStack) + " bytes");
  }
  if (factory.nice && (factory.nice < -20 || factory.nice > 19)) {
    throw InvalidConfig("threadFactory", "nice must be -20 to 19");
  }
  if (std::ranges::any_of(factory.cpus, [](int cpu) { return cpu < 0; })) {
    throw InvalidConfig("threadFactory", "cpus are numbered from 0");
  }
}

}  // namespace

bool isValidName(std::string_view name) {
  return !name.empty() && name.size() <= longestName && isLetterOrDigit(name.front()) &&
         std::ranges::all_of(
             name, [](char c) { return isLetterOrDigit(c) || c == '.' || c == '_' || c == '-'; });
}

void checkPatch(const PoolConfig& patch) {
  for (const ConfigField& field : configFields()) {
    if (const std::optional<FieldValue> value = field.givenIn(patch)) checkValue(field, *value);
  }
  checkConflicts(patch, patch);
}

namespace detail {

ConfigRules::ConfigRules(const std::string& poolName, PoolKind kind, const PoolOptions& options)
    : poolName_(poolName), kind_(kind), options_(options) {
  if (!isValidName(poolName)) {
    throw InvalidConfig("name", std::string("must be ") + nameRule + ", not " + inQuotes(poolName));
  }
  if (options.threadLimit < 1) throw InvalidConfig("threadLimit", "must be 1 or more");
  if (std::ranges::contains(options.hooks, nullptr)) throw InvalidConfig("hooks", "one is null");
  checkThreadFactory(options.threadFactory);
  checkHandlers(options.rejectHandlers);

  if (kind == PoolKind::scheduled) {
    // The others would run a timer early, evict the one due soonest, or need a plain pool.
    handlerNames_ = {"abort", "discard", "block"};
    if (!options.rejectHandlers.empty()) {
      throw InvalidConfig("rejectHandlers", "a scheduled pool takes only abort, discard and block");
    }
    return;
  }
  handlerNames_.assign(builtInRejectHandlers.begin(), builtInRejectHandlers.end());
  for (const auto& [name, handler] : options.rejectHandlers) handlerNames_.push_back(name);
}

ResolvedConfig ConfigRules::resolve(const PoolConfig& given) const {
  checkFields(given);
  ResolvedConfig defaults;
  defaults.corePoolSize =
      given.corePoolSize
          ? *given.corePoolSize
          : std::min(usableCpus(), given.maximumPoolSize.value_or(options_.threadLimit));
  defaults.maximumPoolSize = std::max(1, defaults.corePoolSize);
  defaults.threadNamePrefix = poolName_.substr(0, longestName - 1) + "-";
  if (kind_ == PoolKind::scheduled) defaults.queueCapacity = defaultTimerCapacity;
  ResolvedConfig config = apply(defaults, given);
  checkWhole(config, given);
  return config;
}

ResolvedConfig ConfigRules::apply(const ResolvedConfig& base, const PoolConfig& patch) const {
  ResolvedConfig config = patched(base, patch);
  if (kind_ == PoolKind::scheduled) config.maximumPoolSize = std::max(1, config.corePoolSize);
  return config;
}

void ConfigRules::checkFields(const PoolConfig& patch) const {
  for (const ConfigField& field : configFields()) {
    if (!field.appliesTo(kind_) && field.givenIn(patch)) {
      throw InvalidConfig(std::string(field.name),
                          "means nothing for a scheduled pool, whose threads are its corePoolSize "
                          "and whose queue is its pending timers; leave it out");
    }
  }
  checkPatch(patch);
  for (const auto& [name, size] : {std::pair("maximumPoolSize", patch.maximumPoolSize),
                                   std::pair("corePoolSize", patch.corePoolSize)}) {
    if (size > options_.threadLimit) {
      throw InvalidConfig(name, "must be at most the pool's threadLimit (" +
                                    std::to_string(options_.threadLimit) + "), not " +
                                    std::to_string(*size));
    }
  }
  if (kind_ == PoolKind::scheduled && patch.queueCapacity == 0) {
    throw InvalidConfig("queueCapacity", "must be 1 or more: a timer cannot be handed off");
  }
  if (patch.rejectHandler && !std::ranges::contains(handlerNames_, patch.rejectHandler->name())) {
    std::string accepted;
    for (const std::string& name : handlerNames_) accepted += name + ", ";
    throw InvalidConfig("rejectHandler", "must be one of " + accepted + "not " +
                                             inQuotes(patch.rejectHandler->name()));
  }
}

void ConfigRules::checkWhole(const ResolvedConfig& config, const PoolConfig& cause) const {
  checkConflicts({.corePoolSize = config.corePoolSize,
                  .maximumPoolSize = config.maximumPoolSize,
                  .keepAlive = config.keepAlive,
                  .allowCoreThreadTimeOut = config.allowCoreThreadTimeOut},
                 cause);
  if (options_.validate) options_.validate(config);
}

}  // namespace detail
}  // namespace livepool
