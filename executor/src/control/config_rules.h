#pragma once

#include <livepool/config_fields.h>
#include <livepool/pool_options.h>

#include <string>
#include <vector>

namespace livepool::detail {

/// Which configs one pool can take. Each check throws `InvalidConfig`.
class ConfigRules {
 public:
  /// Checks the name and the options, which must outlive it.
  ConfigRules(const std::string& poolName, PoolKind kind, const PoolOptions& options);

  PoolKind kind() const noexcept { return kind_; }
  const std::vector<std::string>& handlerNames() const noexcept { return handlerNames_; }

  /// A constructor's config, checked and with the defaults filled in.
  ResolvedConfig resolve(const PoolConfig& given) const;
  /// `base` with the fields of `patch`, and those that follow from them.
  ResolvedConfig apply(const ResolvedConfig& base, const PoolConfig& patch) const;

  /// Each field on its own.
  void checkFields(const PoolConfig& patch) const;
  /// The fields together, and the program's veto. A conflict is blamed on a field of `cause`.
  void checkWhole(const ResolvedConfig& config, const PoolConfig& cause) const;

 private:
  const std::string& poolName_;
  PoolKind kind_;
  const PoolOptions& options_;
  std::vector<std::string> handlerNames_;
};

}  // namespace livepool::detail
