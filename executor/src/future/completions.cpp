#include <livepool/detail/completions.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>

#include "future/waiter.h"
#include "sync/scope_exit.h"
#include "task/inline_run.h"

namespace livepool::detail {

class Completions::State {
 public:
  /// A task that has not been taken. It moves between lists without allocating, so that a worker
  /// neither waits nor fails to hand in a result.
  struct Entry final : Continuation {
    void resume() noexcept override { std::exchange(owner, nullptr)->finish(*this); }
    bool mayBeDeferred() const noexcept override { return false; }

    FutureRef future;
    std::shared_ptr<State> owner;
    std::list<Entry>::iterator self;
  };

  void add(std::list<Entry>& made) noexcept {
    Entry& entry = made.front();
    entry.self = made.begin();
    ++pending;
    {
      const std::lock_guard lock(mutex_);
      unfinished_.splice(unfinished_.end(), made);
      if (helpers_ > 0) announce();
    }
    if (!entry.future->addContinuation(entry)) entry.resume();
  }

  FutureRef take(Deadline deadline) {
    std::unique_lock lock(mutex_);
    while (finished_.empty()) {
      if (hasPassed(deadline)) return {};
      awaitChange(lock, deadline);
    }
    FutureRef future = std::move(finished_.front().future);
    finished_.pop_front();
    --pending;
    return future;
  }

  void cancelReturned() noexcept {
    const auto nextTask = [&] {
      const std::lock_guard lock(mutex_);
      const auto entry = std::ranges::find_if(
          unfinished_, [](const Entry& candidate) { return candidate.future->isReturned(); });
      return entry != unfinished_.end() ? FutureRef(*entry->future) : FutureRef();
    };
    while (const FutureRef task = nextTask()) task->cancelIfReturned();
  }

  std::atomic<std::size_t> pending{0};

 private:
  void finish(Entry& entry) noexcept {
    const std::lock_guard lock(mutex_);
    finished_.splice(finished_.end(), unfinished_, entry.self);
    announce();
  }
  void announce() noexcept {
    ++changes_;
    changed_.notify_all();
  }

  /// Runs one of the tasks here, or sleeps until one finishes or there is a new one to run.
  void awaitChange(std::unique_lock<std::mutex>& lock, Deadline deadline) {
    const bool helps = deadline == never && Waiter::wouldHoldUpWork();
    bool wasWaiting = false;
    FutureRef awaited = Waiter::wouldHoldUpWork() ? chooseAwaited(helps, wasWaiting) : FutureRef();
    const auto sleep = [&, seen = changes_] {
      std::unique_lock sleeping(mutex_);
      changed_.wait_until(sleeping, deadline, [&] { return changes_ != seen; });
    };
    helpers_ += helps ? 1 : 0;
    lock.unlock();
    const ScopeExit always([&] {
      awaited = {};
      lock.lock();
      helpers_ -= helps ? 1 : 0;
    });

    if (!Continuation::resumeDeferred() && helps) InlineRun::throwTooDeep();
    if (!awaited) return sleep();
    if (helps && wasWaiting) {
      deadline = awaited->runIfQueuedHere();
      if (!awaited->awaitsThread()) return;
    }
    Waiter::sleep(*awaited, deadline == never ? Waiter::Kind::anyOf : Waiter::Kind::timed, sleep);
  }

  /// The oldest task that has not started, or else the oldest that runs on another thread.
  FutureRef chooseAwaited(bool mayThrow, bool& isWaiting) {
    FutureCore* elsewhere = nullptr;
    for (const Entry& entry : unfinished_) {
      isWaiting = entry.future->awaitsThread();
      if (isWaiting) return FutureRef(*entry.future);
      if (elsewhere == nullptr && !RunningFuture::includes(*entry.future))
        elsewhere = &*entry.future;
    }
    if (elsewhere != nullptr) return FutureRef(*elsewhere);
    if (mayThrow && !unfinished_.empty()) {
      throw std::logic_error(
          "livepool: a task waits for itself: it is the only unfinished task of the "
          "CompletionService that it takes from");
    }
    return {};
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t changes_ = 0;
  /// Takers that would run a new task, and so must hear of one.
  int helpers_ = 0;
  std::list<Entry> unfinished_;
  std::list<Entry> finished_;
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

std::size_t Completions::pending() const noexcept { return state_->pending; }

}  // namespace livepool::detail
