#include <livepool/detail/batch.h>
#include <livepool/detail/timed_wait.h>

#include <condition_variable>
#include <deque>
#include <mutex>

#include "future/waiter.h"
#include "task/inline_run.h"

namespace livepool::detail {

struct Race::State {
  struct Entrant final : Continuation {
    Entrant(State& owner, FutureCore& entered, std::size_t position)
        : race(owner), future(entered), index(position) {}
    void resume() noexcept override { race.finished(*this); }
    bool mayBeDeferred() const noexcept override { return false; }

    State& race;
    FutureCore& future;
    std::size_t index;
    bool hasFinished = false;
  };

  void finished(Entrant& entrant) {
    std::unique_lock lock(mutex);
    if (!won) {
      chosen = entrant.index;
      won = entrant.future.succeeded();
      if (won) cancelAll(lock);
    }
    entrant.hasFinished = true;
    changed.notify_all();
  }

  /// Once `won` is set, nothing more is entered.
  void cancelAll(std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    detail::cancelAll(entrants, [](Entrant& entrant) -> FutureCore& { return entrant.future; });
    lock.lock();
  }

  /// Returns whether `reached` came true in time. It can only once `entrant` or another finishes.
  template <class Predicate>
  bool await(Entrant& entrant, Deadline deadline, Waiter::Kind kind, Predicate reached) {
    bool isWoken = false;
    const auto block = [&] {
      std::unique_lock sleeping(mutex);
      waitUntil(changed, sleeping, deadline,
                [&] { return std::exchange(isWoken, false) || reached(); });
    };
    const auto wake = [&] {
      const std::lock_guard lock(mutex);
      isWoken = true;
      changed.notify_all();
    };
    std::unique_lock lock(mutex);
    while (!reached() && !hasPassed(deadline)) {
      lock.unlock();
      Waiter::sleep(entrant.future, kind, std::cref(block), std::cref(wake));
      lock.lock();
    }
    return reached();
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Entrant> entrants;
  std::size_t chosen = 0;
  bool won = false;
};

Race::Race() : state_(std::make_unique<State>()) {}

Race::~Race() {
  std::unique_lock lock(state_->mutex);
  state_->cancelAll(lock);
  lock.unlock();
  for (State::Entrant& entrant : state_->entrants) {
    entrant.future.sleepUntil(never);
    state_->await(entrant, never, Waiter::Kind::untimed, [&] { return entrant.hasFinished; });
    if (!entrant.future.succeeded()) entrant.future.markRead();  // failing is a normal way to lose
  }
}

bool Race::enter(FutureCore& future) {
  const std::lock_guard lock(state_->mutex);
  if (state_->won) return false;
  future.addContinuation(state_->entrants.emplace_back(*state_, future, state_->entrants.size()));
  return true;
}

std::size_t Race::awaitOutcome(Deadline deadline) {
  if (state_->entrants.empty()) {
    throw std::invalid_argument("livepool: invokeAny needs at least one callable");
  }
  if (deadline == never) {
    for (State::Entrant& entrant : state_->entrants) entrant.future.runIfQueuedHere();
  }
  if (!Continuation::resumeDeferred() && deadline == never) InlineRun::throwTooDeep();
  const Waiter::Kind kind = deadline == never ? Waiter::Kind::anyOf : Waiter::Kind::timed;
  for (State::Entrant& entrant : state_->entrants) {
    if (!state_->await(entrant, deadline, kind, [&] { return state_->won || entrant.hasFinished; }))
      break;
  }
  const std::lock_guard lock(state_->mutex);
  if (!state_->won && hasPassed(deadline)) throw TimedOut("livepool: invokeAny timed out");
  return state_->chosen;
}

}  // namespace livepool::detail
