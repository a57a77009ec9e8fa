#include "admin/support/wire.h"

#include <arpa/inet.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <csignal>
#include <system_error>

#include "http/headers.h"

namespace livepool::test {

std::string Reply::header(std::string_view name) const {
  return admin::joined(admin::headerValues(headers, name));
}

std::ostream& operator<<(std::ostream& out, const Reply& reply) {
  return out << reply.status << " " << reply.body;
}

::testing::AssertionResult isProblem(const Reply& reply, int status, std::string_view detail,
                                     std::string_view field) {
  if (reply.status == status && reply.contentType == "application/problem+json") {
    const Json problem = reply.json();
    if (problem.at("status") == status && !problem.value("title", "").empty() &&
        problem.at("detail").get<std::string>().contains(detail) &&
        (field.empty() || problem.value("field", "") == field)) {
      return ::testing::AssertionSuccess();
    }
  }
  return ::testing::AssertionFailure() << "the reply is " << reply;
}

Wire::Wire(int port, bool tls) : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  if (socket_.get() < 0) throw std::system_error(errno, std::generic_category(), "socket");
  const timeval limit{patience.count(), 0};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  if (::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::system_error(errno, std::generic_category(), "connect");
  }
  if (!tls) return;
  // On this thread alone, so that a SIGPIPE in the server would still end the test.
  sigset_t pipe;
  sigemptyset(&pipe);
  sigaddset(&pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &pipe, nullptr);
  const std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  tls_.reset(SSL_new(context.get()), SSL_free);
  SSL_set_fd(tls_.get(), socket_.get());
  if (SSL_connect(tls_.get()) != 1) throw std::runtime_error("the TLS handshake failed");
}

bool Wire::send(std::string_view bytes) {
  const auto size = static_cast<int>(bytes.size());
  return size == (tls_ ? SSL_write(tls_.get(), bytes.data(), size)
                       : ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
}

std::string Wire::receiveSome() {
  char buffer[16384];
  errno = 0;
  const ssize_t count = tls_ ? SSL_read(tls_.get(), buffer, sizeof buffer)
                             : ::recv(socket_.get(), buffer, sizeof buffer, 0);
  if (count <= 0 && errno == EAGAIN) throw std::runtime_error("the server went silent");
  return {buffer, static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

std::string Wire::receiveAll() {
  std::string all;
  for (auto piece = receiveSome(); !piece.empty(); piece = receiveSome()) all += piece;
  return all;
}

Reply Wire::reply() {
  const std::string bytes = receiveAll();
  const auto headEnd = bytes.find("\r\n\r\n");
  if (!bytes.starts_with("HTTP/1.1 ") || headEnd == std::string::npos) return {{.status = 0}};
  Reply reply{{.status = std::stoi(bytes.substr(9, 3)), .body = bytes.substr(headEnd + 4)}};
  for (const auto line : admin::split(std::string_view(bytes).substr(0, headEnd), '\n')) {
    const auto colon = line.find(':');
    if (colon != line.npos)
      reply.headers.emplace_back(line.substr(0, colon), line.substr(colon + 1));
  }
  reply.contentType = reply.header("content-type");
  return reply;
}

std::string bytesOf(const HttpRequest& request) {
  std::string bytes = request.method + " " + request.target + " HTTP/1.1\r\n";
  if (admin::headerValues(request.headers, "host").empty()) bytes += "Host: localhost\r\n";
  for (const auto& [name, value] : request.headers) {
    bytes.append(name).append(": ").append(value).append("\r\n");
  }
  if (!request.body.empty()) {
    bytes += "Content-Length: " + std::to_string(request.body.size()) + "\r\n";
  }
  return bytes + "\r\n" + request.body;
}

Reply fetch(int port, const HttpRequest& request, bool tls) {
  Wire wire(port, tls);
  wire.send(bytesOf(request));
  return wire.reply();
}

ServerTls makeCertificate(const TempDir& folder, const std::string& name,
                          const std::optional<ServerTls>& issuer) {
  ServerTls files{folder / (name + ".crt"), folder / (name + ".key")};
  std::vector<std::string> command({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                    "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2", "-subj",
                                    "/O=" + name, "-addext",
                                    "subjectAltName=DNS:localhost,IP:127.0.0.1", "-out",
                                    files.certificateFile, "-keyout", files.keyFile});
  if (issuer) {
    command.insert(command.end(), {"-CA", issuer->certificateFile, "-CAkey", issuer->keyFile});
  }
  const auto made = run(command);
  if (made.status != 0) throw std::runtime_error("openssl: " + made.errors);
  return files;
}

}  // namespace livepool::test
