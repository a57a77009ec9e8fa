#include "os/socket.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <charconv>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <system_error>

#include "text/spelling.h"

namespace livepool::admin {
namespace {

struct Address {
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  HostAndPort numeric() {
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "0";
    ::getnameinfo(get(), length, host, sizeof host, port, sizeof port,
                  NI_NUMERICHOST | NI_NUMERICSERV);
    return {host, std::stoi(port)};
  }
};

void switchOn(const FileDescriptor& socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket.get(), level, option, &on, sizeof on);
}

}  // namespace

std::optional<HostAndPort> splitHostAndPort(std::string_view text) {
  const bool bracketed = text.starts_with('[');
  const auto hostEnd = text.find(bracketed ? ']' : ':');
  if (hostEnd == std::string_view::npos) {
    return bracketed ? std::nullopt : std::optional(HostAndPort{std::string(text), {}});
  }
  const std::string host(bracketed ? text.substr(1, hostEnd - 1) : text.substr(0, hostEnd));
  const auto rest = text.substr(hostEnd + (bracketed ? 1 : 0));
  if (rest.empty()) return HostAndPort{host, {}};

  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(rest.begin() + 1, rest.end(), port);
  if (!rest.starts_with(':') || error != std::errc{} || end != rest.end()) return std::nullopt;
  return HostAndPort{host, port};
}

bool isLoopback(const std::string& host) {
  if (host.contains('\0')) return false;
  if (in_addr v4{}; ::inet_pton(AF_INET, host.c_str(), &v4) == 1) {
    return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  if (in6_addr v6{}; ::inet_pton(AF_INET6, host.c_str(), &v6) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&v6);
  }
  return lowercase(host) == "localhost";
}

ListeningSocket listenOn(const std::string& host, int port) {
  const std::string failure =
      "livepool cannot listen on " + excerpt(host) + ":" + std::to_string(port);
  if (port < 0 || port > UINT16_MAX) throw std::invalid_argument(failure + ": no such port");
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw std::invalid_argument(failure + ": " + ::gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);

  // A taken port must not send us on to the name's next address, where half the clients would look.
  int error = 0;
  for (; found != nullptr && error != EADDRINUSE; found = found->ai_next) {
    FileDescriptor socket(
        ::socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    // Not SO_REUSEPORT, with which a second process would silently take half the requests.
    if (socket) switchOn(socket, SOL_SOCKET, SO_REUSEADDR);
    Address bound;
    if (socket && ::bind(socket.get(), found->ai_addr, found->ai_addrlen) == 0 &&
        ::listen(socket.get(), SOMAXCONN) == 0 &&
        ::getsockname(socket.get(), bound.get(), &bound.length) == 0) {
      const auto address = bound.numeric();
      return {std::move(socket), *address.port, isLoopback(address.host)};
    }
    error = errno;
  }
  throw std::system_error(error, std::generic_category(), failure);
}

AcceptedSocket acceptFrom(const ListeningSocket& listener) {
  Address peer;
  FileDescriptor socket(
      ::accept4(listener.descriptor.get(), peer.get(), &peer.length, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!socket) return {FileDescriptor(), {}, errno};
  switchOn(socket, IPPROTO_TCP, TCP_NODELAY);
  return {std::move(socket), peer.numeric().host};
}

}  // namespace livepool::admin
