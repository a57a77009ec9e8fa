#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace livepool {

/// Takes one line, without its newline. May be called from any thread.
using Log = std::function<void(std::string_view line)>;

/// The default `Log`: writes "livepool: <line>" to standard error.
void logToStderr(std::string_view line);

/// `text` as valid UTF-8 that is safe in a log line, a label or a terminal: control characters and
/// bytes that are not UTF-8 become `\xNN`.
std::string printable(std::string_view text);

}  // namespace livepool
