#include "future/waiter.h"

#include <algorithm>
#include <exception>
#include <mutex>
#include <stdexcept>

#include "base/fork.h"

namespace livepool::detail {
namespace {

constinit thread_local bool hasWaitedInStoppedPool = false;

/// How long a worker whose errand is a timer that is not yet due stays out of the graph.
constexpr std::chrono::milliseconds errandRecheck{10};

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

  /// A task that waits for a pool may yet get a new thread, expire or be cancelled.
  bool hasCrossedPool = false;
  bool hasCrossedAnyOf = false;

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
      waiters = {};
    }
  }

  /// Adds `waiter`, and ends any deadlock that it completes.
  void add(Waiter& waiter) noexcept {
    waiters.pushFront(waiter);
    if (waiter.pool_ != nullptr) ++waiter.pool_->waitingWorkers_;
    if (mayBeAwaited(waiter)) endDeadlockOf(waiter);
    if (waiter.wait_ != nullptr &&
        (waiter.wait_->future.isReturned() || Inside::anyIsStopped(waiter.scopes_))) {
      waiter.wait_->toCancel = findReturnedTaskThatHoldsUpAStop();
    }
  }
  void remove(Waiter& waiter) noexcept {
    waiters.remove(waiter);
    if (waiter.pool_ != nullptr) --waiter.pool_->waitingWorkers_;
  }

  template <class Predicate>
  Waiter* find(Predicate matches) const noexcept {
    return waiters.find(matches);
  }
  template <class Visit>
  void forEach(Visit visit) const noexcept {
    waiters.forEach(visit);
  }
  FutureRef findReturnedTaskThatHoldsUpAStop() const noexcept;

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
  bool sendOnErrand(const Waiter& waiter, bool evenIfItThrows) const noexcept;
  Waiter* holderOf(const FutureCore& future) const noexcept {
    return find([&](const Waiter& other) { return other.holds(future); });
  }

  static inline constinit IntrusiveList<Waiter, &Waiter::inGraph_> waiters;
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
  const auto inDeadlock = [&](auto matches) {
    return find([&](const Waiter& other) { return search.hasReached(other) && matches(other); });
  };
  if (const Waiter* submitter = inDeadlock([](auto& other) { return other.room_ != nullptr; })) {
    submitter->room_->isDeadlocked = true;
    submitter->wakeFromRoomWait();
  } else if (search.hasCrossedPool) {
    // An errand in a pool that keeps an order throws, which is only right if nothing else can help.
    if (!inDeadlock([&](auto& other) { return sendOnErrand(other, false); }) &&
        !search.hasCrossedAnyOf) {
      inDeadlock([&](auto& other) { return sendOnErrand(other, true); });
    }
  } else if (!search.hasCrossedAnyOf) {
    const Waiter* const last = inDeadlock([](auto& other) { return other.kind_ == Kind::helping; });
    if (last == nullptr) return;
    last->wait_->isDeadlocked = true;
    last->wait_->wake();
  }
}

bool Waiter::Graph::follow(const Waiter& waiter, Search& search) const noexcept {
  if (waiter.kind_ == Kind::timed || waiter.isWaking()) return false;
  search.hasCrossedAnyOf |= waiter.kind_ == Kind::anyOf;
  const FutureHost* const pool = waiter.awaitedPool();
  if (pool == nullptr) {
    Waiter* const holder = holderOf(waiter.wait_->future);
    if (holder != nullptr) search.reach(*holder);
    return holder != nullptr;
  }
  search.hasCrossedPool = true;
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

bool Waiter::Graph::sendOnErrand(const Waiter& waiter, bool evenIfItThrows) const noexcept {
  const FutureHost* const pool = waiter.awaitedPool();
  const Waiter* const worker = find([&](const Waiter& other) {
    return pool != nullptr && other.pool_ == pool && (evenIfItThrows || !pool->keepsOrder()) &&
           (other.kind_ == Kind::helping || other.kind_ == Kind::anyOf) && !other.wait_->errand;
  });
  if (worker == nullptr) return false;
  worker->wait_->errand = FutureRef(waiter.wait_->future);
  worker->wait_->wake();
  return true;
}

FutureRef Waiter::Graph::findReturnedTaskThatHoldsUpAStop() const noexcept {
  Search search;
  forEach([&](Waiter& waiter) {
    if (Inside::anyIsStopped(waiter.scopes_)) search.reach(waiter);
  });
  while (const Waiter* const waiter = search.next()) {
    FutureCore* const awaited = waiter->awaited();
    if (awaited == nullptr) continue;
    if (awaited->isReturned() && awaited != waiter->taskAhead_) return FutureRef(*awaited);
    if (Waiter* const holder = holderOf(*awaited)) search.reach(*holder);
  }
  return {};
}

Waiter::Waiter(FutureWait& wait, Kind kind) noexcept : kind_(kind), wait_(&wait) {
  wait.future.noteSleeper();
  Graph().add(*this);
}

Waiter::Waiter(RoomWait& wait, Kind kind) noexcept : kind_(kind), room_(&wait) {
  Graph().add(*this);
}

Waiter::~Waiter() {
  Graph().remove(*this);
  if (pool_ != nullptr && pool_->isStopped()) hasWaitedInStoppedPool = true;
}

void Waiter::sleep(FutureCore& future, Kind kind, const std::function<void()>& block,
                   const std::function<void()>& wake) {
  if (!wouldHoldUpWork()) return block();
  FutureWait wait{future, wake};
  {
    const Waiter waiter(wait, kind);
    if (!wait.toCancel) block();
  }
  if (wait.toCancel) return wait.toCancel->cancelIfReturned();
  if (wait.isDeadlocked) {
    throw std::logic_error(
        "livepool: a task waits for itself, or for a task that is waiting for it, so the wait "
        "could never end");
  }
  const Deadline due = wait.errand ? wait.errand->runIfQueuedHere() : never;
  if (due != never)
    os::sleepFor(std::min<Duration>(due - std::chrono::steady_clock::now(), errandRecheck));
}

bool Waiter::isWaking() const noexcept {
  if (room_ != nullptr) return room_->signal.load(std::memory_order_relaxed) != 0;
  return wait_->future.isDone() || wait_->errand || wait_->toCancel || wait_->isDeadlocked;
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

void Waiter::wakeSubmitters() noexcept {
  Graph().forEach([](const Waiter& waiter) {
    if (waiter.awaitsRoomInVain()) waiter.wakeFromRoomWait();
  });
}

void Waiter::endWaitsOfStoppedPools() noexcept {
  wakeSubmitters();
  const auto nextTask = [] { return Graph().findReturnedTaskThatHoldsUpAStop(); };
  while (const FutureRef task = nextTask()) task->cancelIfReturned();
}

bool Waiter::isGivingUp() noexcept {
  return WorkerPool::current != nullptr && WorkerPool::current->isStopped() &&
         (hasWaitedInStoppedPool || std::uncaught_exceptions() > 0);
}

FutureRef Waiter::findErrandFor(const FutureHost& pool) noexcept {
  const WorkerPool* const own = WorkerPool::current;
  if (own == nullptr || own->keepsOrder()) return {};
  const Graph graph;
  const Waiter* const worker = graph.find([&](const Waiter& waiter) {
    return waiter.pool_ == &pool && waiter.wait_ != nullptr && waiter.awaitedPool() == own;
  });
  return worker != nullptr ? FutureRef(worker->wait_->future) : FutureRef();
}

int Waiter::scopesWaitingForThisThread(const FutureHost& pool, bool isExiting) noexcept {
  const Graph graph;
  Search search;
  // Reaches those who wait for one of a thread's tasks, or for its pool if that has no other hope.
  const auto reachWaitersFor = [&](RunningFuture* running, const WorkerPool* workerOf) {
    int stuck = workerOf == WorkerPool::current ? 1 : 0;
    graph.forEach([&](const Waiter& waiter) {
      stuck += waiter.pool_ == workerOf && search.hasReached(waiter) ? 1 : 0;
    });
    const bool poolIsStuck = isExiting && workerOf != nullptr && stuck >= workerOf->threadCount();
    graph.forEach([&](Waiter& waiter) {
      if (waiter.kind_ == Kind::timed && !isExiting) return;
      if ((waiter.wait_ != nullptr && RunningFuture::includes(waiter.wait_->future, running)) ||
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
