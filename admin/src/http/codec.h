#pragma once

#include <livepool/admin_api.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace livepool::admin {

/// Reads HTTP/1.1 requests: cpp-httplib's server with no socket and no thread. For one thread.
class RequestParser {
 public:
  /// With neither a request nor a refusal, more bytes are needed.
  struct Outcome {
    /// What to send first: at most a "100 Continue". Once given for a growing request, it stays.
    std::string interim{};
    /// Whole and within the limits. Its target is a path and query, whichever form it came in.
    std::optional<HttpRequest> request{};
    /// The bytes of the answer to one that cannot be served.
    std::string refusal{};
  };

  RequestParser();
  ~RequestParser();
  RequestParser(const RequestParser&) = delete;
  RequestParser& operator=(const RequestParser&) = delete;

  /// Reads the first request in `received`. If `late`, one that is not whole is refused with 408.
  Outcome parse(std::string_view received, const std::string& client, bool late = false);

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

/// The bytes that answer a request of `method`, as the last on its connection.
std::string encodeResponse(const HttpResponse& response, std::string_view method);

/// "Not Found" for 404.
const char* reasonPhrase(int status);

std::string decodePathSegment(std::string_view text);
/// Also takes `+` for a space.
std::string decodeQueryComponent(std::string_view text);
std::string encodeUrlComponent(std::string_view text);

}  // namespace livepool::admin
