#include "http/connection.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <utility>

#include "http/problem.h"

namespace livepool::admin {
namespace {

using namespace std::chrono_literals;

/// For the whole request, handshake included: dripping bytes buys no time.
constexpr auto receiveLimit = 2s;
/// For a handler to take the request. A change should not start long after its client has given up.
constexpr auto queueLimit = 5s;
/// Prometheus gives up on a scrape after as long.
constexpr auto sendLimit = 10s;
constexpr auto lingerLimit = 1s;

/// The largest TLS record, so that OpenSSL keeps nothing back that `poll` would not see.
constexpr std::size_t readSize = std::size_t{16} * 1024;
/// Enough for the largest request. It keeps a client that never stops sending to its turn.
constexpr int readsPerTurn = 16;

std::string refusalAsBusy(const std::string& method) {
  const Problem busy(503,
                     "earlier requests of this kind have not ended, perhaps because the program's "
                     "validate is slow; this one was not acted on",
                     {}, {{"Retry-After", "5"}});
  return encodeResponse(busy.response(), method);
}

}  // namespace

Connection::Connection(AcceptedSocket socket, const TlsContext& tls, HandlerThreads& handlers)
    : socket_(std::move(socket.descriptor)),
      peer_(std::move(socket.peer)),
      tls_(tls ? SSL_new(tls.get()) : nullptr, SSL_free),
      handlers_(handlers),
      deadline_(opened_ + receiveLimit) {
  if (!tls) return;
  if (!tls_ || SSL_set_fd(tls_.get(), socket_.get()) != 1) throw std::bad_alloc();
  SSL_set_accept_state(tls_.get());
}

Connection::~Connection() {
  giveWay();
  // Closing is not enough while a forked child holds the socket too.
  ::shutdown(socket_.get(), SHUT_RDWR);
}

bool Connection::giveWay() { return !job_ || handlers_.withdraw(job_); }

bool Connection::advance(RequestParser& parser) {
  const bool late = Clock::now() >= deadline_;
  switch (phase_) {
    case Phase::receiving:
      return receive(parser, late);
    case Phase::handling:
      return awaitHandler(late);
    case Phase::sending:
      return send() && (phase_ != Phase::sending || !late);
    case Phase::lingering:
      break;
  }
  return linger() && !late;
}

bool Connection::receive(RequestParser& parser, bool late) {
  const std::size_t before = request_.size();
  char buffer[readSize];
  std::ptrdiff_t count = 0;
  for (int reads = 0; reads < readsPerTurn && (count = readSome(buffer, readSize)) > 0; ++reads) {
    request_.append(buffer, static_cast<std::size_t>(count));
  }
  const bool lastChance = late || count < 0;
  if (request_.empty() || (request_.size() == before && !lastChance)) return !lastChance;

  auto outcome = parser.parse(request_, peer_, lastChance);
  answer_ = std::move(outcome.interim);
  if (!outcome.request && outcome.refusal.empty()) return send();
  std::string().swap(request_);
  if (!outcome.request) return answer(std::move(outcome.refusal));
  const std::string method = outcome.request->method;
  job_ = handlers_.submit(std::move(*outcome.request));
  if (!job_) return answer(refusalAsBusy(method));
  enter(Phase::handling, queueLimit);
  return true;
}

bool Connection::awaitHandler(bool late) {
  if (job_->done) return answer(std::move(std::exchange(job_, nullptr)->answer));
  if (!late) return true;
  if (!handlers_.withdraw(job_)) {
    // Only the handler can say whether a change was made, however long that takes.
    enter(Phase::handling, queueLimit);
    return true;
  }
  return answer(refusalAsBusy(std::exchange(job_, nullptr)->request.method));
}

bool Connection::answer(std::string bytes) {
  answer_ = std::move(bytes.insert(0, answer_));
  enter(Phase::sending, sendLimit);
  return send();
}

bool Connection::send() {
  while (sent_ < answer_.size()) {
    const auto count = writeSome(answer_.data() + sent_, answer_.size() - sent_);
    if (count <= 0) return count == 0;
    sent_ += static_cast<std::size_t>(count);
  }
  waitingFor_ = POLLIN;
  if (phase_ == Phase::sending) {
    std::string().swap(answer_);
    if (tls_) SSL_shutdown(tls_.get());
    tls_.reset();
    ::shutdown(socket_.get(), SHUT_WR);
    enter(Phase::lingering, lingerLimit);
  }
  return true;
}

bool Connection::linger() {
  char buffer[readSize];
  return readSome(buffer, readSize) >= 0;
}

void Connection::enter(Phase phase, Clock::duration limit) {
  phase_ = phase;
  deadline_ = Clock::now() + limit;
}

std::ptrdiff_t Connection::readSome(char* into, std::size_t size) {
  if (!tls_) return plainOutcome(::recv(socket_.get(), into, size, 0), POLLIN);
  ERR_clear_error();
  return tlsOutcome(SSL_read(tls_.get(), into, static_cast<int>(size)));
}

std::ptrdiff_t Connection::writeSome(const char* from, std::size_t size) {
  if (!tls_) return plainOutcome(::send(socket_.get(), from, size, MSG_NOSIGNAL), POLLOUT);
  ERR_clear_error();
  return tlsOutcome(SSL_write(tls_.get(), from, static_cast<int>(std::min(size, readSize))));
}

std::ptrdiff_t Connection::plainOutcome(ssize_t result, short event) {
  if (result > 0) return result;
  waitingFor_ = event;
  return result < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
}

std::ptrdiff_t Connection::tlsOutcome(int result) {
  if (result > 0) return result;
  const int error = SSL_get_error(tls_.get(), result);
  waitingFor_ = error == SSL_ERROR_WANT_WRITE ? POLLOUT : POLLIN;
  return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE ? 0 : -1;
}

}  // namespace livepool::admin
