#pragma once

#include <livepool/errors.h>

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "control/config_rules.h"

namespace livepool::detail {

/// Judges the configs to which one change could lead. It asks the program's `validate` once for
/// each.
class ConfigCheck {
 public:
  /// A conflict is blamed on a field of `cause`.
  ConfigCheck(const ConfigRules& rules, const PoolConfig& cause) : rules_(rules), cause_(cause) {}

  std::optional<InvalidConfig> faultOf(const ResolvedConfig& config);
  bool allows(const ResolvedConfig& config) { return !faultOf(config); }

 private:
  const ConfigRules& rules_;
  const PoolConfig& cause_;
  std::vector<std::pair<ResolvedConfig, std::optional<InvalidConfig>>> judged_;
};

/// `fault`, with when or why it would arise.
InvalidConfig inContext(const InvalidConfig& fault, const std::string& context);

/// The fewest of `fields` for which `suffices` holds; all of them if there are no such.
FieldList fewestThat(const FieldList& fields,
                     const std::function<bool(const FieldList&)>& suffices);

FieldList fieldsIn(const PoolConfig& patch);
PoolConfig valuesOf(const ResolvedConfig& config, const FieldList& fields);

}  // namespace livepool::detail
