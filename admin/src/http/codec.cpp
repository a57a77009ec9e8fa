#include "http/codec.h"

#include <array>
#include <chrono>
#include <format>

#include "http/private_httplib.h"
#include "http/problem.h"
#include "text/spelling.h"

namespace livepool::admin {
namespace {

constexpr std::size_t largestHead = std::size_t{32} * 1024;
/// Leaves room for the framing of a chunked body.
constexpr std::size_t largestRequest = largestHead + 2 * largestRequestBody;
constexpr std::string_view continueLine = "HTTP/1.1 100 Continue\r\n\r\n";

/// The size of the request line and headers, or of all that has come if they have not ended.
std::size_t headSize(std::string_view received) {
  return std::min(received.find("\r\n\r\n"), received.size());
}

/// Hides what httplib would act on unasked. It refuses an `Accept` that it cannot parse, serves
/// ranges, holds form-typed bodies (curl's default) to 8 KiB, and percent-decodes header values,
/// which would garble a token.
std::string withPlainHeaders(std::string_view received) {
  const auto head = received.substr(0, headSize(received));
  const auto lines = split(head, '\n');
  std::string plain(lines.front());
  for (const auto line : std::span(lines).subspan(1)) {
    plain += '\n';
    const std::string name = lowercase(line.substr(0, line.find(':')));
    if (name == "accept" || name == "range" || name == "content-type") plain += "Ignored-";
    for (const char c : line) plain += c == '%' ? "%25" : std::string(1, c);
  }
  return plain.append(received.substr(head.size()));
}

/// Reads what has arrived so far, and notes if the parser wanted more.
class MemoryStream final : public httplib::Stream {
 public:
  explicit MemoryStream(std::string input) : input_(std::move(input)) {}

  bool starved = false;
  std::string output;

  ssize_t read(char* into, size_t size) override {
    const std::size_t count = input_.copy(into, size, position_);
    position_ += count;
    starved = starved || count == 0;
    return count == 0 ? -1 : static_cast<ssize_t>(count);
  }
  ssize_t write(const char* from, size_t size) override {
    output.append(from, size);
    return static_cast<ssize_t>(size);
  }

  bool is_readable() const override { return position_ < input_.size(); }
  bool wait_readable() const override { return is_readable(); }
  bool wait_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return INVALID_SOCKET; }
  time_t duration() const override { return 0; }

 private:
  std::string input_;
  std::size_t position_ = 0;
};

/// For a request that never reached the handler.
HttpResponse refusal(int status) {
  switch (status) {
    case 408:
      return Problem(status, "the request did not arrive in time").response();
    case 413:
      return bodyTooLarge().response();
    case 414:
      return Problem(status, "the request line is longer than 8 KiB").response();
    case 415:
      return Problem(status, "send the body without a Content-Encoding").response();
    case 431:
      return Problem(status, "the headers are larger than 32 KiB").response();
    default:
      return Problem(status, "this is not an HTTP/1.1 request that can be served").response();
  }
}

std::string refusalBytes(int status, std::string_view received) {
  return encodeResponse(refusal(status), received.substr(0, received.find(' ')));
}

std::string currentDate() {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  return std::format("{:%a, %d %b %Y %T} GMT", now);
}

/// httplib knows `100-continue` only in lower case, and would honour it in HTTP/1.0 too.
void normaliseExpect(httplib::Request& request) {
  const std::string expectation = lowercase(request.get_header_value("Expect"));
  request.headers.erase("Expect");
  if (request.version == "HTTP/1.1") request.set_header("Expect", expectation);
}

/// In a target such as `http://host/path`, the host takes the place of the `Host` header.
void normaliseTarget(httplib::Request& request) {
  const std::string scheme = lowercase(request.target.substr(0, request.target.find("://")));
  if (scheme.size() == request.target.size() || (scheme != "http" && scheme != "https")) return;
  const std::string rest = request.target.substr(scheme.size() + 3);
  const auto hostEnd = std::min(rest.find_first_of("/?"), rest.size());
  request.headers.erase("Host");
  request.headers.emplace("Host", rest.substr(0, hostEnd));
  request.target = (rest[hostEnd] == '/' ? "" : "/") + rest.substr(hostEnd);
}

}  // namespace

class RequestParser::Server final : httplib::Server {
 public:
  Server() {
    set_payload_max_length(largestRequestBody);
    // Refuses before the body is sent, not after 64 KiB of it.
    set_pre_routing_handler([](const httplib::Request& in, httplib::Response& out) {
      if (in.get_header_value_u64("Content-Length") <= largestRequestBody) {
        return HandlerResponse::Unhandled;
      }
      out.status = 413;
      return HandlerResponse::Handled;
    });
    const Handler take = [this](const httplib::Request& in, httplib::Response&) {
      if (stream_->starved) return;
      outcome_.request = {.method = in.method,
                          .target = in.target,
                          .headers = {in.headers.begin(), in.headers.end()},
                          .body = in.body,
                          .client = in.remote_addr};
    };
    Get("/", take).Post("/", take).Put("/", take);
    Patch("/", take).Delete("/", take).Options("/", take);
    set_error_handler([this](const httplib::Request& in, httplib::Response& out) {
      if (!stream_->starved) outcome_.refusal = encodeResponse(refusal(out.status), in.method);
    });
  }

  Outcome process(std::string_view received, const std::string& client) {
    MemoryStream stream(withPlainHeaders(received));
    stream_ = &stream;
    outcome_ = {};
    bool closed = false;
    process_request(stream, client, 0, {}, 0, /*close_connection=*/true, closed,
                    [](httplib::Request& request) {
                      normaliseExpect(request);
                      normaliseTarget(request);
                      // One path for all: the handler routes by the target, and httplib's regular
                      // expressions would overflow the stack on a long one.
                      request.path = "/";
                    });
    stream_ = nullptr;
    if (stream.output.starts_with(continueLine)) outcome_.interim = continueLine;
    return std::move(outcome_);
  }

 private:
  const MemoryStream* stream_ = nullptr;
  Outcome outcome_;
};

RequestParser::RequestParser() : server_(std::make_unique<Server>()) {}

RequestParser::~RequestParser() = default;

RequestParser::Outcome RequestParser::parse(std::string_view received, const std::string& client,
                                            bool late) {
  if (std::min(received.find('\n'), received.size()) >= CPPHTTPLIB_MAX_LINE_LENGTH) {
    return {.refusal = refusalBytes(414, received)};
  }
  if (headSize(received) > largestHead) return {.refusal = refusalBytes(431, received)};
  Outcome outcome = server_->process(received, client);
  if (outcome.request || !outcome.refusal.empty()) return outcome;
  if (received.size() > largestRequest) {
    outcome.refusal = refusalBytes(413, received);
  } else if (late) {
    outcome.refusal = refusalBytes(408, received);
  }
  return outcome;
}

std::string encodeResponse(const HttpResponse& response, std::string_view method) {
  HttpHeaders headers{{"Date", currentDate()},
                      {"Connection", "close"},
                      {"Content-Type", response.contentType},
                      {"Content-Length", std::to_string(response.body.size())}};
  headers.insert(headers.end(), response.headers.begin(), response.headers.end());
  std::string bytes =
      "HTTP/1.1 " + std::to_string(response.status) + " " + reasonPhrase(response.status) + "\r\n";
  for (const auto& [name, value] : headers) {
    bytes.append(name).append(": ").append(value).append("\r\n");
  }
  bytes += "\r\n";
  if (method != "HEAD") bytes += response.body;
  return bytes;
}

const char* reasonPhrase(int status) { return httplib::status_message(status); }

std::string decodePathSegment(std::string_view text) {
  return httplib::decode_path_component(std::string(text));
}

std::string decodeQueryComponent(std::string_view text) {
  return httplib::decode_query_component(std::string(text));
}

std::string encodeUrlComponent(std::string_view text) {
  return httplib::encode_uri_component(std::string(text));
}

}  // namespace livepool::admin
