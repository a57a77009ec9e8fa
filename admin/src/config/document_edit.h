#pragma once

#include <livepool/pool_config.h>

#include <string>
#include <string_view>

namespace livepool::admin {

/// `text` with `patch` written into the section of `pool`, which is added if need be. Comments,
/// layout and all other content stay as they are. Empty text becomes a new document. Throws
/// `DocumentError` if `text` or the result is bad, or if the edit would change anything else, as it
/// does where two pools share an anchor.
std::string editDocument(std::string text, std::string_view root, const std::string& pool,
                         const PoolConfig& patch);

}  // namespace livepool::admin
