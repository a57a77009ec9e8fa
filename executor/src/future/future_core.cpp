#include <livepool/future.h>

#include <array>

#include "future/not_run.h"
#include "os/fork.h"
#include "os/futex.h"
#include "sync/adaptive_spin.h"
#include "sync/sync_point.h"
#include "task/error_sink.h"
#include "task/inside.h"

namespace livepool::detail {
namespace {

/// Heads the list of a future that has continuations, once it is resolving.
struct Closed final : Continuation {
  void resume() noexcept override {}
};
constinit Closed closed;

constinit thread_local AdaptiveSpin waiterSpin;

/// About the quickest that another thread can finish a task. Watching a future any sooner only
/// takes its cache line from the worker, and a caller that works through a batch would follow the
/// worker from future to future.
constexpr os::Nanos headStart = 250;

}  // namespace

struct FutureCore::UnreadFailure {
  std::shared_ptr<ErrorSink> sink;
  TaskInfo task;
  std::string name;
};

void throwNotRun(NotRun why) {
  static constexpr std::array reasons{
      "the task was cancelled",
      "the task was evicted from a full queue by discardOldest",
      "the task expired: it waited in the queue for longer than queueTimeout",
      "the task was dropped at its pool's shutdown",
      "the task was rejected and discarded",
      "the task was destroyed without being run",
  };
  throw TaskCancelled(reasons.at(static_cast<std::size_t>(why)));
}

void throwEmptyFuture() {
  throw std::logic_error("livepool: this Future is empty: it was moved from or consumed");
}

FutureCore::FutureCore() noexcept : forkGeneration_(os::forkGeneration()) {}

FutureCore::~FutureCore() {
  if (!error_ || consumed_) [[likely]]
    return;
  if (unread_) unread_->task.name = unread_->name;
  ErrorSink& sink = unread_ && unread_->sink ? *unread_->sink : ErrorSink::fallback();
  sink.report(unread_ ? unread_->task : TaskInfo{}, error_);
}

// The future's side.

bool FutureCore::sleepUntil(Deadline deadline) {
  if (isDone()) return true;
  requireSameProcess();
  Continuation::resumeDeferred();
  if (hasPassed(deadline)) return isDone();
  if (waiterSpin.worthTrying()) {
    pauseFor(headStart);
    if (waiterSpin.until([&] { return isDone(); })) return true;
  }
  for (;;) {
    const std::uint32_t word = word_.fetch_or(hasSleeper, std::memory_order_acquire) | hasSleeper;
    if ((word & done) != 0) return true;
    if (hasPassed(deadline)) return false;
    syncPoint();
    os::futexWait(word_, word, deadline);
  }
}

void FutureCore::runIfQueuedHere() {
  FutureHost* const host = Inside::hostOf(*this);
  if (host == nullptr) return;
  requireSameProcess();
  host->awaitedFromInside(*this);
}

void FutureCore::requireSameProcess() const {
  if (forkGeneration_ != os::forkGeneration()) {
    throw std::logic_error(
        "livepool: this Future's task belongs to the process that forked this one");
  }
}

bool FutureCore::cancel() {
  std::uint32_t word = word_.load(std::memory_order_acquire);
  while ((word & done) == 0) {
    requireSameProcess();
    syncPoint();
    const std::uint32_t flags = word & ~phaseMask;
    switch (word & phaseMask) {
      case held:
        if (!word_.compare_exchange_weak(word, flags | revoked)) continue;
        ErrorSink::ofThisThread().guard({}, [&] { resolve(NotRun::cancelled, 0); });
        return true;
      case queued:
        if (!word_.compare_exchange_weak(word, flags | withdrawing)) continue;
        syncPoint();
        host_.load(std::memory_order_relaxed)->withdraw(*this);
        return true;
      case owned:
        if (!word_.compare_exchange_weak(word, word | stopRequested)) continue;
        requestStop();
        return (word & (repeating | stopRequested)) == repeating;
      default:
        return false;
    }
  }
  return false;
}

bool FutureCore::addContinuation(Continuation& continuation) {
  // From here on `publish` closes the list before it sets `done`.
  if ((word_.fetch_or(hasContinuation, std::memory_order_acquire) & done) != 0) return false;
  syncPoint();
  Continuation* head = continuations_.load(std::memory_order_relaxed);
  while (head != &closed) {
    continuation.next_ = head;
    // Releases the continuation to the exchange in `publish`.
    if (continuations_.compare_exchange_weak(head, &continuation, std::memory_order_release,
                                             std::memory_order_relaxed)) {
      return true;
    }
  }
  continuation.next_ = nullptr;
  sleepUntil(never);  // `publish` is between its two steps
  return false;
}

void FutureCore::throwOutcome() {
  if (error_) {
    consumed_ = true;
    std::rethrow_exception(error_);
  }
  if (!succeeded_) throwNotRun(why_);
  throw std::logic_error("livepool: Future::get was called twice; the first call took the value");
}

void FutureCore::releaseFuture() noexcept {
  if ((word_.load(std::memory_order_acquire) & taskGone) != 0 ||
      (word_.fetch_or(futureGone, std::memory_order_acq_rel) & taskGone) != 0) {
    delete this;
  }
}

// The task's side.

bool FutureCore::advance(std::uint32_t from, std::uint32_t to) noexcept {
  syncPoint();
  std::uint32_t word = word_.load(std::memory_order_relaxed);
  while ((word & phaseMask) == from) {
    if (word_.compare_exchange_weak(word, (word & ~phaseMask) | to, std::memory_order_acq_rel))
      return true;
  }
  return false;
}

bool FutureCore::enqueue(FutureHost& host, Place place) noexcept {
  host_.store(&host, std::memory_order_relaxed);
  place_ = place;
  // The swap releases both to `cancel` and `isQueuedIn`.
  std::uint32_t word = word_.load(std::memory_order_relaxed);
  while ((word & phaseMask) != revoked &&
         (word & (repeating | stopRequested)) != (repeating | stopRequested)) {
    if (word_.compare_exchange_weak(word, (word & ~phaseMask) | queued, std::memory_order_acq_rel))
      return true;
  }
  return false;
}

bool FutureCore::isQueuedIn(const FutureHost& host) const noexcept {
  return phase() == queued && host_.load(std::memory_order_relaxed) == &host;
}

void FutureCore::invoke() {
  call();
  succeeded_ = (word_.load(std::memory_order_relaxed) & repeating) == 0;
}

void FutureCore::fail(std::exception_ptr error, std::shared_ptr<ErrorSink> sink,
                      const TaskInfo& task) noexcept {
  if (!acquire()) return;
  error_ = std::move(error);
  // Without memory for the details, an unread failure is still reported.
  exceptionFrom([&] {
    unread_ = std::make_unique<UnreadFailure>(
        UnreadFailure{std::move(sink), task, std::string(task.name)});
  });
}

void FutureCore::clearFailure() noexcept {
  error_ = nullptr;
  unread_.reset();
}

NotRun FutureCore::inheritFailure(FutureCore& from) noexcept {
  error_ = from.error_;
  unread_ = std::move(from.unread_);
  from.consumed_ = true;
  return from.why_;
}

void FutureCore::destroyCaptures() {
  if (!hasCaptures_) return;
  hasCaptures_ = false;
  destroyCallable();
}

bool FutureCore::finishTask(NotRun why) {
  if (acquire()) return resolve(why, taskGone);
  if ((word_.fetch_or(taskGone, std::memory_order_acq_rel) & futureGone) != 0) delete this;
  return false;
}

bool FutureCore::resolve(NotRun why, std::uint32_t alsoSet) {
  why_ = why;
  if (hasCaptures_) {
    ScopeExit evenIfItThrows([&] { publish(done | alsoSet); });
    destroyCaptures();
    evenIfItThrows.dismiss();
  }
  return publish(done | alsoSet);
}

// The swap of `word_` is the last touch of this object, so a waiter that spins on it takes the
// cache line once and may free it straight away.
bool FutureCore::publish(std::uint32_t bits) noexcept {
  const os::Futex* const futex = &word_;
  Continuation* newest = nullptr;
  bool isClosed = false;
  std::uint32_t before = word_.load(std::memory_order_relaxed);
  do {
    if ((before & hasContinuation) != 0 && !std::exchange(isClosed, true))
      newest = continuations_.exchange(&closed, std::memory_order_acquire);
    syncPoint();
  } while (!word_.compare_exchange_weak(before, before | bits, std::memory_order_acq_rel));
  if ((before & hasSleeper) != 0) os::futexWake(futex, os::everyone);
  if ((before & futureGone) != 0 && ((before | bits) & taskGone) != 0) delete this;
  if (newest == nullptr) return false;

  Continuation* oldest = nullptr;
  while (newest != nullptr) {
    Continuation* const older = std::exchange(newest->next_, oldest);
    oldest = std::exchange(newest, older);
  }
  Continuation::resumeAll(oldest);
  return true;
}

}  // namespace livepool::detail
