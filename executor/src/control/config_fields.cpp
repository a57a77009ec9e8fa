#include <livepool/config_fields.h>

#include <type_traits>

namespace livepool {
namespace {

enum Scope : bool { threadPoolsOnly, everyPool };

template <auto Given, auto Resolved>
ConfigField field(std::string_view name, FieldKind kind, Scope scope,
                  std::initializer_list<std::string_view> aliases, std::string_view description) {
  using Value = std::remove_reference_t<decltype(std::declval<ResolvedConfig&>().*Resolved)>;
  return {
      .name = name,
      .kind = kind,
      .aliases = aliases,
      .description = description,
      .appliesToScheduled = scope == everyPool,
      .givenIn = [](const PoolConfig& config) -> std::optional<FieldValue> {
        if (!(config.*Given)) return std::nullopt;
        return FieldValue(std::in_place_type<Value>, *(config.*Given));
      },
      .valueIn =
          [](const ResolvedConfig& config) {
            return FieldValue(std::in_place_type<Value>, config.*Resolved);
          },
      .give =
          [](PoolConfig& config, const std::optional<FieldValue>& value) {
            config.*Given = value ? std::optional(std::get<Value>(*value)) : std::nullopt;
          },
      .assign = [](ResolvedConfig& config,
                   const FieldValue& value) { config.*Resolved = std::get<Value>(value); },
  };
}

}  // namespace

std::span<const ConfigField> configFields() {
  using P = PoolConfig;
  using R = ResolvedConfig;
  using enum FieldKind;
  // Never destroyed, because a static pool may use it while the process exits.
  static const auto* const table = new std::vector<ConfigField>{
      field<&P::corePoolSize, &R::corePoolSize>(
          "corePoolSize", count, everyPool, {"coreSize"},
          "Threads that are started before anything is queued, and kept when idle"),
      field<&P::maximumPoolSize, &R::maximumPoolSize>("maximumPoolSize", count, threadPoolsOnly,
                                                      {"maxPoolSize", "maxSize"},
                                                      "The most threads that the pool may have"),
      field<&P::keepAlive, &R::keepAlive>("keepAlive", duration, everyPool,
                                          {"keepAliveTime", "keepAliveSeconds"},
                                          "Idle time after which a surplus thread leaves"),
      field<&P::queueCapacity, &R::queueCapacity>(
          "queueCapacity", capacity, everyPool, {},
          "Tasks that may wait for a thread; 0 is direct hand-off"),
      field<&P::rejectHandler, &R::rejectHandler>(
          "rejectHandler", handler, everyPool,
          {"rejectedExecutionHandler", "rejectedHandlerType", "rejectionPolicy"},
          "What happens to a task for which there is no room"),
      field<&P::allowCoreThreadTimeOut, &R::allowCoreThreadTimeOut>(
          "allowCoreThreadTimeOut", flag, everyPool, {},
          "Whether idle core threads also leave after keepAlive"),
      field<&P::growth, &R::growth>("growth", growth, threadPoolsOnly, {},
                                    "When threads are added above the core size"),
      field<&P::blockTimeout, &R::blockTimeout>(
          "blockTimeout", timeout, everyPool, {},
          "How long the block handler waits before it throws"),
      field<&P::queueTimeout, &R::queueTimeout>(
          "queueTimeout", timeout, threadPoolsOnly, {},
          "A task that has waited this long is dropped unrun"),
      field<&P::runTimeout, &R::runTimeout>("runTimeout", timeout, everyPool, {},
                                            "A task that has run this long is asked to stop"),
      field<&P::drainTimeout, &R::drainTimeout>("drainTimeout", timeout, everyPool, {},
                                                "How long the destructor lets the queue drain"),
      field<&P::threadNamePrefix, &R::threadNamePrefix>("threadNamePrefix", text, everyPool,
                                                        {"threadName"},
                                                        "A worker's name is this and its number"),
  };
  return *table;
}

std::string ConfigField::format(const FieldValue& value) const {
  switch (kind) {
    case FieldKind::capacity:
      if (std::get<int>(value) == unbounded) return "unbounded";
      [[fallthrough]];
    case FieldKind::count:
      return std::to_string(std::get<int>(value));
    case FieldKind::duration:
    case FieldKind::timeout:
      return toString(std::get<Duration>(value));
    case FieldKind::flag:
      return std::get<bool>(value) ? "true" : "false";
    case FieldKind::handler:
      return std::get<RejectHandler>(value).name();
    case FieldKind::growth:
      return std::string(toString(std::get<Growth>(value)));
    case FieldKind::text:
      break;
  }
  return std::get<std::string>(value);
}

ResolvedConfig patched(ResolvedConfig base, const PoolConfig& patch) {
  for (const ConfigField& field : configFields()) {
    if (const std::optional<FieldValue> value = field.givenIn(patch)) field.assign(base, *value);
  }
  return base;
}

FieldList differingFields(const ResolvedConfig& a, const ResolvedConfig& b, PoolKind kind) {
  FieldList fields;
  if (a == b) return fields;
  for (const ConfigField& field : configFields()) {
    if (field.appliesTo(kind) && field.valueIn(a) != field.valueIn(b)) fields.push_back(&field);
  }
  return fields;
}

std::uint32_t configHash(const ResolvedConfig& config) {
  std::uint32_t hash = 2166136261U;  // FNV-1a, since `std::hash` may differ between builds
  for (const ConfigField& field : configFields()) {
    for (const char byte : field.format(field.valueIn(config)) + '\n') {
      hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619U;
    }
  }
  return hash;
}

}  // namespace livepool
