#pragma once

#include <livepool/pool_config.h>

#include "invocation.h"
#include "output.h"

namespace livepool::cli {

/// The `field=value` arguments. Throws `UsageError` or `InvalidConfig`.
PoolConfig patchOf(const Invocation& invocation);

/// `{"pool", "dryRun", "changed": {field: {"from", "to"}}, "config"}`, from two flat configs.
Json describeChange(const Invocation& invocation, const Json& before, const Json& after);
void showChange(const Json& change);

}  // namespace livepool::cli
