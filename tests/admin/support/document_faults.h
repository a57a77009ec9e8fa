#pragma once

#include <string>

#include "config/document.h"

namespace livepool::admin {

/// The message of the `DocumentError` that `action` throws, for a file named "f".
template <class Action>
std::string faultOf(Action action) {
  try {
    action();
    return "no fault";
  } catch (const DocumentError& error) {
    return error.in("f");
  }
}

inline std::string faultIn(const std::string& text, const char* root = "pools") {
  return faultOf([&] { parseDocument(text, root); });
}

}  // namespace livepool::admin
