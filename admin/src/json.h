#pragma once

#include <livepool/config_fields.h>

#include <nlohmann/json.hpp>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "config/patch.h"

namespace livepool::admin {

using Json = nlohmann::ordered_json;

class MalformedJson : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws `MalformedJson`, also for nesting so deep that copying the value would be unsafe.
Json parseJson(std::string_view text);

/// The members of a JSON object, repeated keys included. Throws `MalformedJson` for anything else.
std::vector<Setting> parseJsonSettings(std::string_view text);

/// Bytes that are not UTF-8 are replaced, and all but ASCII is escaped, so a terminal can show it.
std::string dumpJson(const Json& value, int indent = -1);

Json toJson(const ConfigField& field, const FieldValue& value);
/// The fields that are set.
Json toJson(const PoolConfig& patch);
/// The fields that apply to a `kind` of pool.
Json toJson(const ResolvedConfig& config, PoolKind kind);

}  // namespace livepool::admin
