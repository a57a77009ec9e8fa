#include <livepool/detail/strands.h>
#include <livepool/errors.h>

#include <condition_variable>
#include <mutex>

#include "api/keyed_task.h"
#include "base/parking_lock.h"
#include "pool/pool_core.h"
#include "pool/submissions.h"

namespace livepool::detail {
namespace {

/// Its lock comes before the pool's. Keys are hashed, compared and copied under it, and no other
/// code of the program's runs there.
class StrandSet final : public Strands,
                        public TaskHolder,
                        public KeyedTaskOwner,
                        public std::enable_shared_from_this<StrandSet> {
  using Lock = std::unique_lock<ParkingLock>;

 public:
  StrandSet(Executor& executor, int capacity, bool blocks, std::unique_ptr<StrandTable> table)
      : KeyedTaskOwner(sizeof(KeyedTask)),
        executor_(executor),
        pool_(executor_.backend() != nullptr ? &executor_.backend()->core() : nullptr),
        capacity_(capacity),
        blocks_(blocks),
        table_(std::move(table)) {}
  ~StrandSet() {
    if (pool_ != nullptr && !pool_->isInForkedChild()) pool_->holders.remove(idInPool_);
  }

  void open() {
    if (pool_ != nullptr) idInPool_ = pool_->holders.add(weak_from_this());
  }

  Admission dispatch(const void* key, Task& task) override;
  std::size_t activeKeys() override {
    const Lock lock(lock_);
    return table_->size();
  }

  void retire(KeyedTask& keyed) noexcept override;
  FutureRef taskAheadOf(KeyedTask& keyed) noexcept override;

  std::optional<HeldTask> takeOldest() noexcept override;
  void wakeSubmitters() noexcept override {
    const Lock lock(lock_);
    room_.notify_all();
  }
  bool waitsForCaller() noexcept override;
  void list(SiteCounter& sites) override;
  void addTo(PoolMetrics& metrics, os::Nanos now) noexcept override;

 private:
  /// What is left to do for a key's next task, once the lock is released.
  struct Handover {
    /// It is for an executor that is not a pool or, with an `error`, could not be queued.
    Task task;
    std::exception_ptr error;
    bool needsThread = false;
  };

  Strand& awaitRoom(Lock& lock, const void* key, KeyedTask& keyed);
  void unlockAndEraseIfIdle(Lock& lock, const Strand& strand, auto beforeKeyDies) noexcept;
  Admission dispatchFirst(KeyedTask& keyed, Task& callers);
  bool hasRoomFor(const Strand& strand) const noexcept;
  void join(Strand& strand, KeyedTask& keyed) noexcept;
  void leave(KeyedTask& keyed) noexcept;
  void forgetAge(KeyedTask& keyed) noexcept;
  void activateNext(Strand& strand, Handover& handover) noexcept;
  void complete(Handover& handover) noexcept;

  const ExecutorRef executor_;
  /// Null if the executor is not a pool.
  PoolCore* const pool_;
  TaskHolders::Id idInPool_ = 0;
  const int capacity_;
  const bool blocks_;
  const std::unique_ptr<StrandTable> table_;
  std::condition_variable_any room_;
  /// Held for a whole listing.
  std::mutex listing_;

  alignas(os::falseSharingRange) ParkingLock lock_;
  std::int64_t unfinished_ = 0;
  int blocked_ = 0;
  /// The unfinished tasks that the pool has held.
  IntrusiveList<KeyedTask, &KeyedTask::inOrderOfAge> byAge_;
  KeyedTask* nextToList_ = nullptr;
};

/// Whether a reject handler is submitting a key's first task again.
bool hasKeyAlready(const Strand& strand, KeyedTask& keyed) noexcept {
  return strand.active != nullptr && &strand.active->future() == &keyed.future();
}

Admission StrandSet::dispatch(const void* key, Task& task) {
  requireNotEmpty(task);
  if (pool_ != nullptr) pool_->requireSameProcess();
  executor_.decorate(task);
  const WhenFull whenFull =
      pool_ != nullptr ? pool_->admission.effectiveWhenFull(task) : WhenFull::useHandler;
  const FutureRef followed = KeyedTask::follow(task, shared_from_this());
  auto& keyed = static_cast<KeyedTask&>(*followed);
  ScopeExit ifRefused([&] { task = keyed.giveBack(); });

  lock_.lockToSubmit();
  Lock lock(lock_, std::adopt_lock);
  Strand& strand = awaitRoom(lock, key, keyed);
  if (keyed.hasRetired) {
    unlockAndEraseIfIdle(lock, strand, [] {});
    return Admission::discarded;  // it has been cancelled
  }
  if (hasKeyAlready(strand, keyed)) {
    lock.unlock();
    ifRefused.dismiss();
    task = keyed.giveBack();
    return executor_.dispatch(std::move(task));
  }
  if (strand.size == 0) {
    ifRefused.dismiss();
    join(strand, keyed);
    strand.active = &keyed;
    lock.unlock();
    return dispatchFirst(keyed, task);
  }

  if (pool_ != nullptr) {
    if (const std::optional<Rejection> refused = pool_->hold(whenFull)) {
      lock.unlock();
      ifRefused.dismiss();
      task = keyed.giveBack();
      return pool_->reject(*refused, TaskSubmission(task, TaskAccess::meta(task)), nullptr);
    }
    keyed.heldSince = pool_->context.now();
    keyed.future().noteHost(*pool_);
    keyed.isListedByAge = true;
    byAge_.pushBack(keyed);
  }
  ifRefused.dismiss();
  join(strand, keyed);
  strand.held.pushBack(keyed);
  keyed.isHeld = true;
  keyed.future().holdBack(keyed);
  return Admission::accepted;
}

/// A refusal that throws leaves the task in `callers`, and frees its key.
Admission StrandSet::dispatchFirst(KeyedTask& keyed, Task& callers) {
  Task task = keyed.take();
  ScopeExit ifItThrows([&] {
    if (!task) return;
    callers = std::move(task);
    retire(keyed);
    keyed.stopFollowing();
  });
  const Admission admission = executor_.dispatch(std::move(task));
  ifItThrows.dismiss();
  return admission;
}

/// One key may use all the capacity. Keys that have less than an even share then draw on a reserve
/// of a quarter of it. Each may have less than an eighth of what remains, so that some always does.
bool StrandSet::hasRoomFor(const Strand& strand) const noexcept {
  if (unfinished_ < capacity_) return true;
  const std::int64_t left = std::int64_t{capacity_} + capacity_ / 4 - unfinished_;
  const auto evenShare = capacity_ / static_cast<std::int64_t>(table_->size());
  return strand.size < evenShare && std::int64_t{8} * strand.size < left;
}

Strand& StrandSet::awaitRoom(Lock& lock, const void* key, KeyedTask& keyed) {
  for (;;) {
    Strand& strand = table_->of(key);
    // A pool that is shut down will give its own refusal.
    const bool isShutDown = pool_ != nullptr && !pool_->lifecycle.isRunning();
    if (hasRoomFor(strand) || isShutDown || hasKeyAlready(strand, keyed)) return strand;
    if (strand.size == 0) table_->erase(strand, [] {});
    // A worker, or a task that has a key, may be the one that has to make the room.
    if (!blocks_ || Inside::isAnywhere() || RunningFuture::anyIsKeyed()) break;
    ++blocked_;
    room_.wait(lock);
    --blocked_;
  }
  const std::int64_t tasks = unfinished_;
  const std::size_t keys = table_->size();
  lock.unlock();
  std::string subject = "the keyed executor";
  if (pool_ != nullptr) {
    using Kind = RejectHandlers::Kind;
    pool_->admission.noteRejection(pool_->admission.handlers()[blocks_ ? Kind::block : Kind::abort],
                                   infoOf(keyed.meta()));
    subject += " on pool \"" + pool_->context.name + '"';
  }
  throw RejectedExecution(subject + " is saturated (" + std::to_string(tasks) +
                              " unfinished tasks of " + std::to_string(keys) +
                              " keys); raise its capacity, or send less to its busiest keys",
                          false);
}

/// The stored key may be the last owner of something of the program's, even of the pool. So it dies
/// with no lock held, and once the pool waits for nothing more from this thread.
void StrandSet::unlockAndEraseIfIdle(Lock& lock, const Strand& strand,
                                     auto beforeKeyDies) noexcept {
  const auto unlock = [&] {
    lock.unlock();
    beforeKeyDies();
  };
  strand.size == 0 ? table_->erase(strand, std::cref(unlock)) : unlock();
}

void StrandSet::join(Strand& strand, KeyedTask& keyed) noexcept {
  keyed.strand = &strand;
  ++strand.size;
  ++unfinished_;
}

void StrandSet::leave(KeyedTask& keyed) noexcept {
  Strand& strand = *std::exchange(keyed.strand, nullptr);
  if (strand.active == &keyed) {
    strand.active = nullptr;
    if (!keyed.future().isDone()) keyed.future().wakeHelpers();  // it was refused
  } else {
    strand.held.remove(keyed);
    if (keyed.isAwaited && strand.active != nullptr) strand.active->future().wakeHelpers();
  }
  forgetAge(keyed);
  --unfinished_;
  --strand.size;
  // All are woken, because the limit differs from key to key.
  if (blocked_ > 0) room_.notify_all();
}

void StrandSet::forgetAge(KeyedTask& keyed) noexcept {
  if (!std::exchange(keyed.isListedByAge, false)) return;
  if (nextToList_ == &keyed) nextToList_ = decltype(byAge_)::after(keyed);
  byAge_.remove(keyed);
}

void StrandSet::retire(KeyedTask& keyed) noexcept {
  Handover handover;
  Lock lock(lock_);
  keyed.hasRetired = true;
  Strand* const strand = keyed.strand;
  if (strand == nullptr) return;
  const bool passesKeyOn = strand->active == &keyed && !strand->held.empty();
  const bool wasHeld = std::exchange(keyed.isHeld, false);
  leave(keyed);
  if (passesKeyOn) activateNext(*strand, handover);
  unlockAndEraseIfIdle(lock, *strand, [&] {
    if (wasHeld && pool_ != nullptr)
      pool_->dropper.dropHeld(keyed.meta(), keyed.heldSince, DropReason::cancelled, [] {});
  });
  complete(handover);
}

// The next task moves into the pool's queue under the lock, so `shutdownNow` finds it in one place
// or the other. One that has just been cancelled gets the key too, and passes it on as it retires.
void StrandSet::activateNext(Strand& strand, Handover& handover) noexcept {
  using Enqueued = PoolCore::Enqueued;
  auto& next = static_cast<KeyedTask&>(*strand.held.front());
  if (next.future().endHold()) {
    Enqueued enqueued = Enqueued::yes;
    const auto enqueue = [&](Callable callable) {
      return pool_->enqueueHeld(callable, next.meta(), next.heldSince);
    };
    if (pool_ != nullptr) handover.error = exceptionFrom([&] { enqueued = next.offer(enqueue); });
    if (enqueued == Enqueued::poolIsStopped) return;
    handover.needsThread = enqueued == Enqueued::butNeedsThread;
    if (pool_ == nullptr || handover.error) handover.task = next.take();
    next.isHeld = handover.error != nullptr;
  }
  strand.held.remove(next);
  strand.active = &next;
  // Its submitter wrote the one after it last, so that is fetched while this one runs.
  if (const StrandLink* const link = strand.held.front())
    os::prefetchForWrite(static_cast<const KeyedTask*>(link), sizeof(KeyedTask));
}

void StrandSet::complete(Handover& handover) noexcept {
  if (handover.needsThread) {
    BothLocks both(pool_->context.locks);
    pool_->threads.startForBacklog(both, handoverNeedsThread);
    pool_->dropper.dropIfUnattended(both);
  } else if (handover.error) {
    pool_->context.errors().report(infoOf(handover.task), handover.error);
  } else if (handover.task) {
    TaskAccess::whenFull(handover.task) = WhenFull::nextOfKey;
    ErrorSink::ofThisThread().guard({.site = handover.task.site()},
                                    [&] { executor_.dispatch(std::move(handover.task)); });
  }
}

FutureRef StrandSet::taskAheadOf(KeyedTask& keyed) noexcept {
  for (;;) {
    Lock lock(lock_);
    KeyedTask* const active = keyed.strand != nullptr ? keyed.strand->active : nullptr;
    if (active == nullptr || active == &keyed || (pool_ != nullptr && pool_->isStopped()))
      return {};
    keyed.isAwaited = true;
    if (!active->future().isDone()) return FutureRef(active->future());
    // The thread that ended it has yet to pass the key on, and may be slow to.
    const FutureRef alive(*active);
    lock.unlock();
    retire(*active);
  }
}

std::optional<TaskHolder::HeldTask> StrandSet::takeOldest() noexcept {
  Lock lock(lock_);
  // The active ones are forgotten on the way, so that none is passed over twice.
  while (!byAge_.empty() && byAge_.front()->strand->active == byAge_.front())
    forgetAge(*byAge_.front());
  KeyedTask* const oldest = byAge_.front();
  if (oldest == nullptr) return std::nullopt;
  const Strand& strand = *oldest->strand;
  oldest->future().endHold();
  oldest->isHeld = false;
  leave(*oldest);
  HeldTask taken{oldest->take(), oldest->heldSince};
  unlockAndEraseIfIdle(lock, strand, [] {});
  return taken;
}

bool StrandSet::waitsForCaller() noexcept {
  if (!RunningFuture::anyIsKeyed()) return false;
  const auto isHere = [](KeyedTask* keyed) {
    return keyed != nullptr && RunningFuture::includes(keyed->future());
  };
  const Lock lock(lock_);
  return byAge_.find([&](KeyedTask& keyed) {
    return keyed.isHeld && (isHere(&keyed) || isHere(keyed.strand->active));
  }) != nullptr;
}

void StrandSet::list(SiteCounter& sites) {
  const std::lock_guard oneAtATime(listing_);
  Lock lock(lock_, std::defer_lock);
  Listing listing([&](Listing::Slice slice) {
    lock.unlock();
    sites.add(slice);
    lock.lock();
  });
  lock.lock();
  nextToList_ = byAge_.front();
  // It stops at the number that it first saw, since submitters may add more as fast as it goes.
  for (auto left = static_cast<std::size_t>(unfinished_); nextToList_ != nullptr && left > 0;) {
    const KeyedTask& keyed = *std::exchange(nextToList_, decltype(byAge_)::after(*nextToList_));
    if (keyed.isHeld) listing.add(keyed.meta().site(), keyed.heldSince);
    if (--left % Listing::longestSlice == 0 || nextToList_ == nullptr) listing.endSlice();
  }
}

void StrandSet::addTo(PoolMetrics& metrics, os::Nanos now) noexcept {
  const Lock lock(lock_);
  metrics.blockedSubmitters += blocked_;
  if (KeyedTask* const oldest =
          byAge_.find([](KeyedTask& keyed) { return keyed.future().awaitsThread(); }))
    metrics.oldestQueuedAge =
        std::max(metrics.oldestQueuedAge, os::elapsed(oldest->heldSince, now));
}

}  // namespace

std::shared_ptr<Strands> Strands::make(Executor& executor, int capacity, bool blocks,
                                       std::unique_ptr<StrandTable> table) {
  if (capacity < 1)
    throw std::invalid_argument("livepool: a KeyedExecutor's capacity must be 1 or more");
  auto strands = std::make_shared<StrandSet>(executor, capacity, blocks, std::move(table));
  strands->open();
  return strands;
}

}  // namespace livepool::detail
