#pragma once

#include <livepool/detail/deadline.h>
#include <livepool/detail/task_ops.h>

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>

namespace livepool {
struct TaskInfo;
}

namespace livepool::detail {

class ErrorSink;
class FutureCore;
class Hold;

/// Work that waits for a future. It owns itself.
class Continuation {
 public:
  virtual void resume() noexcept = 0;

  /// Resumes `first` and those linked to it. Past a small depth of nested calls they are handed to
  /// the outermost, so that a chain of any length needs bounded stack.
  static void resumeAll(Continuation* first) noexcept;
  /// Resumes those that were handed over, before this thread blocks on one of them. Returns false
  /// if there are some and the stack has no room for them.
  static bool resumeDeferred() noexcept;
  static bool anyAreDeferred() noexcept;
  /// Resumes the one that starts `stage`, if it is in line behind one that this thread is in.
  /// Returns whether it did.
  static bool resumeOutOfTurn(const FutureCore& stage) noexcept;

 protected:
  ~Continuation() = default;

 private:
  friend class FutureCore;
  class Hold;

  /// False for one that starts no chain, and that a destructor may have to wait for.
  virtual bool mayBeDeferred() const noexcept { return true; }
  /// True for the one that frees a key, which must not wait for the others.
  virtual bool goesFirst() const noexcept { return false; }
  virtual bool starts(const FutureCore& /*stage*/) const noexcept { return false; }
  static void drainDeferred() noexcept;

  Continuation* next_ = nullptr;
};

/// A queue that holds a future's task and can give it up out of turn.
class FutureHost {
 public:
  /// Removes and drops the task. The host must outlive this call, so it may not end while it has a
  /// task for which `FutureCore::dequeue` failed.
  virtual void withdraw(FutureCore& future) = 0;
  /// A thread that works for this host is about to wait for the task: run it there, throw, or do
  /// nothing. The task may have left meanwhile. Returns when to ask again if it is still queued.
  virtual Deadline awaitedFromInside(FutureCore& future) = 0;
  /// Whether a thread other than the caller is free to take a task.
  virtual bool hasSpareThread() noexcept { return false; }
  /// Whether it refuses to run a task out of turn. It takes no lock.
  virtual bool keepsOrder() const noexcept { return false; }
  /// Whether `shutdownNow`, or a deadline that acts like it, has come. It takes no lock.
  virtual bool isStopped() const noexcept { return false; }

 protected:
  ~FutureHost() = default;
};

/// A counted reference to a future's state. Whoever makes one must hold another meanwhile.
class FutureRef {
 public:
  FutureRef() noexcept = default;
  explicit FutureRef(FutureCore& state) noexcept;
  FutureRef(FutureRef&& other) noexcept : state_(other.detach()) {}
  FutureRef& operator=(FutureRef&& other) noexcept {
    FutureRef replaced(std::move(other));
    std::swap(state_, replaced.state_);
    return *this;
  }
  ~FutureRef();

  /// These two move a reference in and out, and leave the count alone.
  static FutureRef adopt(FutureCore* state) noexcept {
    FutureRef reference;
    reference.state_ = state;
    return reference;
  }
  FutureCore* detach() noexcept { return std::exchange(state_, nullptr); }

  explicit operator bool() const noexcept { return state_ != nullptr; }
  bool operator==(const FutureRef&) const noexcept = default;
  FutureCore& operator*() const noexcept { return *state_; }
  FutureCore* operator->() const noexcept { return state_; }

 private:
  FutureCore* state_ = nullptr;
};

/// The state that a `Future` and its task share, in the one allocation that also has the callable
/// and the result. Its phase says where the task is:
///
///   chained      a `then` stage whose earlier stage is not done   -> unqueued, owned
///   unqueued     in a submitter's or a program's hands            -> queued, held, owned, revoked
///   returned     the same, after `shutdownNow` took it out        -> queued, held, owned, revoked
///   held         accepted, and waiting behind its key             -> unqueued, revoked
///   queued       with a host                                      -> owned, withdrawing
///   owned        with the thread that runs or drops it            -> queued, unqueued, returned
///   withdrawing  being taken from its host by `cancel`
///   revoked      cancelled while it was in no queue
///
/// Each step is one compare-and-swap, so exactly one thread becomes the owner, and only the owner
/// runs the callable and resolves the future. In the last two phases that is the canceller.
class FutureCore {
 public:
  /// Where the host keeps the task. Only the host reads it, under its own lock.
  struct Place {
    void* entry = nullptr;
    void* block = nullptr;

    explicit operator bool() const noexcept { return entry != nullptr; }
  };

  FutureCore(const FutureCore&) = delete;
  FutureCore& operator=(const FutureCore&) = delete;

  // The future's side.

  /// Acquires what `resolve` released: the result.
  bool isDone() const noexcept { return (word_.load(std::memory_order_acquire) & done) != 0; }
  bool isCancelled() const noexcept { return isDone() && !succeeded_ && !failed_; }
  bool succeeded() const noexcept { return isDone() && succeeded_ && !failed_; }
  /// Whether a thread has the task, to run or to drop it, or has had.
  bool isTaken() const noexcept { return phase() == owned; }
  /// Whether the task has been neither taken nor cancelled.
  bool awaitsThread() const noexcept {
    const std::uint32_t now = phase();
    return now != owned && now != withdrawing && now != revoked;
  }
  bool isRevoked() const noexcept { return phase() == revoked; }
  bool isReturned() const noexcept { return phase() == returned; }
  bool isKeyed() const noexcept { return (word_.load(std::memory_order_relaxed) & keyed) != 0; }
  bool hasSleepers() const noexcept { return (word_.load() & hasSleeper) != 0; }
  /// For a thread that waits for this future, but sleeps on something else.
  void noteSleeper() noexcept { word_.fetch_or(hasSleeper); }
  /// For the submitter of this task, as it sleeps for room: has `cancel` wake it.
  void noteWaitForRoom() noexcept { word_.fetch_or(awaitsRoom); }
  /// Has each thread in `await` look again.
  void wakeHelpers() noexcept;
  /// The host in which the task is queued, if any. It may be gone, so this is only to compare.
  const FutureHost* queuedIn() const noexcept {
    return phase() == queued ? host_.load(std::memory_order_relaxed) : nullptr;
  }

  using Interrupt = std::function<bool()>;
  /// Waits until the future is done. Whatever it depends on that is queued in a pool of this
  /// thread runs here. Throws `std::logic_error` if the wait could never end.
  /// It returns early once `interrupt` is true, if `wakeHelpers` follows that.
  void await(const Interrupt& interrupt = {});
  /// Only waits, and returns whether the future is done.
  bool sleepUntil(Deadline deadline);
  /// `FutureHost::awaitedFromInside`, if the task is queued in a host that this thread works for.
  Deadline runIfQueuedHere();

  bool cancel();
  /// `cancel` for a task that no thread has taken. It asks none to stop.
  bool cancelIfNotStarted();
  /// Cancels the task that this future depends on, if `shutdownNow` returned it.
  void cancelIfReturned() noexcept;
  /// False, with nothing added, if the future is already done.
  bool addContinuation(Continuation& continuation);
  /// Undoes `addContinuation`. It fails if another has been added since, or the future is done.
  bool removeContinuation(Continuation& newest) noexcept;
  /// Of a done future: throws unless there is a value that has not been taken, and marks it taken.
  void consume() {
    if (consumed_ || !succeeded_ || failed_) throwOutcome();
    consumed_ = true;
  }
  /// For the holder of a done future: what its task threw, if anything.
  const std::exception_ptr& failure() const noexcept { return error_; }
  /// Keeps a failure from being reported as unread.
  void markRead() noexcept { consumed_ = true; }
  void releaseFuture() noexcept;

  // The task's side.

  /// For whoever has the task in hand: makes it the owner, unless the future was revoked first.
  bool acquire() noexcept {
    const std::uint32_t now = phase();
    if (now == owned || now == withdrawing) return true;
    return (now == unqueued || now == returned) && advance(now, owned);
  }
  /// Lets `cancel` reach `host`. False if the future was cancelled first.
  bool enqueue(FutureHost& host, Place place) noexcept;
  /// Under the host's lock: makes the caller the owner, unless a canceller is on its way.
  bool dequeue() noexcept { return advance(queued, owned); }
  /// When the task is no longer wanted, so that its submitter stops waiting for room.
  virtual Deadline deadline() const noexcept { return never; }
  Place place() const noexcept { return place_; }
  /// For a task that `host` accepts and runs without queueing it.
  void noteHost(FutureHost& host) noexcept { host_.store(&host, std::memory_order_relaxed); }

  /// False for a state that only tracks its task, whose failure must go elsewhere.
  virtual bool hasReader() const noexcept { return true; }

  // For a keyed task.

  void markKeyed() noexcept { word_.fetch_or(keyed, std::memory_order_relaxed); }
  /// `hold` must live until `endHold`, or until this future's continuations run.
  void holdBack(Hold& hold) noexcept;
  /// Returns false if the future has been cancelled.
  bool endHold() noexcept;

  // For a `then` stage.

  /// `earlier` must live until `unchain`.
  void chainTo(FutureCore& earlier) noexcept;
  /// Follows the end of the earlier stage. Returns true if the task is to run and was not
  /// cancelled, and is now unqueued. Otherwise the caller is its owner.
  bool unchain(bool isToRun) noexcept;
  /// After `unchain`: whether `host` is the last to have accepted an earlier stage.
  bool follows(const FutureHost& host) const noexcept {
    return host_.load(std::memory_order_relaxed) == &host;
  }

  // For the owner only.

  /// Gives up ownership, so that `cancel` works while the task is in a program's hands.
  void disown() noexcept { advance(owned, unqueued); }
  /// The same for `shutdownNow`. The caller stays the owner if `cancel` has just been too late.
  void markReturned() noexcept;
  void markRepeating() noexcept { word_.fetch_or(repeating, std::memory_order_relaxed); }
  /// Whether it has continuations other than the one that frees its key.
  bool hasContinuations() const noexcept;
  bool isStopRequested() const noexcept { return (word_.load() & stopRequested) != 0; }
  void invoke();
  /// Records the failure. If nobody reads it, it goes to `sink`, or to standard error without one.
  void fail(std::exception_ptr error, std::shared_ptr<ErrorSink> sink,
            const TaskInfo& task) noexcept;
  /// Forgets the failure of one run of a repeating task.
  void clearFailure() noexcept;
  /// Takes over the failure or cancellation of a done future.
  NotRun inheritFailure(FutureCore& from) noexcept;
  void destroyCaptures();

  /// Ends the task's side, resolving the future if the caller is or can become the owner.
  /// Returns whether continuations ran.
  bool finishTask(NotRun why);
  virtual void* target(const std::type_info& type) noexcept = 0;

 protected:
  FutureCore() noexcept;
  virtual ~FutureCore();

  /// For a constructor: as `markKeyed`, `addContinuation` and one more reference, with no atomic
  /// step.
  void beginAsKeyed(Continuation& first) noexcept {
    word_.store(keyed | hasContinuation | 3 * oneReference, std::memory_order_relaxed);
    continuations_.store(&first, std::memory_order_relaxed);
  }
  /// For a `call` that does not run the callable: the future resolves as cancelled.
  void skip() noexcept { skipped_ = true; }

 private:
  friend class FutureRef;

  enum Bits : std::uint32_t {
    unqueued = 0,
    queued = 1,
    withdrawing = 2,
    owned = 3,
    revoked = 4,
    chained = 5,
    returned = 6,
    held = 7,
    phaseMask = 7,
    repeating = 1U << 3,
    stopRequested = 1U << 4,
    done = 1U << 5,
    hasSleeper = 1U << 6,
    /// A sleeper would run the task, so `enqueue` wakes it too.
    hasHelper = 1U << 7,
    hasContinuation = 1U << 8,
    /// A thread is taking a reference to the earlier stage or the hold, so the phase must stay.
    pinned = 1U << 9,
    awaitsRoom = 1U << 10,
    keyed = 1U << 11,
    /// The count of references: the future's, the task's and each `FutureRef`.
    oneReference = 1U << 12,
    referenceMask = (1U << 28) - oneReference,
    /// A count that wraps, so that a helper notices a move from one queue to another.
    oneEnqueue = 1U << 28,
    enqueueMask = 15U << 28,
  };
  struct UnreadFailure;

  virtual void call() = 0;
  virtual void destroyCallable() = 0;
  virtual void requestStop() {}

  std::uint32_t phase() const noexcept { return word_.load(std::memory_order_acquire) & phaseMask; }
  bool advance(std::uint32_t from, std::uint32_t to) noexcept;
  std::uint32_t awaitUnpinned() const noexcept;
  FutureRef pinnedEntry(std::uint32_t inPhase) noexcept;
  FutureRef unfinishedEarlierStage() noexcept;
  bool awaitTaskAhead();
  bool cancelThisStage(FutureRef& earlier);
  bool revoke(std::uint32_t& word, NotRun why) noexcept;
  /// These two give up one reference, and return whether continuations ran.
  bool resolve(NotRun why);
  bool publish() noexcept;
  void release() noexcept;

  bool awaitEveryStage(Deadline deadline, bool helps, const Interrupt& interrupt);
  void awaitProgress(Deadline deadline, bool helps, const Interrupt& interrupt);
  void requireSameProcess() const;
  [[noreturn]] void throwOutcome();

  std::atomic<std::uint32_t> word_{unqueued | 2 * oneReference};
  NotRun why_ = NotRun::abandoned;
  bool succeeded_ = false;
  bool hasCaptures_ = true;
  bool consumed_ = false;
  std::atomic<Continuation*> continuations_{nullptr};
  /// The last host to have accepted this task or, until one has, an earlier stage.
  std::atomic<FutureHost*> host_{nullptr};
  /// While it is chained the entry is the earlier stage, and while it is held, its `Hold`.
  Place place_;
  /// Once it is done, only the holder of the `Future` touches this. Others look at `failed_`.
  std::exception_ptr error_;
  std::unique_ptr<UnreadFailure> unread_;
  std::uint8_t forkGeneration_;
  bool skipped_ = false;
  bool failed_ = false;
};

inline FutureRef::FutureRef(FutureCore& state) noexcept : state_(&state) {
  state.word_.fetch_add(FutureCore::oneReference, std::memory_order_relaxed);
}

inline FutureRef::~FutureRef() {
  if (state_ != nullptr) state_->release();
}

/// Where the failure of `callable` goes; null if it has no future that anyone can read.
inline FutureCore* resultOf(Callable callable) noexcept {
  FutureCore* const future = callable.future();
  return future != nullptr && future->hasReader() ? future : nullptr;
}

/// Cancels a batch. Those that have not started go first, or a worker whose task stops would start
/// the next. `stateOf` gives an element's `FutureCore`.
template <class Range, class StateOf>
void cancelAll(Range& batch, StateOf stateOf) {
  for (auto& element : batch) stateOf(element).cancelIfNotStarted();
  for (auto& element : batch) stateOf(element).cancel();
}

/// What a queue stores for a task that has a future.
class FutureHandle : TaskBody {
 public:
  explicit FutureHandle(FutureCore* state) noexcept : state_(state) {}
  FutureHandle(FutureHandle&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}

  void invoke() {
    if (state_->acquire()) state_->invoke();
  }
  bool finish(NotRun why) { return state_ != nullptr && state_->finishTask(why); }
  FutureCore* future() noexcept { return state_; }
  void* target(const std::type_info& type) noexcept { return state_->target(type); }

 private:
  FutureCore* state_;
};

}  // namespace livepool::detail
