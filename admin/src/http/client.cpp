#include "http/client.h"

#include <climits>
#include <fstream>
#include <locale>
#include <mutex>

#include "http/private_httplib.h"
#include "http/tls.h"
#include "os/socket.h"
#include "text/spelling.h"

namespace livepool::admin {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

/// Short, because nothing can interrupt a client while it connects.
constexpr milliseconds connectLimit{2000};
constexpr std::size_t largestAnswer = std::size_t{64} * 1024 * 1024;

struct Url {
  bool secure = false;
  std::string host;
  int port = 0;
  std::string prefix;
};

Url parseUrl(std::string_view text) {
  if (text.find('@') != std::string_view::npos) {
    throw std::invalid_argument("a URL must not hold a user or a password");
  }
  auto rest = text;
  const bool secure = rest.starts_with("https://");
  if (secure || rest.starts_with("http://")) rest.remove_prefix(rest.find("//") + 2);
  while (rest.ends_with('/')) rest.remove_suffix(1);
  const auto authority = rest.substr(0, rest.find('/'));
  const auto address = splitHostAndPort(authority);
  if (!address || address->host.empty() || rest.find_first_of("?# ") != std::string_view::npos) {
    throw std::invalid_argument(inQuotes(text) + " is not a URL such as http://host:port");
  }
  return {secure, address->host, address->port.value_or(secure ? 443 : 80),
          std::string(rest.substr(authority.size()))};
}

/// Each thread's first request compiles a regular expression, and libstdc++ fills a table for that
/// with no lock. Once it is full, it is only read.
void fillNarrowingTable() {
  const auto& characters = std::use_facet<std::ctype<char>>(std::locale());
  for (int c = 1; c <= UCHAR_MAX; ++c) characters.narrow(static_cast<char>(c), '\0');
}

std::unique_ptr<httplib::ClientImpl> makeClient(const Url& url, const ClientTls& tls) {
  static std::once_flag once;
  std::call_once(once, fillNarrowingTable);
  if (!url.secure) return std::make_unique<httplib::ClientImpl>(url.host, url.port);
  if (!tls.caFile.empty() && !std::ifstream(tls.caFile)) {
    throw std::invalid_argument("cannot read the CA file " + printable(tls.caFile));
  }
  initialiseOpenSsl();
  auto client =
      std::make_unique<httplib::SSLClient>(url.host, url.port, tls.certificateFile, tls.keyFile);
  if (!client->is_valid() || tls.certificateFile.empty() != tls.keyFile.empty()) {
    throw std::invalid_argument("cannot use " + inQuotes(tls.certificateFile) + " and " +
                                inQuotes(tls.keyFile) + " as a PEM certificate and its key");
  }
  if (!tls.caFile.empty()) client->set_ca_cert_path(tls.caFile);
  return client;
}

}  // namespace

struct HttpClient::Transport {
  Url url;
  milliseconds timeout;
  std::unique_ptr<httplib::ClientImpl> client;

  /// Returns `Error::Canceled` if `receiver` ended it. A `wholeLimit` of zero is none.
  httplib::Error exchange(const HttpRequest& request, httplib::Response& response,
                          milliseconds quietLimit, milliseconds wholeLimit,
                          const Receiver& receiver) const {
    client->set_read_timeout(quietLimit);
    client->set_max_timeout(wholeLimit);
    httplib::Request out;
    out.method = request.method;
    out.path = url.prefix + request.target;
    out.headers.insert(request.headers.begin(), request.headers.end());
    out.body = request.body;
    if (!out.body.empty()) out.set_header("Content-Type", "application/json");
    out.start_time_ = Clock::now();
    out.content_receiver = [&](const char* bytes, std::size_t size, std::size_t, std::size_t) {
      return receiver({bytes, size});
    };
    auto error = httplib::Error::Success;
    client->send(out, response, error);
    return error;
  }
};

HttpClient::HttpClient(const std::string& url, const ClientTls& tls, milliseconds timeout)
    : url_(url), transport_(new Transport{parseUrl(url), timeout, nullptr}) {
  auto& client = transport_->client = makeClient(transport_->url, tls);
  client->set_connection_timeout(std::min(timeout, connectLimit));
  client->set_write_timeout(timeout);
  client->set_tcp_nodelay(true);
  client->set_path_encode(false);
}

HttpClient::~HttpClient() = default;

HttpResponse HttpClient::send(const HttpRequest& request) {
  httplib::Response response;
  std::string body;
  const auto limit = transport_->timeout;
  const auto error = transport_->exchange(request, response, limit, limit, [&](auto piece) {
    return body.append(piece).size() <= largestAnswer;
  });
  if (error == httplib::Error::Canceled) throw Unreachable("the answer is larger than 64 MiB");
  if (error != httplib::Error::Success) throw Unreachable(httplib::to_string(error));
  return {response.status, response.get_header_value("Content-Type"),
          HttpHeaders(response.headers.begin(), response.headers.end()), std::move(body)};
}

void HttpClient::stream(const HttpRequest& request, milliseconds quietLimit,
                        const Receiver& receiver) {
  httplib::Response response;
  auto lastHeard = Clock::time_point::max();
  const auto error = transport_->exchange(request, response, quietLimit, {}, [&](auto piece) {
    const bool goOn = receiver(piece);
    lastHeard = Clock::now();
    return goOn;
  });
  // httplib reports a timeout and a broken connection alike.
  if (error == httplib::Error::Canceled || Clock::now() - quietLimit >= lastHeard) return;
  throw Unreachable(error == httplib::Error::Success ? "the server ended the stream"
                                                     : httplib::to_string(error));
}

void HttpClient::interrupt() { transport_->client->stop(); }

}  // namespace livepool::admin
