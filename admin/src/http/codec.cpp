#include "http/codec.h"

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

void copyInto(httplib::Response& out, HttpResponse response) {
  out.status = response.status;
  out.headers.insert(response.headers.begin(), response.headers.end());
  out.set_content(std::move(response.body), response.contentType);
}

/// For a request that was cut off, which httplib would call malformed, or not answer at all.
std::string refusalBytes(int status) {
  const HttpResponse response = refusal(status);
  return "HTTP/1.1 " + std::to_string(status) + " " + reasonPhrase(status) +
         "\r\nConnection: close\r\nContent-Type: " + response.contentType +
         "\r\nContent-Length: " + std::to_string(response.body.size()) + "\r\n\r\n" + response.body;
}

}  // namespace

class HttpCodec::Server final : httplib::Server {
 public:
  explicit Server(HttpHandler handler) : handler_(std::move(handler)) {
    set_payload_max_length(largestRequestBody);
    // Refuses before the body is sent, not after 64 KiB of it.
    set_pre_routing_handler([](const httplib::Request& in, httplib::Response& out) {
      if (in.get_header_value_u64("Content-Length") <= largestRequestBody) {
        return HandlerResponse::Unhandled;
      }
      out.status = 413;
      return HandlerResponse::Handled;
    });
    const Handler serve = [this](const httplib::Request& in, httplib::Response& out) {
      if (stream_->starved) return;
      copyInto(out, handler_({.method = in.method,
                              .target = in.target,
                              .headers = {in.headers.begin(), in.headers.end()},
                              .body = in.body,
                              .client = in.remote_addr}));
    };
    Get("/", serve).Post("/", serve).Put("/", serve);
    Patch("/", serve).Delete("/", serve).Options("/", serve);
    set_error_handler([](const httplib::Request&, httplib::Response& out) {
      if (out.body.empty()) copyInto(out, refusal(out.status));
    });
    // The last step before any answer is written.
    set_post_routing_handler(
        [this](const httplib::Request&, httplib::Response&) { complete_ = !stream_->starved; });
  }

  Answer process(std::string_view received, const std::string& client) {
    MemoryStream stream(withPlainHeaders(received));
    stream_ = &stream;
    complete_ = false;
    bool closed = false;
    // One path for all: the handler routes by the target, and httplib's regular expressions would
    // overflow the stack on a long one.
    process_request(stream, client, 0, {}, 0, /*close_connection=*/true, closed,
                    [](httplib::Request& request) { request.path = "/"; });
    stream_ = nullptr;
    if (complete_) return {std::move(stream.output), true};
    return {std::string(stream.output.starts_with(continueLine) ? continueLine : ""), false};
  }

 private:
  HttpHandler handler_;
  const MemoryStream* stream_ = nullptr;
  bool complete_ = false;
};

HttpCodec::HttpCodec(HttpHandler handler) : server_(std::make_unique<Server>(std::move(handler))) {}

HttpCodec::~HttpCodec() = default;

HttpCodec::Answer HttpCodec::answer(std::string_view received, const std::string& client,
                                    bool late) {
  if (std::min(received.find('\n'), received.size()) >= CPPHTTPLIB_MAX_LINE_LENGTH) {
    return {refusalBytes(414), true};
  }
  if (headSize(received) > largestHead) return {refusalBytes(431), true};
  Answer answer = server_->process(received, client);
  if (answer.complete) return answer;
  if (received.size() > largestRequest) return {answer.bytes + refusalBytes(413), true};
  return late ? Answer{answer.bytes + refusalBytes(408), true} : answer;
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
