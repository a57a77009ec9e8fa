#pragma once

#include <livepool/admin_api.h>

#include <string_view>

#include "text/spelling.h"

namespace livepool::admin {

/// Every value of the header `name`, which is given in lower case.
inline Names headerValues(const HttpHeaders& headers, std::string_view name) {
  Names values;
  for (const auto& [key, value] : headers) {
    if (lowercase(key) == name) values.push_back(trimmed(value));
  }
  return values;
}

}  // namespace livepool::admin
