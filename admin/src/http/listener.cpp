#include "http/listener.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <vector>

namespace livepool::admin {
namespace {

using namespace std::chrono_literals;

/// The descriptors are the host program's, which often has only 1,024.
constexpr std::size_t mostConnections = 128;
/// Of answers that clients have yet to read, apart from the newest.
constexpr std::size_t mostAnswerBytes = std::size_t{64} * 1024 * 1024;
/// Long enough to send a request; short enough to clear a thousand idle clients in two seconds.
constexpr auto fairChance = 200ms;
constexpr auto acceptPause = 20ms;

}  // namespace

Listener::Listener(ListeningSocket socket, TlsSource tls, HttpHandler handler)
    : socket_(std::move(socket)), tls_(std::move(tls)), handlers_(std::move(handler)) {}

void Listener::run(const StopSignal& stop) {
  while (!stop.raised()) {
    try {
      turn(stop);
    } catch (const std::exception&) {
      // Out of memory. Clients can try again; the program must not end for their sake.
      connections_.clear();
      stop.sleep(acceptPause);
    }
  }
  finish();
}

void Listener::finish() {
  // Frees the port even if a forked child holds the socket too.
  ::shutdown(socket_.descriptor.get(), SHUT_RDWR);
  connections_.remove_if([](Connection& connection) { return connection.giveWay(); });
  handlers_.finish();
  try {
    for (; !connections_.empty(); connections_.pop_front()) connections_.front().advance(parser_);
  } catch (const std::exception&) {
    connections_.clear();
  }
}

void Listener::turn(const StopSignal& stop) {
  if (!spare_) spare_ = FileDescriptor(::fcntl(stop.descriptor(), F_DUPFD_CLOEXEC, 0));

  const auto now = Clock::now();
  const bool accepting = now >= acceptAgainAt_;
  auto wakeAt = accepting ? now + 1h : acceptAgainAt_;
  std::vector<pollfd> events{{stop.descriptor(), POLLIN, 0},
                             {accepting ? socket_.descriptor.get() : -1, POLLIN, 0},
                             {handlers_.descriptor(), POLLIN, 0}};
  for (const auto& connection : connections_) {
    events.push_back(connection.interest());
    wakeAt = std::min(wakeAt, connection.deadline());
  }
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::max(wakeAt, now) - now);
  if (::poll(events.data(), events.size(), static_cast<int>(wait.count())) < 0) {
    stop.sleep(acceptPause);
  }

  if (events[2].revents != 0) handlers_.acknowledge();
  auto event = events.begin() + 3;
  for (auto connection = connections_.begin(); connection != connections_.end(); ++event) {
    if (stop.raised()) return;
    const bool due = event->revents != 0 || connection->isDue();
    const bool goesOn = !due || connection->advance(parser_);
    connection = goesOn ? std::next(connection) : connections_.erase(connection);
    if (due) capAnswers(connection);
  }
  if (events[1].revents != 0) acceptSome();
}

void Listener::acceptSome() {
  // Only now is a client known to be waiting, so only for this one is room made.
  const bool hasRoom = connections_.size() < mostConnections || evictOldest();
  auto accepted = hasRoom ? acceptFrom(socket_) : AcceptedSocket{FileDescriptor(), {}};
  if ((accepted.error == EMFILE || accepted.error == ENFILE) && (spare_ || evictOldest())) {
    spare_ = FileDescriptor();
    accepted = acceptFrom(socket_);
  }
  if (!accepted.descriptor && accepted.error != EAGAIN) acceptAgainAt_ = Clock::now() + acceptPause;

  while (accepted.descriptor) {
    connections_.emplace_back(std::move(accepted), tls_(), handlers_);
    if (connections_.size() == mostConnections) return;
    accepted = acceptFrom(socket_);
  }
}

bool Listener::evictOldest() {
  for (auto connection = connections_.begin(); connection != connections_.end(); ++connection) {
    if (Clock::now() < connection->opened() + fairChance) return false;
    if (connection->giveWay()) {
      connections_.erase(connection);
      return true;
    }
  }
  return false;
}

void Listener::capAnswers(std::list<Connection>::iterator end) {
  std::size_t newer = 0;
  for (auto connection = end; connection != connections_.begin();) {
    const std::size_t size = (--connection)->answerSize();
    if (size > 0 && newer > 0 && newer + size > mostAnswerBytes) {
      connection = connections_.erase(connection);
    } else {
      newer += size;
    }
  }
}

}  // namespace livepool::admin
