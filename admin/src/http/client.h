#pragma once

#include <livepool/admin_api.h>
#include <livepool/etcd_source.h>

#include <chrono>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace livepool::admin {

/// No answer came. The request may or may not have been acted on.
class Unreachable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Requests to one server, one at a time. It verifies certificates, takes up its TLS files again
/// when they change, and follows no redirect.
class HttpClient {
 public:
  /// Takes the next piece of a body, and returns whether to go on.
  using Receiver = std::function<bool(std::string_view)>;

  /// `url` is `[http[s]://]host[:port][/prefix]`. Throws `std::invalid_argument`.
  HttpClient(const std::string& url, const ClientTls& tls, std::chrono::milliseconds timeout);
  ~HttpClient();
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;

  const std::string& url() const { return url_; }

  /// For a GET, POST, PATCH or DELETE. Throws `Unreachable` unless the whole answer comes within
  /// the timeout.
  HttpResponse send(const HttpRequest& request);
  /// Hands the body to `receiver` as it comes, whatever the status, until that returns false or the
  /// server has been quiet for `quietLimit`. Throws `Unreachable` if it ends in any other way.
  void stream(const HttpRequest& request, std::chrono::milliseconds quietLimit,
              const Receiver& receiver);
  /// From any thread: breaks the request that is under way, if it has connected.
  void interrupt();

 private:
  class Transport;
  std::string url_;
  std::unique_ptr<Transport> transport_;
};

}  // namespace livepool::admin
