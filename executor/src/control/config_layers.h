#pragma once

#include "control/lasting_layers.h"
#include "control/temporary_changes.h"

namespace livepool::detail {

/// Where a pool's settings come from, as a value, and what each kind of change does to that.
///
/// Three things are always valid: what is declared, so that a reset cannot be refused; what lasts;
/// and each config to which the temporary changes lead. A member that throws `InvalidConfig` leaves
/// the object spoilt, so a change is made on a copy.
class ConfigLayers {
 public:
  ConfigLayers(const ConfigRules& rules, const ResolvedConfig& initial)
      : declared(initial),
        lasting(initial),
        inForce(initial),
        rules_(&rules),
        layers_(rules, initial),
        temporary_(rules) {}

  void setFromCode(const PoolConfig& values, Deadline now);
  void setFromDocument(const ConfigChange& change, Deadline now);
  void setOverride(const PoolConfig& values, Deadline now);
  void setTemporarily(TemporaryChange change, Deadline now);
  void keep(std::uint64_t revision, Deadline now);
  void rollBackTo(const ResolvedConfig& lastingThen, std::vector<TemporaryChange> stillDue);
  void clearOverrides();
  void expire(Deadline now);

  const TemporaryChanges& temporary() const noexcept { return temporary_; }
  std::vector<Ending> takeEndings() noexcept { return temporary_.takeEndings(); }

  /// What code, files and etcd say.
  ResolvedConfig declared;
  /// With lasting overrides.
  ResolvedConfig lasting;
  /// With temporary changes.
  ResolvedConfig inForce;
  /// When the next of those ends.
  Deadline revertDeadline = never;

 private:
  void overrideToReach(const ResolvedConfig& target);
  void requireValidLasting(const PoolConfig& values, Deadline now, ConfigCheck& check);
  void requireValidStart(const LastingLayers& before, bool isEtcdUp, ConfigCheck& check) const;
  void finishLastingChange(ConfigCheck& check);
  void update();

  const ConfigRules* rules_;
  LastingLayers layers_;
  TemporaryChanges temporary_;
};

}  // namespace livepool::detail
