#include <cxxabi.h>
#include <livepool/detail/type_id.h>

#include <exception>

namespace livepool::detail {

const std::type_info& typeThrownBy(void (*thrower)()) noexcept {
  try {
    thrower();
  } catch (...) {
    return *abi::__cxa_current_exception_type();
  }
  std::terminate();
}

}  // namespace livepool::detail
