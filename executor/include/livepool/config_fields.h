#pragma once

#include <livepool/pool_config.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace livepool {

enum class PoolKind { threadPool, scheduled };

/// The values that a field takes.
enum class FieldKind {
  count,     ///< `int`
  capacity,  ///< `int`, or `unbounded`
  duration,  ///< `Duration`
  timeout,   ///< `Duration`, or `off`
  flag,      ///< `bool`
  handler,   ///< `RejectHandler`
  growth,    ///< `Growth`
  text,      ///< `std::string`
};

using FieldValue = std::variant<int, Duration, bool, RejectHandler, Growth, std::string>;

/// One row of the field table, from which code, HTTP, files, etcd and the command line all work.
struct ConfigField {
  std::string_view name;
  FieldKind kind;
  /// Other names for it. One that ends in `Seconds` takes a bare number.
  std::vector<std::string_view> aliases;
  std::string_view description;
  bool appliesToScheduled;

  std::optional<FieldValue> (*givenIn)(const PoolConfig&);
  FieldValue (*valueIn)(const ResolvedConfig&);
  /// Sets the field, or unsets it. The value must hold the type that `kind` names.
  void (*give)(PoolConfig&, const std::optional<FieldValue>&);
  void (*assign)(ResolvedConfig&, const FieldValue&);

  bool appliesTo(PoolKind pool) const { return pool == PoolKind::threadPool || appliesToScheduled; }
  /// The standard spelling of a value: `8`, `unbounded`, `60s`, `off`, `true`, `callerRuns`.
  std::string format(const FieldValue& value) const;
};

using FieldList = std::vector<const ConfigField*>;

/// Every field, in `PoolConfig`'s order.
std::span<const ConfigField> configFields();

/// `base` with the fields that `patch` sets.
ResolvedConfig patched(ResolvedConfig base, const PoolConfig& patch);

/// The fields of a `kind` of pool in which two configs differ.
FieldList differingFields(const ResolvedConfig& a, const ResolvedConfig& b, PoolKind kind);

/// Equal for equal configs, in any process. 32 bits, so that a Prometheus sample holds it exactly.
std::uint32_t configHash(const ResolvedConfig& config);

/// Throws `InvalidConfig` for what no pool could take: a value out of range, or two fields of
/// `patch` that conflict.
void checkPatch(const PoolConfig& patch);

/// Whether `name` is 1 to 64 of `A-Z a-z 0-9 . _ -` and starts with a letter or digit.
bool isValidName(std::string_view name);

}  // namespace livepool
