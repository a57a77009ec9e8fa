#pragma once

// Ending a pool, and waiting for its end. None of these may be called with a lock held.

#include <optional>
#include <string_view>
#include <vector>

#include "pool/pool_core.h"

namespace livepool::detail {

// An `occasion`, such as "a drain", has what is dropped logged.

void shutdown(PoolCore& pool, std::string_view occasion = {});
std::vector<Task> shutdownNow(PoolCore& pool);
/// `shutdownNow` for a caller that does not want the tasks. It works when memory has run out.
void stopAndDrop(PoolCore& pool, std::string_view occasion);
/// Asks each running task to stop, once.
void stopRunningTasks(PoolCore& pool) noexcept;
/// Ends the periodic timers that `shutdown` would, and leaves the pool running.
void stopRepeating(PoolCore& pool);

// These two throw on a thread that the pool would have to wait for.
bool awaitTermination(PoolCore& pool, Deadline deadline);
/// Returns the number of tasks ever accepted, once the pool is idle. A one-shot timer that falls
/// due before `horizon` is work too.
std::optional<std::int64_t> awaitIdle(PoolCore& pool, Deadline deadline, Deadline horizon = {});

}  // namespace livepool::detail
