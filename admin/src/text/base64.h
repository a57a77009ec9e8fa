#pragma once

#include <string>

namespace livepool::admin {

std::string toBase64(std::string text);
/// Throws `std::runtime_error` if `encoded` is malformed.
std::string fromBase64(std::string encoded);

}  // namespace livepool::admin
