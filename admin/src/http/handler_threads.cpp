#include "http/handler_threads.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <system_error>

#include "http/codec.h"

namespace livepool::admin {
namespace {

constexpr std::size_t lanesPerRoute = 4;
/// Half of a port's connections.
constexpr std::size_t mostBehindAStall = 64;
constexpr std::chrono::milliseconds stall{200};

thread_local const HandlerThreads* ownerOfThisThread = nullptr;

}  // namespace

HandlerThreads::HandlerThreads(HttpHandler handler)
    : handler_(std::move(handler)), jobDone_(makeEvent()) {
  addThread();
}

std::shared_ptr<HandlerThreads::Job> HandlerThreads::submit(HttpRequest request) {
  auto job = std::make_shared<Job>();
  job->lane = handler_.laneOf(request);
  job->request = std::move(request);

  std::unique_lock lock(mutex_);
  if (isBackedUp(job->lane.route)) return nullptr;
  jobs_.push_back(job);
  const bool needsThread = mostJobsAtOnce() > threads_.size();
  lock.unlock();
  jobAdded_.notify_all();
  try {
    if (needsThread) addThread();
  } catch (const std::system_error&) {
    return job;  // It waits for one of the threads that there are.
  }
  return job;
}

bool HandlerThreads::withdraw(const std::shared_ptr<Job>& job) {
  const std::lock_guard lock(mutex_);
  if (!job->startedAt) jobs_.remove(job);
  return !job->startedAt;
}

void HandlerThreads::acknowledge() {
  eventfd_t count = 0;
  ::eventfd_read(jobDone_.get(), &count);
}

bool HandlerThreads::ownsThisThread() const { return ownerOfThisThread == this; }

void HandlerThreads::addThread() {
  threads_.emplace_back(
      "livepool-answer", [this](const StopSignal& stop) { work(stop); },
      [this] {
        const std::lock_guard lock(mutex_);
        jobAdded_.notify_all();
      });
}

void HandlerThreads::work(const StopSignal& stop) {
  ownerOfThisThread = this;
  std::unique_lock lock(mutex_);
  while (!stop.raised()) {
    const auto job = nextToStart();
    if (!job) {
      jobAdded_.wait(lock);
      continue;
    }
    job->startedAt = Clock::now();
    lock.unlock();
    job->answer = answerTo(job->request);
    lock.lock();
    jobs_.remove(job);
    job->done = true;
    ::eventfd_write(jobDone_.get(), 1);
  }
}

std::string HandlerThreads::answerTo(const HttpRequest& request) const {
  try {
    return encodeResponse(handler_.answer(request), request.method);
  } catch (const std::exception&) {
    // Out of memory. The client can try again; the program must not end for its sake.
    return {};
  }
}

std::shared_ptr<HandlerThreads::Job> HandlerThreads::nextToStart() const {
  const auto next = std::ranges::find_if(jobs_, [&](const auto& job) {
    std::size_t runningOnRoute = 0;
    for (const auto& other : jobs_) {
      if (!other->startedAt || other->lane.route != job->lane.route) continue;
      if (other->lane.subject == job->lane.subject) return false;
      ++runningOnRoute;
    }
    return runningOnRoute < lanesPerRoute;
  });
  return next == jobs_.end() ? nullptr : *next;
}

bool HandlerThreads::isBackedUp(const std::string& route) const {
  std::size_t waiting = 0;
  bool isStalled = false;
  for (const auto& job : jobs_) {
    if (job->lane.route != route) continue;
    if (job->startedAt) {
      isStalled |= Clock::now() - *job->startedAt >= stall;
    } else {
      ++waiting;
    }
  }
  return isStalled && waiting >= mostBehindAStall;
}

std::size_t HandlerThreads::mostJobsAtOnce() const {
  std::map<std::string_view, std::set<std::string_view>> subjectsByRoute;
  for (const auto& job : jobs_) subjectsByRoute[job->lane.route].insert(job->lane.subject);
  std::size_t most = 0;
  for (const auto& [route, subjects] : subjectsByRoute) {
    most += std::min(subjects.size(), lanesPerRoute);
  }
  return most;
}

}  // namespace livepool::admin
