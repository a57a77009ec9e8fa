#pragma once

#include <livepool/pool_config.h>

#include "invocation.h"

namespace livepool::cli {

/// The `field=value` arguments. Throws `UsageError` or `InvalidConfig`.
PoolConfig patchOf(const Invocation& invocation);

}  // namespace livepool::cli
