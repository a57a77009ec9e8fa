#pragma once

#include "invocation.h"
#include "output.h"

/// Changes as a person reads them, from the documents of the server.
namespace livepool::cli {

/// `{"pool", "dryRun", "revertAfter"}`, to which the answer is added.
Json describeRequest(const Invocation& invocation);
void showChange(const Json& change);
void showHistory(const Json& history);
/// Of a pool's document.
void showTemporaryChanges(const Json& pool);

}  // namespace livepool::cli
