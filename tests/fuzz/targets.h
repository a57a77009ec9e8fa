#pragma once

#include <map>
#include <string>
#include <string_view>

namespace livepool::fuzz {

/// Feeds any bytes to one parser, and checks a property of whatever that accepts. Returns whether
/// it accepted them. A broken property, like any exception but the parser's refusal, is thrown.
using Target = bool (*)(std::string_view input);

/// By the name of their folder under seeds/.
const std::map<std::string, Target>& targets();

}  // namespace livepool::fuzz
