#pragma once

#include <poll.h>

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>

#include "http/codec.h"
#include "http/handler_threads.h"
#include "http/tls.h"
#include "os/socket.h"

using SSL = struct ssl_st;

namespace livepool::admin {

/// One client and its one request, with or without TLS. Nothing here blocks.
class Connection {
 public:
  using Clock = std::chrono::steady_clock;

  Connection(AcceptedSocket socket, const TlsContext& tls, HandlerThreads& handlers);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Goes as far as the socket allows. Call it when `interest` is met or `isDue`. Returns false
  /// once the connection should be closed.
  bool advance(RequestParser& parser);
  /// Gives up its request, unless a handler has taken it. Returns whether it may now be closed
  /// without the loss of that handler's answer.
  bool giveWay();

  pollfd interest() const { return {job_ ? -1 : socket_.get(), waitingFor_, 0}; }
  bool isDue() const { return (job_ && job_->done) || Clock::now() >= deadline_; }
  Clock::time_point deadline() const { return deadline_; }
  Clock::time_point opened() const { return opened_; }
  std::size_t answerSize() const { return answer_.size(); }

 private:
  enum class Phase {
    receiving,
    /// With the handler threads.
    handling,
    sending,
    /// Reading to the client's end. Closing on unread bytes would reset the connection, and the
    /// client could lose the answer.
    lingering,
  };

  /// Each returns false if the connection is over.
  bool receive(RequestParser& parser, bool late);
  bool awaitHandler(bool late);
  bool answer(std::string bytes);
  bool send();
  bool linger();
  void enter(Phase phase, Clock::duration limit);

  /// Each returns the number of bytes moved, 0 if it must wait, or -1 if no more can be.
  std::ptrdiff_t readSome(char* into, std::size_t size);
  std::ptrdiff_t writeSome(const char* from, std::size_t size);
  std::ptrdiff_t plainOutcome(ssize_t result, short event);
  std::ptrdiff_t tlsOutcome(int result);

  FileDescriptor socket_;
  std::string peer_;
  std::unique_ptr<SSL, void (*)(SSL*)> tls_;
  HandlerThreads& handlers_;
  /// Set while `handling`.
  std::shared_ptr<HandlerThreads::Job> job_;
  Phase phase_ = Phase::receiving;
  short waitingFor_ = POLLIN;
  Clock::time_point opened_ = Clock::now();
  Clock::time_point deadline_;
  std::string request_;
  std::string answer_;
  std::size_t sent_ = 0;
};

}  // namespace livepool::admin
