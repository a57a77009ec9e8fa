#pragma once

#include <livepool/config_change.h>
#include <livepool/detail/deadline.h>

#include <vector>

#include "control/config_check.h"

namespace livepool::detail {

/// The temporary changes that lie over a pool's lasting values, each with its own deadline.
///
/// Every config to which the deadlines lead is valid, so that a revert cannot fail. `add` refuses
/// what would break that, and `endConflicts` restores it after the lasting values have changed.
class TemporaryChanges {
 public:
  explicit TemporaryChanges(const ConfigRules& rules) noexcept : rules_(&rules) {}

  /// Oldest first. Where two have a field, the later is in force.
  const std::vector<TemporaryChange>& all() const noexcept { return changes_; }
  /// Throws `InvalidConfig`, blaming `parameter`, if nothing is left of it.
  const TemporaryChange& madeBy(std::uint64_t revision, const char* parameter) const;
  /// Those that any of them has.
  FieldList fields() const;
  /// Null if there is none.
  const TemporaryChange* nextToEnd() const noexcept;
  /// What is in force over `lasting` once the deadlines up to `time` have passed.
  ResolvedConfig over(const ResolvedConfig& lasting, Deadline time = Deadline::min()) const;

  /// Leaves out a change that would alter no value at any time. Throws `InvalidConfig`, or
  /// `ChangeTooLong` if it would be valid for a shorter time.
  void add(TemporaryChange change, const ResolvedConfig& lasting, Deadline now, ConfigCheck& check);

  /// `values` have become lasting.
  void yieldTo(const PoolConfig& values);
  /// The same for one of these changes. The later ones stay on top of it.
  void yieldTo(const TemporaryChange& kept);
  /// Ends as few fields as it takes. `lasting` must be valid.
  void endConflicts(const ResolvedConfig& lasting, ConfigCheck& check);
  /// `endConflicts` must follow, unless there are none.
  void replaceAllWith(std::vector<TemporaryChange> changes);
  void expire(Deadline now);

  /// What has ended since the last call.
  std::vector<Ending> takeEndings() noexcept { return std::exchange(endings_, {}); }

 private:
  /// The present and each deadline, in order.
  std::vector<Deadline> moments() const;
  /// Ends each field for which `howItEnds(change, field)` gives a way.
  template <class HowItEnds>
  void end(HowItEnds howItEnds);
  void note(const TemporaryChange& change, const ConfigField& field, Ending::How how);
  void endInForceAt(Deadline time, const FieldList& fields);

  const ConfigRules* rules_;
  std::vector<TemporaryChange> changes_;
  std::vector<Ending> endings_;
};

}  // namespace livepool::detail
