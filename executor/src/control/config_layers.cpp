#include "control/config_layers.h"

#include <livepool/errors.h>

namespace livepool::detail {
namespace {

/// Checks a layer that is not the one in force, and says why that matters.
void checkBeneath(const ResolvedConfig& layer, const PoolConfig& cause, const ConfigRules& rules,
                  const std::string& context) {
  try {
    rules.checkWhole(layer, cause);
  } catch (const InvalidConfig& error) {
    if (error.field().empty()) throw;
    const std::string problem = error.what() + error.field().size() + 2;
    throw InvalidConfig(error.field(), problem + " (" + context + ")");
  }
}

}  // namespace

ConfigLayers ConfigLayers::after(const ConfigChange& change, const ConfigRules& rules) const {
  rules.checkFields(change.set);
  PoolConfig patch = change.set;
  for (const ConfigField* field : change.restore) {
    if (field->appliesTo(rules.kind())) field->give(patch, field->valueIn(inCode));
  }

  ConfigLayers next = *this;
  if (change.clearOverrides) next.lasting = next.inForce = declared;
  next.inForce = rules.apply(next.inForce, patch);

  if (change.revertAfter) {
    if (*change.revertAfter <= Duration{} || *change.revertAfter > longestRevertAfter) {
      throw InvalidConfig("revertAfter", "must be above 0s and at most " +
                                             toString(Duration(longestRevertAfter)) + ", not " +
                                             toString(*change.revertAfter));
    }
    rules.checkWhole(next.inForce, patch);
    next.revertDeadline = deadlineAfter(*change.revertAfter);
    next.revertAt = std::chrono::system_clock::now() + *change.revertAfter;
  } else {
    next.lasting = rules.apply(next.lasting, patch);
    if (change.source == ChangeSource::code) next.inCode = rules.apply(inCode, patch);
    if (change.source != ChangeSource::http) next.declared = rules.apply(declared, patch);

    if (next.inForce == next.lasting) {
      rules.checkWhole(next.lasting, patch);
    } else {
      checkBeneath(next.lasting, patch, rules, "as it will be when the temporary change ends");
      if (!rules.allows(next.inForce)) next.inForce = next.lasting;
    }
    // A document that works only thanks to an override would stop the next start.
    const bool fromDocument =
        change.source == ChangeSource::file || change.source == ChangeSource::etcd;
    if (fromDocument && next.declared != next.lasting && rules.allows(declared)) {
      checkBeneath(next.declared, patch, rules, "as it would be after a restart");
    }
  }
  if (next.inForce == next.lasting) next.endTemporary();
  return next;
}

void ConfigLayers::endTemporary() {
  inForce = lasting;
  revertDeadline = never;
  revertAt.reset();
}

}  // namespace livepool::detail
