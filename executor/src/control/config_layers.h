#pragma once

#include <livepool/config_change.h>
#include <livepool/detail/deadline.h>

#include "control/config_rules.h"

namespace livepool::detail {

/// Where a pool's settings come from, as a value. Each layer is the one before with more on top.
struct ConfigLayers {
  explicit ConfigLayers(const ResolvedConfig& initial)
      : inCode(initial), declared(initial), lasting(initial), inForce(initial) {}

  /// The layers after `change`, or `InvalidConfig`. `lasting` is checked as well as `inForce`, so
  /// that ending a temporary change can never fail.
  ConfigLayers after(const ConfigChange& change, const ConfigRules& rules) const;
  void endTemporary();

  ResolvedConfig inCode;
  /// With files and etcd.
  ResolvedConfig declared;
  /// With lasting overrides.
  ResolvedConfig lasting;
  /// With the temporary overlay, which is whatever differs from `lasting`.
  ResolvedConfig inForce;

  Deadline revertDeadline = never;
  std::optional<std::chrono::system_clock::time_point> revertAt;
};

}  // namespace livepool::detail
