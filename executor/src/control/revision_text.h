#pragma once

#include <livepool/config_change.h>

#include <string>

namespace livepool::detail {

/// A revision as one line of the log.
std::string describe(const ConfigRevision& entry, const ConfigChange& change, PoolKind kind);

}  // namespace livepool::detail
