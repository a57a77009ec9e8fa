#pragma once

#include <livepool/admin_api.h>

#include <optional>
#include <string>
#include <string_view>

namespace livepool::admin {

/// `given` without the white space around it. Throws `std::invalid_argument`, which names `origin`
/// and does not quote it, if it is empty or no header could carry it.
std::string checkedToken(std::string_view given, const std::string& origin);

/// `given`, or else `LIVEPOOL_ADMIN_TOKEN`, as `checkedToken` makes it.
std::optional<std::string> resolveToken(const std::optional<std::string>& given);

/// Who may use the routes that are not open. The peer's address has no say: behind a sidecar proxy
/// every peer is local.
class AccessRules {
 public:
  AccessRules(const std::optional<std::string>& token, bool boundToLoopback)
      : token_(resolveToken(token)), boundToLoopback_(boundToLoopback) {}

  /// Throws a `Problem` of 401 or 403.
  void check(const HttpHeaders& headers) const;

 private:
  std::optional<std::string> token_;
  bool boundToLoopback_;
};

}  // namespace livepool::admin
