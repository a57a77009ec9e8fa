#pragma once

#include "control/upkeep.h"

namespace livepool::detail {

/// The work of a pool's destructor: it shuts the pool down, waits up to `drainTimeout`, stops what
/// is left, and joins every thread that is not waiting for the caller.
void close(PoolCore& pool, Upkeep& upkeep) noexcept;

}  // namespace livepool::detail
