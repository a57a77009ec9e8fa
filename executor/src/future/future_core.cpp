// The steps of a future's state. Waiting for one is in future_wait.cpp.

#include <livepool/future.h>

#include <array>
#include <utility>

#include "base/cpu.h"
#include "base/fork.h"
#include "base/futex.h"
#include "base/sync_point.h"
#include "future/hold.h"
#include "future/not_run.h"
#include "future/running_future.h"
#include "future/waiter.h"
#include "task/error_sink.h"

namespace livepool::detail {
namespace {

/// Heads the list of a future that has continuations, once it is resolving.
struct Closed final : Continuation {
  void resume() noexcept override {}
};
constinit Closed closed;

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
  throw TaskCancelled(reasons.at(std::to_underlying(why)));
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

void FutureCore::requireSameProcess() const {
  if (forkGeneration_ != os::forkGeneration()) {
    throw std::logic_error(
        "livepool: this Future's task belongs to the process that forked this one");
  }
}

// A loop, so that a chain of any length needs bounded stack.
bool FutureCore::cancel() {
  FutureRef earlier;
  const bool keptFromRunning = cancelThisStage(earlier);
  while (const FutureRef stage = std::move(earlier)) stage->cancelThisStage(earlier);
  return keptFromRunning;
}

bool FutureCore::cancelThisStage(FutureRef& earlier) {
  while (!cancelIfNotStarted()) {
    std::uint32_t word = word_.load(std::memory_order_acquire);
    const std::uint32_t now = word & phaseMask;
    if ((word & done) != 0 || now == withdrawing || now == revoked) return false;
    syncPoint();
    if ((now != owned && now != chained) ||
        !word_.compare_exchange_weak(word, word | stopRequested)) {
      continue;
    }
    const bool isFirst = (word & stopRequested) == 0;
    if (now == chained) {
      earlier = unfinishedEarlierStage();
      return isFirst;
    }
    requestStop();
    return isFirst && (word & repeating) != 0;
  }
  return true;
}

bool FutureCore::cancelIfNotStarted() {
  std::uint32_t word = word_.load(std::memory_order_acquire);
  while ((word & done) == 0) {
    requireSameProcess();
    syncPoint();
    switch (word & phaseMask) {
      case held:
        word &= ~pinned;  // the swap then fails until the pin has gone
        [[fallthrough]];
      case unqueued:
      case returned:
        if (!revoke(word, NotRun::cancelled)) continue;
        return true;
      case queued:
        if (!word_.compare_exchange_weak(word, (word & ~phaseMask) | withdrawing)) continue;
        syncPoint();
        host_.load(std::memory_order_relaxed)->withdraw(*this);
        return true;
      default:
        return false;
    }
  }
  return false;
}

void FutureCore::cancelIfReturned() noexcept {
  FutureRef stage(*this);
  while (FutureRef earlier = stage->unfinishedEarlierStage()) stage = std::move(earlier);
  std::uint32_t word = stage->word_.load(std::memory_order_acquire);
  while ((word & phaseMask) == returned && !stage->revoke(word, NotRun::shutdown)) continue;
}

/// Fails, and reads `word` again, if that is out of date.
bool FutureCore::revoke(std::uint32_t& word, NotRun why) noexcept {
  // The task's reference is its holder's, so the canceller takes one for `resolve` to give up.
  if (!word_.compare_exchange_weak(word, ((word & ~phaseMask) | revoked) + oneReference))
    return false;
  if ((word & awaitsRoom) != 0) Waiter::wakeSubmitters();
  ErrorSink::ofThisThread().guard({}, [&] { resolve(why); });
  return true;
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
  while (!isDone()) awaitProgress(never, false, {});  // `publish` is between its two steps
  return false;
}

bool FutureCore::removeContinuation(Continuation& newest) noexcept {
  if (!acquire()) return false;  // otherwise `cancel` could be walking the list
  Continuation* head = &newest;
  const bool isRemoved = continuations_.compare_exchange_strong(head, newest.next_);
  disown();
  return isRemoved;
}

bool FutureCore::hasContinuations() const noexcept {
  const Continuation* const newest = continuations_.load(std::memory_order_acquire);
  return newest != nullptr && (newest->next_ != nullptr || !newest->goesFirst());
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
  const std::uint32_t now = phase();
  if ((now == returned || now == chained) && Waiter::isGivingUp()) [[unlikely]]
    cancelIfReturned();
  // Another thread may hold the state for longer. If that freed the exception, TSan would report a
  // race with its reader, since it cannot see the count inside libstdc++.
  if (consumed_) error_ = nullptr;
  release();
}

void FutureCore::release() noexcept {
  const auto isLast = [](std::uint32_t word) { return (word & referenceMask) == oneReference; };
  if (isLast(word_.load(std::memory_order_acquire)) ||
      isLast(word_.fetch_sub(oneReference, std::memory_order_acq_rel))) {
    delete this;
  }
}

// A `then` stage.

void FutureCore::chainTo(FutureCore& earlier) noexcept {
  place_.entry = &earlier;
  word_.store(chained | 2 * oneReference, std::memory_order_relaxed);  // no other thread has it yet
}

std::uint32_t FutureCore::awaitUnpinned() const noexcept {
  for (;; os::yield()) {
    const std::uint32_t word = word_.load(std::memory_order_acquire);
    if ((word & pinned) == 0) return word;
  }
}

/// The state that the entry refers to in that phase. Empty in any other phase.
FutureRef FutureCore::pinnedEntry(std::uint32_t inPhase) noexcept {
  std::uint32_t word = 0;
  do {
    word = awaitUnpinned();
    if ((word & phaseMask) != inPhase) return {};
  } while (!word_.compare_exchange_weak(word, word | pinned, std::memory_order_acquire));
  syncPoint();
  FutureRef entry(*static_cast<FutureCore*>(place_.entry));
  word_.fetch_and(~pinned, std::memory_order_release);
  return entry;
}

FutureRef FutureCore::unfinishedEarlierStage() noexcept {
  FutureRef earlier = pinnedEntry(chained);
  return earlier && !earlier->isDone() ? std::move(earlier) : FutureRef();
}

bool FutureCore::unchain(bool isToRun) noexcept {
  // The stage after an evicted one is a new submission, or each eviction would add to the queue.
  const auto& earlier = *static_cast<FutureCore*>(place_.entry);
  if (earlier.why_ != NotRun::evicted)
    host_.store(earlier.host_.load(std::memory_order_relaxed), std::memory_order_relaxed);
  for (;;) {
    syncPoint();
    std::uint32_t word = awaitUnpinned();
    const std::uint32_t next = isToRun && (word & stopRequested) == 0 ? unqueued : owned;
    if (word_.compare_exchange_weak(word, (word & ~phaseMask) | next, std::memory_order_acq_rel))
      return next == unqueued;
  }
}

// A keyed task.

void FutureCore::holdBack(Hold& hold) noexcept {
  place_.entry = static_cast<FutureCore*>(&hold);
  if (!advance(unqueued, held)) advance(returned, held);
  if ((word_.load() & hasHelper) != 0) wakeHelpers();
}

bool FutureCore::endHold() noexcept {
  for (;;) {
    syncPoint();
    std::uint32_t word = awaitUnpinned();
    if ((word & phaseMask) != held) return (word & phaseMask) != revoked;
    if (word_.compare_exchange_weak(word, (word & ~phaseMask) | unqueued,
                                    std::memory_order_acq_rel))
      return true;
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
  // The swap releases both to `cancel` and `queuedIn`.
  std::uint32_t word = word_.load(std::memory_order_relaxed);
  do {
    if ((word & phaseMask) == revoked ||
        (word & (repeating | stopRequested)) == (repeating | stopRequested)) {
      return false;
    }
  } while (!word_.compare_exchange_weak(word, ((word & ~phaseMask) | queued) + oneEnqueue,
                                        std::memory_order_acq_rel));
  if ((word & hasHelper) != 0) [[unlikely]]
    os::futexWake(&word_, os::everyone);
  return true;
}

void FutureCore::markReturned() noexcept {
  std::uint32_t word = word_.load(std::memory_order_relaxed);
  while ((word & (phaseMask | stopRequested)) == owned &&
         !word_.compare_exchange_weak(word, (word & ~phaseMask) | returned)) {
  }
}

void FutureCore::invoke() {
  const RunningFuture running(*this);
  call();
  succeeded_ = !skipped_ && (word_.load(std::memory_order_relaxed) & repeating) == 0;
}

void FutureCore::fail(std::exception_ptr error, std::shared_ptr<ErrorSink> sink,
                      const TaskInfo& task) noexcept {
  if (!acquire()) return;
  error_ = std::move(error);
  failed_ = true;
  // Without memory for the details, an unread failure is still reported.
  exceptionFrom([&] {
    unread_ = std::make_unique<UnreadFailure>(
        UnreadFailure{std::move(sink), task, std::string(task.name)});
  });
}

void FutureCore::clearFailure() noexcept {
  error_ = nullptr;
  failed_ = false;
  unread_.reset();
}

NotRun FutureCore::inheritFailure(FutureCore& from) noexcept {
  error_ = from.error_;
  failed_ = from.failed_;
  unread_ = std::move(from.unread_);
  from.consumed_ = true;
  return from.why_;
}

void FutureCore::destroyCaptures() {
  if (!hasCaptures_) return;
  hasCaptures_ = false;
  const RunningFuture running(*this);
  destroyCallable();
}

bool FutureCore::finishTask(NotRun why) {
  if (acquire()) return resolve(why);
  release();
  return false;
}

bool FutureCore::resolve(NotRun why) {
  why_ = skipped_ ? NotRun::cancelled : why;
  if (hasCaptures_) {
    ScopeExit evenIfItThrows([&] { publish(); });
    destroyCaptures();
    evenIfItThrows.dismiss();
  }
  return publish();
}

// The swap of `word_` is the last touch of this object, so a waiter that spins on it takes the
// cache line once and may free it straight away.
bool FutureCore::publish() noexcept {
  const os::Futex* const futex = &word_;
  Continuation* newest = nullptr;
  bool isClosed = false;
  std::uint32_t before = word_.load(std::memory_order_relaxed);
  do {
    if ((before & hasContinuation) != 0 && !std::exchange(isClosed, true))
      newest = continuations_.exchange(&closed, std::memory_order_acquire);
    syncPoint();
  } while (!word_.compare_exchange_weak(before, (before | done) - oneReference,
                                        std::memory_order_acq_rel));
  if ((before & hasSleeper) != 0) os::futexWake(futex, os::everyone);
  if ((before & referenceMask) == oneReference) delete this;
  if (newest == nullptr) return false;

  Continuation* oldest = nullptr;
  for (Continuation** afterUrgent = &oldest; newest != nullptr;) {
    Continuation* const current = std::exchange(newest, newest->next_);
    current->next_ = std::exchange(*afterUrgent, current);
    if ((before & keyed) != 0 && current->goesFirst()) afterUrgent = &current->next_;
  }
  Continuation::resumeAll(oldest);
  return true;
}

}  // namespace livepool::detail
