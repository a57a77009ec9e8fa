#pragma once

#include <livepool/detail/deadline.h>
#include <livepool/detail/task_ops.h>

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>

namespace livepool {
struct TaskInfo;
}

namespace livepool::detail {

class ErrorSink;
class FutureCore;

/// Work that waits for a future. It owns itself.
class Continuation {
 public:
  virtual void resume() noexcept = 0;

  /// Resumes `first` and those linked to it. Past a small depth of nested calls they are handed to
  /// the outermost, so that a chain of any length needs bounded stack.
  static void resumeAll(Continuation* first) noexcept;
  /// Resumes those that were handed over, before this thread blocks on one of them.
  static void resumeDeferred() noexcept;
  static bool anyAreDeferred() noexcept;

 protected:
  ~Continuation() = default;

 private:
  friend class FutureCore;
  Continuation* next_ = nullptr;
};

/// A queue that holds a future's task and can give it up out of turn.
class FutureHost {
 public:
  /// Removes and drops the task. The host must outlive this call, so it may not end while it has a
  /// task for which `FutureCore::dequeue` failed.
  virtual void withdraw(FutureCore& future) = 0;
  /// A thread that works for this host is about to wait for the task: run it there, throw, or do
  /// nothing. The task may have left meanwhile.
  virtual void awaitedFromInside(FutureCore& future) = 0;

 protected:
  ~FutureHost() = default;
};

/// The state that a `Future` and its task share, in the one allocation that also has the callable
/// and the result.
///
///   held ---enqueue--> queued ---cancel--> withdrawing
///    | |                | ^
///    | `----acquire---. | | enqueue (again)
///  cancel             v v |
///    v                owned
///  revoked
///
/// Each arrow out of `held` or `queued` is one compare-and-swap, so exactly one thread becomes the
/// owner, and only the owner runs the callable and resolves the future. In `withdrawing` that is
/// the canceller, and nobody else can take the task from its host.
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
  bool isCancelled() const noexcept { return isDone() && !succeeded_ && !error_; }
  bool succeeded() const noexcept { return isDone() && succeeded_ && !error_; }
  /// Returns whether the future is done.
  bool sleepUntil(Deadline deadline);
  /// Runs the task here if it is queued in a pool that this thread works for.
  void runIfQueuedHere();
  bool cancel();
  /// False, with nothing added, if the future is already done.
  bool addContinuation(Continuation& continuation);
  /// Of a done future: throws unless there is a value that has not been taken, and marks it taken.
  void consume() {
    if (consumed_ || !succeeded_ || error_) throwOutcome();
    consumed_ = true;
  }
  /// Of a done future: what its task threw, if anything.
  const std::exception_ptr& failure() const noexcept { return error_; }
  /// Keeps a failure from being reported as unread.
  void markRead() noexcept { consumed_ = true; }
  void releaseFuture() noexcept;

  // The task's side.

  /// For whoever has the task in hand: makes it the owner, unless the future was revoked first.
  bool acquire() noexcept {
    const std::uint32_t now = phase();
    return now == owned || now == withdrawing || advance(held, owned);
  }
  /// Lets `cancel` reach `host`. False if the future was cancelled first.
  bool enqueue(FutureHost& host, Place place) noexcept;
  /// Under the host's lock: makes the caller the owner, unless a canceller is on its way.
  bool dequeue() noexcept { return advance(queued, owned); }
  bool isQueuedIn(const FutureHost& host) const noexcept;
  Place place() const noexcept { return place_; }

  // For the owner only.

  /// Gives up ownership, so that `cancel` works while the task is in a program's hands.
  void disown() noexcept { advance(owned, held); }
  void markRepeating() noexcept { word_.fetch_or(repeating, std::memory_order_relaxed); }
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

 private:
  enum Bits : std::uint32_t {
    held = 0,
    queued = 1,
    withdrawing = 2,
    owned = 3,
    revoked = 4,
    phaseMask = 7,
    repeating = 1U << 3,
    stopRequested = 1U << 4,
    done = 1U << 5,
    hasSleeper = 1U << 6,
    hasContinuation = 1U << 7,
    // The second of these two to be set deletes the state.
    taskGone = 1U << 8,
    futureGone = 1U << 9,
  };
  struct UnreadFailure;

  virtual void call() = 0;
  virtual void destroyCallable() = 0;
  virtual void requestStop() {}

  std::uint32_t phase() const noexcept { return word_.load(std::memory_order_acquire) & phaseMask; }
  bool advance(std::uint32_t from, std::uint32_t to) noexcept;
  bool resolve(NotRun why, std::uint32_t alsoSet);
  bool publish(std::uint32_t bits) noexcept;
  void requireSameProcess() const;
  [[noreturn]] void throwOutcome();

  std::atomic<std::uint32_t> word_{held};
  NotRun why_ = NotRun::abandoned;
  bool succeeded_ = false;
  bool hasCaptures_ = true;
  bool consumed_ = false;
  std::atomic<Continuation*> continuations_{nullptr};
  std::atomic<FutureHost*> host_{nullptr};
  Place place_;
  std::exception_ptr error_;
  std::unique_ptr<UnreadFailure> unread_;
  std::uint8_t forkGeneration_;
};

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
