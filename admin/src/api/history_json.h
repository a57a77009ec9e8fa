#pragma once

#include <livepool/managed_pool.h>

#include "text/json.h"

namespace livepool::admin {

Json historyJson(const ManagedPool& pool);
/// What a change did, or would do.
Json explanationJson(const ChangeResult& result, PoolKind kind);

}  // namespace livepool::admin
