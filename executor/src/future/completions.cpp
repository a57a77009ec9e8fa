#include <livepool/detail/completions.h>
#include <livepool/detail/timed_wait.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>

#include "base/cpu.h"
#include "base/scope_exit.h"
#include "future/waiter.h"
#include "task/inline_run.h"

namespace livepool::detail {

class Completions::State {
 public:
  /// A task that has not been taken. A worker neither allocates nor waits to hand in its result.
  struct Entry final : Continuation {
    void resume() noexcept override { std::exchange(owner, nullptr)->finish(*this); }
    bool mayBeDeferred() const noexcept override { return false; }

    FutureRef future;
    std::shared_ptr<State> owner;
    std::list<Entry>::iterator self;
    Entry* nextFinished = nullptr;
  };

  void add(std::list<Entry>& made) noexcept {
    Entry& entry = made.front();
    entry.self = made.begin();
    {
      const std::lock_guard lock(entriesMutex_);
      entries_.splice(entries_.end(), made);
    }
    if (helpers_ > 0) wakeTakers();
    if (!entry.future->addContinuation(entry)) entry.resume();
  }

  FutureRef take(Deadline deadline) {
    std::unique_lock lock(mutex_);
    for (std::optional<Deadline> patientUntil; firstFinished_ == nullptr;) {
      if (hasPassed(deadline)) return {};
      if (!patientUntil) patientUntil = deadlineAfter(patienceForBusyThread);
      awaitChange(lock, deadline, *patientUntil);
    }
    Entry& entry = *std::exchange(firstFinished_, firstFinished_->nextFinished);
    lock.unlock();
    const std::lock_guard entriesLock(entriesMutex_);
    FutureRef future = std::move(entry.future);
    entries_.erase(entry.self);
    return future;
  }

  /// For the destructor, when nothing else changes the entries.
  void cancelReturned() noexcept {
    for (const Entry& entry : entries_) entry.future->cancelIfReturned();
  }

  std::size_t pending() noexcept {
    const std::lock_guard lock(entriesMutex_);
    return entries_.size();
  }

 private:
  void finish(Entry& entry) noexcept {
    const std::lock_guard lock(mutex_);
    (firstFinished_ == nullptr ? firstFinished_ : lastFinished_->nextFinished) = &entry;
    lastFinished_ = &entry;
    announce();
  }
  void wakeTakers() noexcept {
    const std::lock_guard lock(mutex_);
    announce();
  }
  void announce() noexcept {
    ++changes_;
    changed_.notify_all();
  }

  /// The oldest task that has not started, and the oldest before it that runs on another thread.
  struct Candidates {
    FutureRef waiting;
    FutureRef running;
    bool includesCaller = false;
  };

  /// Runs one of the tasks here, or sleeps until one finishes or there is a new one to run.
  ///
  /// A taker that runs a task cannot return any other's result meanwhile, so it does that only when
  /// no other thread is about to bring one.
  void awaitChange(std::unique_lock<std::mutex>& lock, Deadline deadline, Deadline patientUntil) {
    const bool helps = deadline == never && Waiter::wouldHoldUpWork();
    Candidates tasks;
    const auto sleep = [&, seen = changes_] {
      std::unique_lock sleeping(mutex_);
      waitUntil(changed_, sleeping, deadline, [&] { return changes_ != seen; });
    };
    helpers_ += helps ? 1 : 0;
    lock.unlock();
    const ScopeExit always([&] {
      tasks = {};
      lock.lock();
      helpers_ -= helps ? 1 : 0;
    });

    if (Continuation::anyAreDeferred() && Continuation::resumeDeferred()) return;
    if (Continuation::anyAreDeferred() && helps) InlineRun::throwTooDeep();
    if (Waiter::wouldHoldUpWork()) tasks = findCandidates();
    if (!tasks.waiting && !tasks.running) {
      if (!helps || !tasks.includesCaller) return sleep();
      throw std::logic_error(
          "livepool: a task waits for itself: it is the only unfinished task of the "
          "CompletionService that it takes from");
    }
    if (helps && tasks.waiting) {
      FutureHost* const host = Inside::hostOf(*tasks.waiting);
      if (host != nullptr && host->hasSpareThread()) {
        deadline = deadlineAfter(spareThreadRecheck);
      } else if (host != nullptr && tasks.running && host->keepsOrder()) {
        tasks.waiting = {};
      } else if (host != nullptr && (tasks.running || host->keepsOrder()) &&
                 !hasPassed(patientUntil)) {
        deadline = patientUntil;
      } else {
        deadline = tasks.waiting->runIfQueuedHere();
      }
      if (tasks.waiting && !tasks.waiting->awaitsThread()) return;
    }
    Waiter::sleep(tasks.waiting ? *tasks.waiting : *tasks.running,
                  deadline == never ? Waiter::Kind::anyOf : Waiter::Kind::timed, std::cref(sleep),
                  [this] { wakeTakers(); });
  }

  Candidates findCandidates() {
    Candidates tasks;
    const std::lock_guard lock(entriesMutex_);
    for (auto entry = entries_.begin(); entry != entries_.end() && !tasks.waiting; ++entry) {
      if (entry->future->awaitsThread()) {
        tasks.waiting = FutureRef(*entry->future);
      } else if (RunningFuture::includes(*entry->future)) {
        tasks.includesCaller = true;
      } else if (!tasks.running || tasks.running->isDone()) {
        tasks.running = FutureRef(*entry->future);
      }
    }
    return tasks;
  }

  /// Submitters and workers have a mutex each, so that neither waits for the other.
  std::mutex entriesMutex_;
  /// In the order of their submission.
  std::list<Entry> entries_;
  /// Takers that would run a new task, and so must hear of one.
  std::atomic<int> helpers_{0};

  alignas(os::falseSharingRange) std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t changes_ = 0;
  Entry* firstFinished_ = nullptr;
  Entry* lastFinished_ = nullptr;
};

Completions::Completions(Executor& executor)
    : executor_(executor), state_(std::make_shared<State>()) {}

Completions::~Completions() {
  if (Waiter::isGivingUp()) state_->cancelReturned();
}

void Completions::submit(Task&& task, FutureRef future) {
  std::list<State::Entry> made(1);
  made.front().future = std::move(future);
  made.front().owner = state_;
  executor_.dispatch(std::move(task));
  state_->add(made);
}

FutureRef Completions::take(Deadline deadline) { return state_->take(deadline); }

std::size_t Completions::pending() const noexcept { return state_->pending(); }

}  // namespace livepool::detail
