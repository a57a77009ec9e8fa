#include "future/waiter.h"

#include <exception>
#include <functional>
#include <mutex>
#include <stdexcept>

#include "os/fork.h"

namespace livepool::detail {
namespace {

constinit thread_local bool hasWaitedInStoppedPool = false;

}  // namespace

/// Visits each waiter once, with no allocation and no recursion. It needs the graph's mutex.
class Waiter::Search {
 public:
  void reach(Waiter& waiter) noexcept {
    if (std::exchange(waiter.reachedIn_, number_) != number_)
      waiter.nextToVisit_ = std::exchange(toVisit_, &waiter);
  }
  bool hasReached(const Waiter& waiter) const noexcept { return waiter.reachedIn_ == number_; }
  /// Null when all that were reached have been visited.
  Waiter* next() noexcept {
    return toVisit_ != nullptr ? std::exchange(toVisit_, toVisit_->nextToVisit_) : nullptr;
  }

  /// Whether each wait so far is for one task that is running. Any other may yet end: a queued task
  /// may get a new thread, expire or be cancelled.
  bool isCertain = true;

 private:
  static inline constinit std::uint64_t searches = 0;

  const std::uint64_t number_ = ++searches;
  Waiter* toVisit_ = nullptr;
};

/// The list of waiters. An object of it holds the list's mutex.
class Waiter::Graph {
 public:
  Graph() noexcept {
    // In a forked child the waiters are gone, and new threads will reuse their stacks.
    if (forkGeneration != os::forkGeneration()) {
      forkGeneration = os::forkGeneration();
      first = nullptr;
    }
  }

  /// Adds `waiter`, and ends any deadlock that it completes.
  void add(Waiter& waiter) noexcept {
    waiter.next_ = std::exchange(first, &waiter);
    if (waiter.next_ != nullptr) waiter.next_->previous_ = &waiter;
    if (waiter.pool_ != nullptr) ++waiter.pool_->waitingWorkers_;
    if (mayBeAwaited(waiter)) endDeadlockOf(waiter);
  }
  void remove(Waiter& waiter) noexcept {
    (waiter.previous_ != nullptr ? waiter.previous_->next_ : first) = waiter.next_;
    if (waiter.next_ != nullptr) waiter.next_->previous_ = waiter.previous_;
    if (waiter.pool_ != nullptr) --waiter.pool_->waitingWorkers_;
  }

  template <class Predicate>
  Waiter* find(Predicate matches) const noexcept {
    Waiter* waiter = first;
    while (waiter != nullptr && !matches(*waiter)) waiter = waiter->next_;
    return waiter;
  }
  template <class Visit>
  void forEach(Visit visit) const noexcept {
    for (Waiter* waiter = first; waiter != nullptr; waiter = waiter->next_) visit(*waiter);
  }

 private:
  /// Spares most waits the search. `waiter` is this thread.
  static bool mayBeAwaited(const Waiter& waiter) noexcept {
    const FutureCore* const submitted = waiter.room_ != nullptr ? waiter.room_->submitted : nullptr;
    return (waiter.pool_ != nullptr && allWait(*waiter.pool_)) || RunningFuture::anyIsAwaited() ||
           (submitted != nullptr && submitted->hasSleepers());
  }
  static bool allWait(const WorkerPool& pool) noexcept {
    return pool.waitingWorkers_ >= pool.threadCount();
  }

  void endDeadlockOf(Waiter& waiter) noexcept;
  /// Gives whoever `waiter` depends on to `search`. False if it, or one of those, can go on.
  bool follow(const Waiter& waiter, Search& search) const noexcept;
  /// Returns whether a worker could be found to run the task that `waiter` waits for.
  bool sendOnErrand(const Waiter& waiter) const noexcept;

  static inline constinit Waiter* first = nullptr;
  static inline constinit std::uint8_t forkGeneration = 0;

  std::lock_guard<std::mutex> lock_{os::forkSafeMutex<Graph>()};
};

void Waiter::Graph::endDeadlockOf(Waiter& waiter) noexcept {
  // There was no deadlock before, so any that there is now leads back to this waiter.
  Search search;
  for (const Waiter* visited = &waiter; visited != nullptr; visited = search.next()) {
    if (!follow(*visited, search)) return;
  }
  if (!search.hasReached(waiter)) return;

  // The list has the newest first.
  const Waiter* const submitter =
      find([&](const Waiter& other) { return search.hasReached(other) && other.room_ != nullptr; });
  if (submitter != nullptr) {
    submitter->room_->isDeadlocked = true;
    submitter->wakeFromRoomWait();
  } else if (search.isCertain) {
    waiter.isDeadlocked_ = waiter.kind_ == Kind::helping;
  } else {
    find([&](const Waiter& other) { return search.hasReached(other) && sendOnErrand(other); });
  }
}

bool Waiter::Graph::follow(const Waiter& waiter, Search& search) const noexcept {
  const bool isWaking = waiter.room_ != nullptr
                            ? waiter.room_->signal.load(std::memory_order_relaxed) != 0
                            : waiter.awaited_->isDone() || *waiter.errand_;
  if (waiter.kind_ == Kind::timed || isWaking) return false;
  const FutureHost* const pool = waiter.awaitedPool();
  if (pool != nullptr || waiter.kind_ == Kind::anyOf) search.isCertain = false;

  if (pool == nullptr) {
    Waiter* const holder = find([&](const Waiter& other) { return other.holds(*waiter.awaited_); });
    if (holder != nullptr) search.reach(*holder);
    return holder != nullptr;
  }
  // A waiter is about to wake for a task that is queued in its own pool.
  if (pool == waiter.pool_) return false;
  // `pool` may be gone, unless it has a worker here.
  const Waiter* const worker = find([&](const Waiter& other) { return other.pool_ == pool; });
  if (worker == nullptr || !allWait(*worker->pool_)) return false;
  forEach([&](Waiter& other) {
    if (other.pool_ == pool) search.reach(other);
  });
  return true;
}

bool Waiter::Graph::sendOnErrand(const Waiter& waiter) const noexcept {
  const FutureHost* const pool = waiter.awaitedPool();
  const Waiter* const worker = find([&](const Waiter& other) {
    return pool != nullptr && other.pool_ == pool && other.kind_ == Kind::helping &&
           !*other.errand_;
  });
  if (worker == nullptr) return false;
  *worker->errand_ = FutureRef(*waiter.awaited_);
  worker->awaited_->wakeHelpers();
  return true;
}

Waiter::Waiter(FutureCore& future, Kind kind, FutureRef& errand) noexcept
    : kind_(kind), awaited_(&future), errand_(&errand) {
  if (kind == Kind::anyOf) future.noteSleeper();
  Graph().add(*this);
}

Waiter::Waiter(RoomWait& wait, Kind kind) noexcept : kind_(kind), room_(&wait) {
  Graph().add(*this);
}

Waiter::~Waiter() {
  Graph().remove(*this);
  if (pool_ != nullptr && pool_->isStopped()) hasWaitedInStoppedPool = true;
}

void Waiter::sleepForRoom(RoomWait& wait, Deadline deadline) noexcept {
  if (wait.submitted == nullptr && !wouldHoldUpWork())
    return os::futexWait(wait.signal, 0, deadline);
  if (wait.submitted != nullptr) wait.submitted->noteWaitForRoom();
  const Waiter waiter(wait, deadline == never ? Kind::room : Kind::timed);
  if (!waiter.awaitsRoomInVain()) os::futexWait(wait.signal, 0, deadline);
}

bool Waiter::awaitsRoomInVain() const noexcept {
  return room_ != nullptr && ((room_->submitted != nullptr && room_->submitted->isRevoked()) ||
                              (room_->endsAtStop && Inside::anyIsStopped(scopes_)));
}

void Waiter::wakeFromRoomWait() const noexcept {
  room_->signal.store(1, std::memory_order_relaxed);
  os::futexWake(&room_->signal, 1);
}

void Waiter::throwDeadlock() {
  throw std::logic_error(
      "livepool: a task waits for itself, or for a task that is waiting for it, so the wait could "
      "never end");
}

void Waiter::wakeSubmitters() noexcept {
  Graph().forEach([](const Waiter& waiter) {
    if (waiter.awaitsRoomInVain()) waiter.wakeFromRoomWait();
  });
}

void Waiter::endWaitsOfStoppedPools() noexcept {
  wakeSubmitters();
  const auto nextTask = [] {
    const Graph graph;
    const Waiter* const waiter = graph.find(std::mem_fn(&Waiter::awaitsReturnedTask));
    return waiter != nullptr ? FutureRef(*waiter->awaited_) : FutureRef();
  };
  while (const FutureRef task = nextTask()) task->cancelIfReturned();
}

bool Waiter::isGivingUp() noexcept {
  return WorkerPool::current != nullptr && WorkerPool::current->isStopped() &&
         (hasWaitedInStoppedPool || std::uncaught_exceptions() > 0);
}

int Waiter::scopesWaitingForThisThread(const FutureHost& pool, bool countsTimedWaits) noexcept {
  const Graph graph;
  Search search;
  // Reaches those who wait for one of a thread's tasks, or for its pool if that has no other hope.
  const auto reachWaitersFor = [&](const RunningFuture* running, const WorkerPool* workerOf) {
    int stuck = workerOf == WorkerPool::current ? 1 : 0;
    graph.forEach([&](const Waiter& waiter) {
      stuck += waiter.pool_ == workerOf && search.hasReached(waiter) ? 1 : 0;
    });
    const bool poolIsStuck = workerOf != nullptr && stuck >= workerOf->threadCount();
    graph.forEach([&](Waiter& waiter) {
      if (waiter.kind_ == Kind::timed && !countsTimedWaits) return;
      if ((waiter.awaited_ != nullptr && RunningFuture::includes(*waiter.awaited_, running)) ||
          (poolIsStuck && waiter.awaitedPool() == workerOf)) {
        search.reach(waiter);
      }
    });
  };
  reachWaitersFor(RunningFuture::innermost(), WorkerPool::current);
  int scopes = 0;
  while (const Waiter* const waiter = search.next()) {
    scopes += Inside::depthIn(pool, waiter->scopes_);
    reachWaitersFor(waiter->running_, waiter->pool_);
  }
  return scopes;
}

}  // namespace livepool::detail
