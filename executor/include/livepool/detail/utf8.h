#pragma once

#include <string_view>

namespace livepool::detail {

constexpr bool continuesCharacter(char byte) {
  return (static_cast<unsigned char>(byte) >> 6) == 2;
}

/// At most `limit` bytes of `text`, not ending in the middle of a character.
constexpr std::string_view firstBytes(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return text;
  while (limit > 0 && continuesCharacter(text[limit])) --limit;
  return text.substr(0, limit);
}

}  // namespace livepool::detail
