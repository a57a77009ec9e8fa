#pragma once

#include <livepool/admin_api.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "os/service_thread.h"

namespace livepool::admin {

/// The requests of one lane are handled one at a time, in order. Up to four lanes of one route are
/// served at once, and no route waits for another.
struct Lane {
  /// One of a fixed set, which is what bounds the threads.
  std::string route;
  /// What the request is about, such as a pool.
  std::string subject;
};

struct HttpHandler {
  /// Runs on the thread that serves the port, so it must not block.
  std::function<Lane(const HttpRequest&)> laneOf;
  std::function<HttpResponse(const HttpRequest&)> answer;
};

/// Runs a port's handlers, which may block in the program's code. It starts with one thread, so
/// that a process which can make no more is still served, and adds one when a lane would have to
/// wait for another. It is for the thread that serves the port, apart from `ownsThisThread`.
class HandlerThreads {
 public:
  using Clock = std::chrono::steady_clock;

  struct Job {
    HttpRequest request;
    Lane lane;
    std::optional<Clock::time_point> startedAt;
    /// The bytes to send, once `done`. Empty if the handler threw.
    std::string answer;
    std::atomic<bool> done = false;
  };

  explicit HandlerThreads(HttpHandler handler);

  /// Null if its route is stalled and has many requests waiting, which would take every connection.
  std::shared_ptr<Job> submit(HttpRequest request);
  /// Returns false if the job has started. Otherwise it never will.
  bool withdraw(const std::shared_ptr<Job>& job);
  /// Waits for the jobs that have started, and ends the threads.
  void finish() { threads_.clear(); }

  /// Readable from when a job is done until `acknowledge`.
  int descriptor() const { return jobDone_.get(); }
  void acknowledge();

  bool ownsThisThread() const;

 private:
  void addThread();
  void work(const StopSignal& stop);
  std::string answerTo(const HttpRequest& request) const;

  /// These need `mutex_`.
  std::shared_ptr<Job> nextToStart() const;
  std::size_t mostJobsAtOnce() const;
  bool isBackedUp(const std::string& route) const;

  HttpHandler handler_;
  FileDescriptor jobDone_;
  std::mutex mutex_;
  std::condition_variable jobAdded_;
  /// Those that wait or run, oldest first. Each that waits has a connection, and those are capped.
  std::list<std::shared_ptr<Job>> jobs_;
  std::list<ServiceThread> threads_;
};

}  // namespace livepool::admin
