#pragma once

#include <type_traits>
#include <typeinfo>

namespace livepool::detail {

/// Stands for `T`, whose own type information may never have been emitted.
template <class T>
struct TypeTag {};

const std::type_info& typeThrownBy(void (*thrower)()) noexcept;

/// Identifies `T` as `typeid` does, across shared libraries too. Code that is built with and
/// without `-fno-rtti` gets equal answers, because exceptions carry their type in both.
template <class T>
const std::type_info& typeId() noexcept {
  using Tag = TypeTag<std::remove_cv_t<T>>;
#ifdef __cpp_rtti
  return typeid(Tag);
#else
  static const std::type_info& type = typeThrownBy([] { throw Tag(); });
  return type;
#endif
}

}  // namespace livepool::detail
