#pragma once

#include <list>

#include "http/codec.h"
#include "http/connection.h"
#include "os/service_thread.h"

namespace livepool::admin {

/// Serves one port from one thread.
///
/// cpp-httplib's own loop gives each connection a thread, so a few dozen clients that idle, drip or
/// never read would silence `/metrics` and hold up shutdown; it also spins when descriptors run
/// out, and ends for good on most other errors of `accept`. Here one `poll` loop moves the bytes, a
/// slow client costs a descriptor and a buffer, both capped, and httplib sees only what has
/// arrived.
class Listener {
 public:
  Listener(ListeningSocket socket, TlsContext tls, HttpHandler handler);

  /// Returns once `stop` is raised, with the port free and every connection closed.
  void run(const StopSignal& stop);

 private:
  using Clock = Connection::Clock;

  void turn(const StopSignal& stop);
  void acceptSome();
  /// Closes the oldest connection, unless it has not had a fair chance yet.
  bool evictOldest();
  /// Closes the oldest connections before `end` whose unread answers take too much memory.
  void capAnswers(std::list<Connection>::iterator end);

  ListeningSocket socket_;
  TlsContext tls_;
  HttpCodec codec_;
  /// Oldest first.
  std::list<Connection> connections_;
  Clock::time_point acceptAgainAt_;
  /// Given up when the process has no other, so that an operator can still get in.
  FileDescriptor spare_;
};

}  // namespace livepool::admin
