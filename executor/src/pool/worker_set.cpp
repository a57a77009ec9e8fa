#include "pool/worker_set.h"

#include <algorithm>

namespace livepool::detail {

std::int64_t WorkerSet::reserve() noexcept {
  ++starting_;
  return ++lastNumber_;
}

void WorkerSet::settleSignalMask() {
  std::call_once(signalMaskIsSettled_, [&] { signalMask_.add(os::SignalMask::ofProgram()); });
}

WorkerSet::Roster WorkerSet::spawn(PoolCore& pool, std::int64_t number,
                                   os::ThreadOrigin::Correction correction,
                                   std::function<void(Worker&)> main) {
  const auto worker = std::make_shared<Worker>(pool, number);
  worker->correction = std::move(correction);
  Roster spawned{worker};
  // A factory that fails may still have started the body.
  ScopeExit ifItFails([&] {
    worker->launch = Worker::abandoned;
    os::futexWake(&worker->launch, 1);
  });
  const auto body = [worker, main = std::move(main)] {
    while (worker->launch == Worker::pending) os::futexWait(worker->launch, Worker::pending, never);
    if (worker->launch == Worker::go) main(*worker);
  };
  worker->thread = os::Thread(body, factory_);
  worker->id = worker->thread.id();
  ifItFails.dismiss();
  return spawned;
}

Worker& WorkerSet::admit(Roster& spawned) noexcept {
  Worker& worker = *spawned.front();
  worker.inRoster = spawned.begin();
  roster_.splice(roster_.begin(), spawned);
  --starting_;
  ++everStarted_;
  largest_ = std::max(largest_, ++size_);
  return worker;
}

void WorkerSet::setUpThisThread(Worker& worker) {
  signalMask_.applyToThisThread();
  errors_.guard({}, [&] {
    const MutexLock lock(naming_);
    os::nameThisThread(os::threadName(namePrefix_, std::to_string(worker.number)));
  });
  if (worker.correction) errors_.guard({}, std::exchange(worker.correction, nullptr));
  if (factory_.nice) errors_.guard({}, [&] { os::setThisThreadNice(*factory_.nice); });
  if (!factory_.cpus.empty()) errors_.guard({}, [&] { os::setThisThreadCpus(factory_.cpus); });
  if (factory_.onStart) errors_.guard({}, factory_.onStart);
}

void WorkerSet::beginLeaving(Worker& worker) noexcept {
  worker.leaving = true;
  --size_;
}

void WorkerSet::tearDownThisThread() {
  if (factory_.onExit) errors_.guard({}, factory_.onExit);
}

void WorkerSet::finishLeaving(Worker& worker) noexcept {
  departed_.absorb(worker.recorder);

  lastToLeave_.swap(worker.thread);
  roster_.erase(worker.inRoster);
}

// New workers join at the front and told ones move to the back, so the front is always the next.
std::shared_ptr<Worker> WorkerSet::nextToStop() noexcept {
  if (roster_.empty() || std::exchange(roster_.front()->toldToStop, true)) return nullptr;
  roster_.splice(roster_.end(), roster_, roster_.begin());
  return roster_.back();
}

void WorkerSet::rename(
    const std::function<std::vector<std::shared_ptr<Worker>>(std::string& prefix)>& current) {
  const MutexLock lock(naming_);
  for (const std::shared_ptr<Worker>& worker : current(namePrefix_)) {
    os::nameThread(worker->id, os::threadName(namePrefix_, std::to_string(worker->number)));
  }
}

}  // namespace livepool::detail
