#include "api/access.h"

#include <openssl/crypto.h>

#include <algorithm>
#include <cstdlib>

#include "http/headers.h"
#include "http/problem.h"
#include "os/socket.h"

namespace livepool::admin {
namespace {

constexpr const char* tokenVariable = "LIVEPOOL_ADMIN_TOKEN";

/// Takes the same time wherever the two differ.
bool isSameSecret(std::string_view presented, const std::string& secret) {
  std::string sameLength(presented);
  sameLength.resize(secret.size());
  const bool equal = CRYPTO_memcmp(sameLength.data(), secret.data(), secret.size()) == 0;
  return equal && presented.size() == secret.size();
}

void checkBearer(const HttpHeaders& headers, const std::string& token) {
  constexpr std::string_view scheme = "bearer ";
  const auto values = headerValues(headers, "authorization");
  const bool presented = values.size() == 1 && lowercase(values[0]).starts_with(scheme);
  if (presented && isSameSecret(trimmed(values[0].substr(scheme.size())), token)) return;
  throw Problem(401,
                presented ? "the token is wrong"
                          : "send the admin token in the header 'Authorization: Bearer <token>'",
                {}, {{"WWW-Authenticate", "Bearer realm=\"livepool\""}});
}

bool isLocalHost(std::string_view authority) {
  const auto address = splitHostAndPort(authority);
  return address && isLoopback(address->host);
}

bool isLocalOrigin(std::string_view origin) {
  return (origin.starts_with("http://") || origin.starts_with("https://")) &&
         isLocalHost(origin.substr(origin.find("//") + 2));
}

Problem forbidden(const std::string& cause) {
  return {403, cause + ", and no token is set. Set " + tokenVariable +
                   " in the program's environment, or .token in its options, and send " +
                   "'Authorization: Bearer <token>'"};
}

}  // namespace

std::string checkedToken(std::string_view given, const std::string& origin) {
  // A secret made with `echo` ends in a newline.
  std::string token(trimmed(given));
  if (token.empty()) throw std::invalid_argument(origin + " is empty; give it a value or unset it");
  if (!std::ranges::all_of(token, [](char c) { return c >= ' ' && c <= '~'; })) {
    throw std::invalid_argument(origin + " must be printable ASCII, to fit in an HTTP header");
  }
  return token;
}

std::optional<std::string> resolveToken(const std::optional<std::string>& given) {
  if (given) return checkedToken(*given, "the admin token");
  const char* inherited = std::getenv(tokenVariable);
  return inherited ? std::optional(checkedToken(inherited, tokenVariable)) : std::nullopt;
}

void AccessRules::check(const HttpHeaders& headers) const {
  if (token_) return checkBearer(headers, *token_);
  if (!boundToLoopback_) throw forbidden("this server is not bound to loopback");
  // A proxy on this machine may give anybody's request a local Host, as nginx does by default.
  for (const std::string name : {"Forwarded", "X-Forwarded-For", "X-Real-IP", "Via"}) {
    if (!headerValues(headers, lowercase(name)).empty()) {
      throw forbidden("the request came through a proxy (it has the header " + name + ")");
    }
  }
  // These two keep out a web page in the operator's browser, even one whose name resolves to us.
  const auto hosts = headerValues(headers, "host");
  if (hosts.size() != 1 || !isLocalHost(hosts[0])) throw forbidden("the Host is not local");
  if (!std::ranges::all_of(headerValues(headers, "origin"), isLocalOrigin)) {
    throw forbidden("the Origin is not local");
  }
}

}  // namespace livepool::admin
