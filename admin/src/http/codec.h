#pragma once

#include <livepool/admin_api.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace livepool::admin {

using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

/// HTTP/1.1 from bytes to bytes: cpp-httplib's server with no socket and no thread. For one thread.
class HttpCodec {
 public:
  struct Answer {
    /// Each answer to one growing request starts with the bytes of the one before.
    std::string bytes;
    /// If not, more of the request is needed, and `bytes` is at most a "100 Continue".
    bool complete = false;
  };

  explicit HttpCodec(HttpHandler handler);
  ~HttpCodec();
  HttpCodec(const HttpCodec&) = delete;
  HttpCodec& operator=(const HttpCodec&) = delete;

  /// Answers the first request in `received`, and calls the handler only if that is whole and
  /// within the limits. If `late`, a request that is not whole gets 408.
  Answer answer(std::string_view received, const std::string& client, bool late = false);

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

/// "Not Found" for 404.
const char* reasonPhrase(int status);

std::string decodePathSegment(std::string_view text);
/// Also takes `+` for a space.
std::string decodeQueryComponent(std::string_view text);
std::string encodeUrlComponent(std::string_view text);

}  // namespace livepool::admin
