#pragma once

#include <list>

#include "http/codec.h"
#include "http/connection.h"
#include "os/service_thread.h"

namespace livepool::admin {

/// Serves one port from one thread, on which no handler runs.
///
/// cpp-httplib's own loop gives each connection a thread, so a few dozen clients that idle, drip or
/// never read would silence `/metrics` and hold up shutdown; it also spins when descriptors run
/// out, and ends for good on most other errors of `accept`. Here one `poll` loop moves the bytes, a
/// slow client costs a descriptor and a buffer, both capped, and httplib sees only what has
/// arrived.
class Listener {
 public:
  Listener(ListeningSocket socket, TlsSource tls, HttpHandler handler);

  /// Returns once `stop` is raised and the handlers that had started have answered, with the port
  /// free and every connection closed.
  void run(const StopSignal& stop);

  /// Whether the caller is inside a handler, which `run` waits for.
  bool isHandlerThread() const { return handlers_.ownsThisThread(); }

 private:
  using Clock = Connection::Clock;

  void turn(const StopSignal& stop);
  void finish();
  void acceptSome();
  /// Closes the oldest connection that has had a fair chance and is not in a handler.
  bool evictOldest();
  /// Closes the oldest connections before `end` whose unread answers take too much memory.
  void capAnswers(std::list<Connection>::iterator end);

  ListeningSocket socket_;
  TlsSource tls_;
  RequestParser parser_;
  HandlerThreads handlers_;
  /// Oldest first.
  std::list<Connection> connections_;
  Clock::time_point acceptAgainAt_;
  /// Given up when the process has no other, so that an operator can still get in.
  FileDescriptor spare_;
};

}  // namespace livepool::admin
