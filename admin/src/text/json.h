#pragma once

#include <nlohmann/json.hpp>

#include <stdexcept>
#include <string>
#include <string_view>

namespace livepool::admin {

using Json = nlohmann::ordered_json;

class MalformedJson : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The library's `error`, worded for a user.
MalformedJson malformed(const Json::exception& error);

/// Throws `MalformedJson`, also for nesting so deep that copying the value would be unsafe.
Json parseJson(std::string_view text);

/// Bytes that are not UTF-8 are replaced, and all but ASCII is escaped, so a terminal can show it.
std::string dumpJson(const Json& value, int indent = -1);

}  // namespace livepool::admin
