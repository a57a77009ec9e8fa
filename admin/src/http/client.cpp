#include "http/client.h"

#include <climits>
#include <locale>
#include <mutex>

#include "http/private_httplib.h"
#include "http/tls.h"
#include "os/loaded_files.h"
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
  if (text.contains('@')) {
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

std::shared_ptr<httplib::ClientImpl> makeClient(const Url& url, const ClientTls& tls) {
  static std::once_flag once;
  std::call_once(once, fillNarrowingTable);
  if (!url.secure) return std::make_shared<httplib::ClientImpl>(url.host, url.port);
  initialiseOpenSsl();
  auto client =
      std::make_shared<httplib::SSLClient>(url.host, url.port, tls.certificateFile, tls.keyFile);
  if (!client->is_valid() || tls.certificateFile.empty() != tls.keyFile.empty()) {
    throw std::invalid_argument("cannot use " + inQuotes(tls.certificateFile) + " and " +
                                inQuotes(tls.keyFile) + " as a PEM certificate and its key");
  }
  auto* const context = static_cast<SSL_CTX*>(client->tls_context());
  if (!tls.caFile.empty()) {
    // httplib reads it only at the first request, when the client that worked has gone.
    if (SSL_CTX_load_verify_file(context, tls.caFile.c_str()) != 1) {
      ERR_clear_error();
      throw std::invalid_argument("cannot read the CA file " + printable(tls.caFile) +
                                  " as PEM certificates");
    }
    client->set_ca_cert_path(tls.caFile);
  }
  // As in curl and etcdctl, a certificate in the trust file need not be a root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
  return client;
}

/// httplib's general `send` can be given a time limit only through a private field.
httplib::Result sendByMethod(httplib::ClientImpl& client, const std::string& path,
                             const HttpRequest& request, const HttpClient::Receiver& receiver) {
  const httplib::Headers headers(request.headers.begin(), request.headers.end());
  const std::string type = request.body.empty() ? "" : "application/json";
  const httplib::ContentReceiver take = [&](const char* bytes, std::size_t size) {
    return receiver({bytes, size});
  };
  if (request.method == "GET") return client.Get(path, headers, take);
  if (request.method == "POST") return client.Post(path, headers, request.body, type, take);
  if (request.method == "PATCH") return client.Patch(path, headers, request.body, type, take);
  if (request.method != "DELETE") throw std::logic_error("cannot send " + request.method);
  auto result = client.Delete(path, headers, request.body, type);
  if (result && !receiver(result->body)) return {nullptr, httplib::Error::Canceled};
  return result;
}

}  // namespace

class HttpClient::Transport {
 public:
  Transport(const Url& url, const ClientTls& tls, milliseconds timeout)
      : prefix_(url.prefix),
        timeout_(timeout),
        client_({tls.caFile, tls.certificateFile, tls.keyFile},
                [url, tls] { return makeClient(url, tls); }) {}

  milliseconds timeout() const { return timeout_; }

  /// Fails with `Error::Canceled` if `receiver` ended it. A `wholeLimit` of zero is none.
  httplib::Result exchange(const HttpRequest& request, milliseconds quietLimit,
                           milliseconds wholeLimit, const Receiver& receiver) {
    const auto client = client_.current();
    client->set_connection_timeout(std::min(timeout_, connectLimit));
    client->set_write_timeout(timeout_);
    client->set_read_timeout(quietLimit);
    client->set_max_timeout(wholeLimit);
    client->set_tcp_nodelay(true);
    client->set_path_encode(false);
    {
      const std::lock_guard lock(mutex_);
      inUse_ = client;
    }
    return sendByMethod(*client, prefix_ + request.target, request, receiver);
  }

  Unreachable failure(httplib::Error error) const {
    const std::string& fault = client_.fault();
    return Unreachable(httplib::to_string(error) +
                       (fault.empty() ? "" : "; the old TLS files are still in use: " + fault));
  }

  void interrupt() {
    const std::lock_guard lock(mutex_);
    if (inUse_) inUse_->stop();
  }

 private:
  std::string prefix_;
  milliseconds timeout_;
  LoadedFiles<std::shared_ptr<httplib::ClientImpl>> client_;
  std::mutex mutex_;
  std::shared_ptr<httplib::ClientImpl> inUse_;
};

HttpClient::HttpClient(const std::string& url, const ClientTls& tls, milliseconds timeout)
    : url_(url),
      transport_(std::make_unique<Transport>(
          parseUrl(url),
          ClientTls{anchored(tls.caFile), anchored(tls.certificateFile), anchored(tls.keyFile)},
          timeout)) {}

HttpClient::~HttpClient() = default;

HttpResponse HttpClient::send(const HttpRequest& request) {
  std::string body;
  const auto limit = transport_->timeout();
  const auto result = transport_->exchange(request, limit, limit, [&](auto piece) {
    return body.append(piece).size() <= largestAnswer;
  });
  if (result.error() == httplib::Error::Canceled) {
    throw Unreachable("the answer is larger than 64 MiB");
  }
  if (!result) throw transport_->failure(result.error());
  return {result->status, result->get_header_value("Content-Type"),
          HttpHeaders(result->headers.begin(), result->headers.end()), std::move(body)};
}

void HttpClient::stream(const HttpRequest& request, milliseconds quietLimit,
                        const Receiver& receiver) {
  auto lastHeard = Clock::time_point::max();
  const auto result = transport_->exchange(request, quietLimit, {}, [&](auto piece) {
    const bool goOn = receiver(piece);
    lastHeard = Clock::now();
    return goOn;
  });
  // httplib reports a timeout and a broken connection alike.
  if (result.error() == httplib::Error::Canceled || Clock::now() - quietLimit >= lastHeard) return;
  throw result ? Unreachable("the server ended the stream") : transport_->failure(result.error());
}

void HttpClient::interrupt() { transport_->interrupt(); }

}  // namespace livepool::admin
