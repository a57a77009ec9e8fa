#include "future/waiter.h"

#include <exception>
#include <mutex>
#include <stdexcept>

#include "os/fork.h"

namespace livepool::detail {
namespace {

constinit thread_local bool hasWaitedInStoppedPool = false;

}  // namespace

/// Holds the mutex of the list of waiters.
class Waiter::Graph {
 public:
  Graph() noexcept {
    // In a forked child the waiters are gone, and new threads will reuse their stacks.
    if (forkGeneration != os::forkGeneration()) {
      forkGeneration = os::forkGeneration();
      first = nullptr;
      waitersForRoom = 0;
    }
  }

  void add(Waiter& waiter) noexcept {
    waiter.next_ = std::exchange(first, &waiter);
    if (waiter.next_ != nullptr) waiter.next_->previous_ = &waiter;
    waitersForRoom += waiter.kind_ == Kind::room ? 1 : 0;
  }
  void remove(Waiter& waiter) noexcept {
    (waiter.previous_ != nullptr ? waiter.previous_->next_ : first) = waiter.next_;
    if (waiter.next_ != nullptr) waiter.next_->previous_ = waiter.previous_;
    waitersForRoom -= waiter.kind_ == Kind::room ? 1 : 0;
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

  /// Adds `waiter`, and ends any deadlock that it completes.
  void addAndCheck(Waiter& waiter) noexcept;

 private:
  /// Gives whoever `waiter` depends on to `search`. False if that is a thread which is not waiting.
  bool follow(const Waiter& waiter, Search& search) const noexcept;
  bool followWorkersOf(const FutureHost* pool, Search& search) const noexcept;

  static inline constinit Waiter* first = nullptr;
  static inline constinit int waitersForRoom = 0;
  static inline constinit std::uint8_t forkGeneration = 0;

  std::lock_guard<std::mutex> lock_{os::forkSafeMutex<Graph>()};
};

/// Visits each waiter once, with no allocation and no recursion. It needs the graph's mutex.
class Waiter::Search {
 public:
  explicit Search(const Waiter* origin = nullptr) noexcept : origin_(origin) {}

  void reach(Waiter& waiter) noexcept {
    hasComeBack_ |= &waiter == origin_;
    if (&waiter == origin_ || std::exchange(waiter.visitedIn_, number_) == number_) return;
    waiter.nextToVisit_ = std::exchange(toVisit_, &waiter);
  }
  /// Null when all that were reached have been visited.
  Waiter* next() noexcept {
    return toVisit_ != nullptr ? std::exchange(toVisit_, toVisit_->nextToVisit_) : nullptr;
  }
  bool hasComeBack() const noexcept { return hasComeBack_; }

  /// Whether each wait so far is for one task that is running. Any other may yet end: a queued task
  /// may get a new thread, expire or be cancelled.
  bool isCertain = true;

 private:
  static inline constinit std::uint64_t searches = 0;

  const Waiter* const origin_;
  const std::uint64_t number_ = ++searches;
  Waiter* toVisit_ = nullptr;
  bool hasComeBack_ = false;
};

void Waiter::Graph::addAndCheck(Waiter& waiter) noexcept {
  add(waiter);
  if (waitersForRoom == 0 && !RunningFuture::anyIsAwaited()) return;

  // There was no deadlock before, so any that there is now leads back to this waiter.
  Search search(&waiter);
  Waiter* submitter = nullptr;
  for (Waiter* visited = &waiter; visited != nullptr; visited = search.next()) {
    if (!follow(*visited, search)) return;
    if (submitter == nullptr && visited->kind_ == Kind::room) submitter = visited;
  }
  if (!search.hasComeBack()) return;
  if (submitter != nullptr) {
    *submitter->goesAboveCapacity_ = true;
    submitter->signal_->store(1, std::memory_order_relaxed);
    os::futexWake(submitter->signal_, 1);
  }
  waiter.isDeadlocked_ = search.isCertain && waiter.kind_ == Kind::mayThrow;
}

bool Waiter::Graph::follow(const Waiter& waiter, Search& search) const noexcept {
  if (waiter.kind_ == Kind::timed) return false;
  if (waiter.kind_ == Kind::room)
    return waiter.signal_->load(std::memory_order_relaxed) == 0 &&
           followWorkersOf(waiter.full_, search);

  const FutureCore& future = *waiter.awaited_;
  if (future.isDone()) return false;
  // A waiter is about to wake for a task that is queued in its own pool.
  if (const FutureHost* const host = future.queuedIn())
    return host != waiter.pool_ && followWorkersOf(host, search);
  if (waiter.kind_ == Kind::anyOf) search.isCertain = false;
  Waiter* const holder = find([&](const Waiter& other) {
    return other.submitted_ == &future || RunningFuture::includes(future, other.running_);
  });
  if (holder != nullptr) search.reach(*holder);
  return holder != nullptr;
}

bool Waiter::Graph::followWorkersOf(const FutureHost* pool, Search& search) const noexcept {
  search.isCertain = false;
  const WorkerPool* living = nullptr;
  int waiting = 0;
  forEach([&](Waiter& waiter) {
    if (waiter.pool_ != pool) return;
    living = waiter.pool_;
    ++waiting;
    search.reach(waiter);
  });
  return living != nullptr && waiting >= living->threadCount();
}

Waiter::Waiter(FutureCore& future, Kind kind) noexcept : kind_(kind), awaited_(&future) {
  Graph().addAndCheck(*this);
}

Waiter::Waiter(const WorkerPool& full, const FutureCore* submitted, os::Futex& signal,
               bool& goesAboveCapacity) noexcept
    : kind_(Kind::room),
      full_(&full),
      submitted_(submitted),
      signal_(&signal),
      goesAboveCapacity_(&goesAboveCapacity) {
  Graph().addAndCheck(*this);
}

Waiter::~Waiter() {
  Graph().remove(*this);
  if (pool_ != nullptr && pool_->isStopped()) hasWaitedInStoppedPool = true;
}

bool Waiter::sleepForRoom(const WorkerPool& full, const FutureCore* submitted,
                          os::Futex& signal) noexcept {
  bool goesAboveCapacity = false;
  if (submitted == nullptr && !wouldHoldUpWork()) {
    os::futexWait(signal, 0, never);
  } else {
    const Waiter waiter(full, submitted, signal, goesAboveCapacity);
    os::futexWait(signal, 0, never);
  }
  return goesAboveCapacity;
}

void Waiter::throwDeadlock() {
  throw std::logic_error(
      "livepool: a task waits for itself, or for a task that is waiting for it, so the wait could "
      "never end");
}

void Waiter::cancelAwaitedReturnedTasks() noexcept {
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
  const auto reachWaitersFor = [&](const RunningFuture* running) {
    graph.forEach([&](Waiter& waiter) {
      if (waiter.awaited_ != nullptr && (countsTimedWaits || waiter.kind_ != Kind::timed) &&
          RunningFuture::includes(*waiter.awaited_, running)) {
        search.reach(waiter);
      }
    });
  };
  reachWaitersFor(RunningFuture::innermost());
  int scopes = 0;
  while (const Waiter* const waiter = search.next()) {
    scopes += Inside::depthIn(pool, waiter->scopes_);
    reachWaitersFor(waiter->running_);
  }
  return scopes;
}

}  // namespace livepool::detail
