#include <livepool/log.h>

#include <array>
#include <cstdio>

#include <livepool/detail/utf8.h>

namespace livepool {
namespace {

/// The length of the printable character that `text` starts with, or 0.
std::size_t printableLength(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead >= 0xf8 || text.size() < length) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (!detail::continuesCharacter(byte)) return 0;
    code = code << 6 | (static_cast<unsigned char>(byte) & 0x3fU);
  }
  // Below these are overlong forms and the C1 controls.
  constexpr std::array<char32_t, 5> least{0, 0, 0xa0, 0x800, 0x10000};
  const bool valid =
      code >= least.at(length) && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  const bool breaksOrReorders =
      (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return valid && !breaksOrReorders ? length : 0;
}

}  // namespace

void logToStderr(std::string_view line) {
  std::fprintf(stderr, "livepool: %.*s\n", static_cast<int>(line.size()), line.data());
}

std::string printable(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string safe;
  while (!text.empty()) {
    if (const std::size_t length = printableLength(text)) {
      safe += text.substr(0, length);
      text.remove_prefix(length);
    } else {
      const auto byte = static_cast<unsigned char>(text.front());
      safe += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
      text.remove_prefix(1);
    }
  }
  return safe;
}

}  // namespace livepool
