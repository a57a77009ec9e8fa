#include "text/base64.h"

#include <openssl/evp.h>

#include <algorithm>
#include <stdexcept>

namespace livepool::admin {
namespace {

unsigned char* bytesOf(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

std::string toBase64(std::string text) {
  std::string encoded(text.size() / 3 * 4 + 5, '\0');
  encoded.resize(EVP_EncodeBlock(bytesOf(encoded), bytesOf(text), static_cast<int>(text.size())));
  return encoded;
}

std::string fromBase64(std::string encoded) {
  std::string text(encoded.size() / 4 * 3 + 3, '\0');
  const auto size =
      EVP_DecodeBlock(bytesOf(text), bytesOf(encoded), static_cast<int>(encoded.size())) -
      std::ranges::count(encoded, '=');
  if (size < 0) throw std::runtime_error("a value is not base64");
  text.resize(size);
  return text;
}

}  // namespace livepool::admin
