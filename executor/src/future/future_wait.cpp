// Waiting for a future.

#include <vector>

#include "base/adaptive_spin.h"
#include "base/scope_exit.h"
#include "base/sync_point.h"
#include "future/hold.h"
#include "future/waiter.h"
#include "task/inline_run.h"
#include "task/inside.h"

namespace livepool::detail {
namespace {

constinit thread_local AdaptiveSpin waiterSpin;

/// About the quickest that another thread can finish a task. Watching a future any sooner only
/// takes its cache line from the worker, and a caller that works through a batch would follow the
/// worker from future to future.
constexpr os::Nanos headStart = 250;

}  // namespace

void FutureCore::await(const Interrupt& interrupt) { awaitEveryStage(never, true, interrupt); }

bool FutureCore::sleepUntil(Deadline deadline) { return awaitEveryStage(deadline, false, {}); }

void FutureCore::wakeHelpers() noexcept {
  if ((word_.fetch_add(oneEnqueue) & hasHelper) != 0) os::futexWake(&word_, os::everyone);
}

Deadline FutureCore::runIfQueuedHere() {
  if (const FutureRef hold = pinnedEntry(held)) {
    if (const FutureRef ahead = static_cast<Hold&>(*hold).taskAhead()) ahead->runIfQueuedHere();
    return deadlineAfter(spareThreadRecheck);
  }
  FutureHost* const host = Inside::hostOf(*this);
  if (host == nullptr) return never;
  requireSameProcess();
  return host->awaitedFromInside(*this);
}

// A thread that works for a pool waits for the stages of a chain one by one, from the first that is
// not done, since it may have to run any of them.
bool FutureCore::awaitEveryStage(Deadline deadline, bool helps, const Interrupt& interrupt) {
  std::vector<FutureRef> earlierStages;
  while (!isDone()) {
    requireSameProcess();
    if (!Continuation::resumeDeferred() && helps) InlineRun::throwTooDeep();
    if (hasPassed(deadline) || (interrupt && interrupt())) return isDone();
    while (!earlierStages.empty() && earlierStages.back()->isDone()) earlierStages.pop_back();
    FutureCore* stage = earlierStages.empty() ? this : &*earlierStages.back();
    const bool holdsUpWork = Waiter::wouldHoldUpWork();
    while (FutureRef earlier = holdsUpWork ? stage->unfinishedEarlierStage() : FutureRef())
      stage = &*earlierStages.emplace_back(std::move(earlier));
    if (stage->phase() == chained && Continuation::resumeOutOfTurn(*stage)) continue;
    if (helps && holdsUpWork && stage->awaitTaskAhead()) continue;
    stage->awaitProgress(deadline, helps && holdsUpWork, interrupt);
  }
  return true;
}

/// Returns false at once unless the task is held behind another.
bool FutureCore::awaitTaskAhead() {
  const FutureRef entry = pinnedEntry(held);
  if (!entry) return false;
  auto& hold = static_cast<Hold&>(*entry);
  const FutureRef ahead = hold.taskAhead();
  if (!ahead) return false;
  if (RunningFuture::includes(*ahead)) {
    throw std::logic_error(
        "livepool: a task waits for a later task of its own key, which cannot start before it "
        "ends");
  }
  const ScopeExit restore(
      [outer = std::exchange(Waiter::taskAhead, &*ahead)] { Waiter::taskAhead = outer; });
  ahead->await([&] { return hold.taskAhead() != ahead; });
  return true;
}

/// Returns when the future is done or, for a thread that helps, when its task has moved. It may
/// also return early.
void FutureCore::awaitProgress(Deadline deadline, bool helps, const Interrupt& interrupt) {
  const std::uint32_t watched = helps ? done | phaseMask | enqueueMask : done;
  const std::uint32_t seen = word_.load(std::memory_order_acquire) & watched & ~done;
  const auto hasMoved = [&](std::uint32_t word) { return (word & watched) != seen; };
  const auto hasMovedNow = [&] { return hasMoved(word_.load(std::memory_order_acquire)); };

  if (interrupt && interrupt()) return;
  if (helps) deadline = runIfQueuedHere();
  if (hasMovedNow()) return;
  if (waiterSpin.worthTrying()) {
    pauseFor(headStart);
    if (waiterSpin.until(hasMovedNow)) return;
  }
  const std::uint32_t marks = helps ? hasSleeper | hasHelper : hasSleeper;
  const std::uint32_t word = word_.fetch_or(marks) | marks;
  if (hasMoved(word)) return;
  syncPoint();
  using enum Waiter::Kind;
  const Waiter::Kind kind = deadline != never ? timed : helps ? helping : untimed;
  const auto block = [&] { os::futexWait(word_, word, deadline); };
  Waiter::sleep(*this, kind, std::cref(block), [this] { wakeHelpers(); });
}

}  // namespace livepool::detail
