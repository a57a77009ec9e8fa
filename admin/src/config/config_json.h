#pragma once

#include <livepool/config_fields.h>

#include <string_view>
#include <vector>

#include "config/patch.h"
#include "text/json.h"

namespace livepool::admin {

/// The members of a JSON object, repeated keys included. Throws `MalformedJson` for anything else.
std::vector<Setting> parseJsonSettings(std::string_view text);

Json toJson(const ConfigField& field, const FieldValue& value);
/// The fields that are set.
Json toJson(const PoolConfig& patch);
/// The fields that apply to a `kind` of pool.
Json toJson(const ResolvedConfig& config, PoolKind kind);

}  // namespace livepool::admin
