#include <livepool/detail/batch.h>

#include <condition_variable>
#include <deque>
#include <mutex>

namespace livepool::detail {

struct Race::State {
  struct Entrant final : Continuation {
    Entrant(State& owner, FutureCore& entered, std::size_t position)
        : race(owner), future(entered), index(position) {}
    void resume() noexcept override { race.finished(*this); }

    State& race;
    FutureCore& future;
    std::size_t index;
  };

  void finished(Entrant& entrant) {
    std::unique_lock lock(mutex);
    if (!won) {
      chosen = entrant.index;
      won = entrant.future.succeeded();
      if (won) cancelAll(lock);
    }
    ++finishedCount;
    changed.notify_all();
  }

  /// Once `won` is set, nothing more is entered.
  void cancelAll(std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    for (Entrant& entrant : entrants) entrant.future.cancel();
    lock.lock();
  }

  bool allFinished() const { return finishedCount == entrants.size(); }

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Entrant> entrants;
  std::size_t finishedCount = 0;
  std::size_t chosen = 0;
  bool won = false;
};

Race::Race() : state_(std::make_unique<State>()) {}

Race::~Race() {
  std::unique_lock lock(state_->mutex);
  state_->cancelAll(lock);
  lock.unlock();
  Continuation::resumeDeferred();
  lock.lock();
  state_->changed.wait(lock, [&] { return state_->allFinished(); });
  for (State::Entrant& entrant : state_->entrants) {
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
  Continuation::resumeDeferred();
  std::unique_lock lock(state_->mutex);
  if (!state_->changed.wait_until(lock, deadline,
                                  [&] { return state_->won || state_->allFinished(); })) {
    throw TimedOut("livepool: invokeAny timed out");
  }
  return state_->chosen;
}

}  // namespace livepool::detail
