#pragma once

// Parses the kernel's files. A stream's `>>` would follow the program's locale.

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>

namespace livepool::os {

/// Removes from `line` what comes before its first space, and that space. Returns the former.
inline std::string_view takeField(std::string_view& line) noexcept {
  const std::string_view field = line.substr(0, line.find(' '));
  line.remove_prefix(std::min(line.size(), field.size() + 1));
  return field;
}

/// The number that `text` starts with, or 0.
inline std::int64_t numberIn(std::string_view text) noexcept {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace livepool::os
