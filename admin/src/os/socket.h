#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/file_descriptor.h"

namespace livepool::admin {

struct HostAndPort {
  /// An IPv6 address has no brackets here.
  std::string host;
  std::optional<int> port;
};

/// Splits `host`, `host:port` or `[::1]:port`. Nothing if it is malformed.
std::optional<HostAndPort> splitHostAndPort(std::string_view text);

/// Whether `host` is `localhost` or a loopback address. It asks no resolver.
bool isLoopback(const std::string& host);

struct ListeningSocket {
  /// Non-blocking.
  FileDescriptor descriptor;
  int port = 0;
  bool onLoopback = false;
};

/// Throws `std::system_error`, or `std::invalid_argument` for a host or port that cannot be.
ListeningSocket listenOn(const std::string& host, int port);

struct AcceptedSocket {
  /// Non-blocking. None if `error` says why.
  FileDescriptor descriptor;
  std::string peer;
  int error = 0;
};

AcceptedSocket acceptFrom(const ListeningSocket& listener);

}  // namespace livepool::admin
