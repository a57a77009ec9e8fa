#pragma once

#include <livepool/detail/task_ops.h>

namespace livepool::detail {

/// Throws the `TaskCancelled` that explains `why`.
[[noreturn]] void throwNotRun(NotRun why);

}  // namespace livepool::detail
