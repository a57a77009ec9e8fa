// libFuzzer's entry point. LIVEPOOL_FUZZ_TARGET names the parser.

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("LIVEPOOL_FUZZ_TARGET");
  static const auto target = livepool::fuzz::targets().at(name != nullptr ? name : "document");
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
