#include "pool/worker_threads.h"

namespace livepool::detail {
namespace {

constinit thread_local const WorkerThreads* startingFor = nullptr;
constinit thread_local const WorkerThreads* retiredFrom = nullptr;

auto markAsStartingFor(const WorkerThreads* threads) noexcept {
  return ScopeExit([outer = std::exchange(startingFor, threads)] { startingFor = outer; });
}

}  // namespace

StopScope::StopScope() {
  Worker* const worker = Worker::current;
  if (worker != nullptr && worker->running != nullptr)
    worker->stop.attach(*this, worker->running->startedAt);
}

bool WorkerThreads::isStartingHere() const noexcept { return startingFor == this; }
bool WorkerThreads::hasRetiredHere() const noexcept { return retiredFrom == this; }

std::exception_ptr WorkerThreads::start(BothLocks& both, const MakeTask& firstTask) {
  const std::int64_t number = workers_.beginStarting(both);
  const os::Nanos submittedAt = pool_.now();
  Workers::Roster spawned;
  // If `firstTask` throws, the thread exists already, and is launched without a task.
  const ScopeExit always([&] {
    admission_.wakeAll(both);  // they may be waiting to learn whether a thread exists
    if (!spawned.empty()) return launch(both, spawned, submittedAt);
    workers_.cancelStarting(both);
    dropper_.dropIfUnattended(both);
    workers_.outstandingWorkEnded(both);
  });
  const Unlocked unlocked(both);
  const auto mark = markAsStartingFor(this);
  std::exception_ptr failure = exceptionFrom([&] { spawned = spawn(number); });
  if (!failure && firstTask) {
    Task& task = spawned.front()->firstTask;
    task = firstTask();
    // It has been accepted, so `cancel` is now too late for it.
    FutureCore* const future = TaskAccess::callable(task).future();
    if (future != nullptr && future->acquire()) future->noteHost(pool_.self);
  }
  return failure;
}

std::exception_ptr WorkerThreads::startOrReport(BothLocks& both, const TaskInfo& task,
                                                const MakeTask& firstTask) {
  std::exception_ptr failure = start(both, firstTask);
  if (failure) {
    const Unlocked unlocked(both);
    pool_.errors().report(task, failure);
  }
  return failure;
}

void WorkerThreads::startForBacklog(BothLocks& both, bool needsThread(const Limits&, const Load&)) {
  const Limits& limits = pool_.settings(both).limits;
  // The count is bounded at the outset, since submitters may keep the backlog up.
  for (int most = limits.ceiling; most > 0 && needsThread(limits, workers_.load(both)); --most) {
    if (startOrReport(both)) return;
  }
}

bool WorkerThreads::prestart() {
  BothLocks both(pool_.locks);
  if (!lifecycle_.isRunning() ||
      workers_.sizeWithStarting(both) >= pool_.settings(both).limits.core)
    return false;
  if (const std::exception_ptr failure = start(both)) std::rethrow_exception(failure);
  return true;
}

/// Makes a thread that waits for `launch`.
Workers::Roster WorkerThreads::spawn(std::int64_t number) {
  upkeep_.noteWorkerNeeded();
  std::call_once(isSignalMaskFixed_, [&] { signalMask_.add(os::SignalMask::ofProgram()); });
  const auto worker = std::make_shared<Worker>(pool_.self, number);
  Workers::Roster spawned{worker};
  const auto body = [this, worker, alive = pool_.keepAlive()] {
    while (worker->launch == Worker::pending) os::futexWait(worker->launch, Worker::pending, never);
    if (worker->launch == Worker::go) main(*worker);
  };
  // A factory that fails may still have started the body.
  ScopeExit ifItFails([&] {
    worker->launch = Worker::abandoned;
    os::futexWake(&worker->launch, 1);
  });
  pool_.origin.create([&](os::ThreadOrigin::Correction correction) {
    const auto mark = markAsStartingFor(this);  // this may be another thread
    worker->correction = std::move(correction);
    worker->thread = os::Thread(body, pool_.options.threadFactory);
    worker->id = worker->thread.id();
  });
  ifItFails.dismiss();
  return spawned;
}

void WorkerThreads::launch(BothLocks& both, Workers::Roster& spawned,
                           os::Nanos submittedAt) noexcept {
  Worker& worker = workers_.add(both, spawned);
  if (lifecycle_.state() >= RunState::stop) worker.stop.stopTasksStartedBy(StopRequests::forEver);
  if (Task& task = worker.firstTask) {
    TaskCounts::accept(both);
    Workers::beginRun(both, worker, worker.run, {TaskAccess::release(task), TaskAccess::meta(task)},
                      submittedAt, pool_.now());
    worker.run.timedOut = true;  // `runTimeout` leaves it alone until its thread is ready
    upkeep_.wakeIfDozing(both);
  } else {
    // It does not count as a searcher, because its `onStart` may take any time.
    workers_.setState(both, worker, Workers::State::available);
  }
  both.wake(worker.launch);  // from `pending` to `go`
}

void WorkerThreads::main(Worker& worker) {
  Worker::current = &worker;
  WorkerPool::current = &pool_.self;
  os::watchForThreadEnd();
  const ScopeExit retirement([&] { retire(worker); });
  const Inside inside(pool_.self, &pool_.errors());
  ScopeExit ifMadeToExit([&] { replace(worker); });
  setUp(worker);
  if (worker.running != nullptr) runFirstTask(worker);
  loop_(worker);
  ifMadeToExit.dismiss();
  callOnExit();
}

void WorkerThreads::setUp(Worker& worker) {
  ScopeExit ifMadeToExit([&] {
    if (worker.running != nullptr) pool_.runner.abandon(worker, worker.run);
  });
  const ThreadFactory& factory = pool_.options.threadFactory;
  ErrorSink& errors = pool_.errors();
  signalMask_.applyToThisThread();
  errors.guard({}, [&] {
    const MutexLock lock(naming_);
    os::nameThisThread(os::threadName(namePrefix_, std::to_string(worker.number)));
  });
  if (worker.correction) errors.guard({}, std::exchange(worker.correction, nullptr));
  if (factory.nice) errors.guard({}, [&] { os::setThisThreadNice(*factory.nice); });
  if (!factory.cpus.empty()) errors.guard({}, [&] { os::setThisThreadCpus(factory.cpus); });
  if (factory.onStart) errors.guard({}, factory.onStart);
  ifMadeToExit.dismiss();
}

void WorkerThreads::runFirstTask(Worker& worker) {
  Run& run = worker.run;
  {
    // The wait for this thread counts as the task's wait in the queue.
    const WorkerLock lock(pool_.locks);
    const std::chrono::nanoseconds waited = os::elapsed(run.startedAt, pool_.now());
    run.task.queueWait += waited;
    run.timedFrom = run.startedAt += waited.count();
    run.timedOut = false;
  }
  pool_.runner.runOnce(worker, run);
}

void WorkerThreads::callOnExit() {
  const std::function<void()>& onExit = pool_.options.threadFactory.onExit;
  if (onExit) pool_.errors().guard({}, onExit);
}

/// The program's code has called `pthread_exit`, or the thread was cancelled.
void WorkerThreads::replace(Worker& exiting) noexcept {
  callOnExit();
  BothLocks both(pool_.locks);
  if (exiting.running != nullptr) Workers::endRun(both, exiting, exiting.run);
  workers_.becomeIdle(both, exiting);
  workers_.leave(both, exiting);
  if (counts_.inQueue(both) > 0) workers_.ensureSearcher(both);
  const bool isBelowCore =
      lifecycle_.isRunning() && workers_.sizeWithStarting(both) < pool_.settings(both).limits.core;
  // A thread that exited in `onStart` is not replaced, since the next would do the same.
  if (isBelowCore && exiting.timeInEndedTasks > 0) start(both);
  startForBacklog(both);
  dropper_.dropIfUnattended(both);
}

void WorkerThreads::retire(Worker& worker) noexcept {
  timeMeter_.sample(worker.time, worker.id, worker.timeInEndedTasks);
  Worker::current = nullptr;
  retiredFrom = this;
  BothLocks both(pool_.locks);
  // This thread joins the one before it first, and only then offers itself to be joined. Otherwise
  // each would wait for a thread that is itself waiting, and under load that chain only grows.
  while (os::Thread previous = lifecycle_.takeUnjoinedThread(both)) {
    const Unlocked unlocked(both);
    previous = {};  // joins it
  }
  workers_.remove(both, worker);
  workers_.outstandingWorkEnded(both);
}

void WorkerThreads::rename(const std::function<std::string()>& prefix) {
  const MutexLock lock(naming_);
  namePrefix_ = prefix();
  const Workers::Roster workers = workers_.roster(WorkerLock(pool_.locks));
  for (const std::shared_ptr<Worker>& worker : workers)
    os::nameThread(worker->id, os::threadName(namePrefix_, std::to_string(worker->number)));
}

}  // namespace livepool::detail
