#include "base/thread_origin.h"

#include <livepool/blocking_queue.h>

#include <future>
#include <vector>

#include "base/fork.h"
#include "base/scope_exit.h"

namespace livepool::os {

/// The thread that is kept at one priority.
class ThreadOrigin::Starter {
 public:
  explicit Starter(const ThreadPriority& priority) : priority_(priority) {}
  ~Starter() { calls_.close(); }

  /// A living one of that priority. If there is none, the caller may be able to make it.
  static std::shared_ptr<Starter> find(const ThreadPriority& priority, bool makes) {
    static auto& all = *new std::vector<std::weak_ptr<Starter>>;  // pools may outlive statics
    std::erase_if(all, [](const std::weak_ptr<Starter>& entry) { return entry.expired(); });
    for (const std::weak_ptr<Starter>& entry : all) {
      std::shared_ptr<Starter> starter = entry.lock();
      if (starter && starter->isAlive() && starter->priority_ == priority) return starter;
    }
    if (!makes) return nullptr;
    // One whose thread was lost in a fork can be neither joined nor destroyed.
    std::shared_ptr<Starter> made(new Starter(priority), [](Starter* starter) {
      if (starter->isAlive()) delete starter;
    });
    all.push_back(made);
    return made;
  }

  bool isAlive() const noexcept { return forkGeneration_ == forkGeneration(); }

  void call(const std::function<void()>& function) {
    std::packaged_task<void()> task(function);
    std::future<void> result = task.get_future();
    calls_.put(std::move(task));
    result.get();
  }

 private:
  const ThreadPriority priority_;
  const std::uint8_t forkGeneration_ = watchForks();
  BlockingQueue<std::packaged_task<void()>> calls_{unbounded};
  Thread thread_{[this] {
    nameThisThread("livepool-start");
    while (auto task = calls_.take()) (*task)();
  }};
};

ThreadOrigin::ThreadOrigin() noexcept {
  std::fegetenv(&floatingPoint_);
  starter(scheduling_.priority);
}

// It is looked for again at each use, since the process may have forked or dropped its privilege.
// Without it a thread still starts, and its correction reports what could not be done.
std::shared_ptr<ThreadOrigin::Starter> ThreadOrigin::starter(
    const ThreadPriority& ofCaller) const noexcept {
  if (scheduling_.priority.canBeRegained()) return nullptr;
  const std::lock_guard lock(forkSafeMutex<Starter>());
  if (!starter_ || !starter_->isAlive()) {
    detail::exceptionFrom(
        [&] { starter_ = Starter::find(scheduling_.priority, ofCaller == scheduling_.priority); });
  }
  return starter_ && starter_->isAlive() ? starter_ : nullptr;
}

void ThreadOrigin::create(const std::function<void(Correction)>& makeThread) const {
  hasStartedThread_ = true;
  const auto createHere = [&](const Scheduling& inherited) {
    std::fenv_t own{};
    std::fegetenv(&own);
    const detail::ScopeExit restore([&] { std::fesetenv(&own); });
    std::fesetenv(&floatingPoint_);
    if (inherited == scheduling_) return makeThread(nullptr);
    makeThread([wanted = scheduling_, inherited] { wanted.replaceInherited(inherited); });
  };
  const Scheduling inherited = Scheduling::ofNextThread();
  const std::shared_ptr<Starter> elsewhere = starter(inherited.priority);
  if (!elsewhere || inherited.priority.canBecome(scheduling_.priority))
    return createHere(inherited);
  elsewhere->call([&] { createHere(Scheduling::ofNextThread()); });
}

Thread ThreadOrigin::startServiceThread(const std::function<void()>& body) const {
  Thread thread;
  create([&, mask = SignalMask::ofProgram()](Correction correction) {
    thread = Thread([body, mask, correction = std::move(correction)] {
      mask.standForProgramOnThisThread();
      // A worker reports the same refusal.
      if (correction) detail::exceptionFrom(correction);
      body();
    });
  });
  return thread;
}

}  // namespace livepool::os
