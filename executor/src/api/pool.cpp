// The public classes, which are handles on a `PoolCore`.

#include <livepool/scheduled_executor.h>
#include <livepool/thread_pool_executor.h>

#include "pool/queue_pool.h"
#include "pool/timer_pool.h"

namespace livepool {

using detail::PoolCore;

// `managed_` has a count of its own, so a registry loses sight of the pool when this handle goes,
// whatever else keeps the core alive.
Pool::Pool(const std::shared_ptr<PoolCore>& core) : core_(core.get()), ownsCore_(true) {
  detail::ScopeExit ifItFails([&] { core->close(); });
  managed_ = {std::make_shared<std::shared_ptr<PoolCore>>(core), core.get()};
  ifItFails.dismiss();
}

Pool::Pool(PoolCore& core, Borrowed /*unused*/)
    : core_(&core), managed_(core.shared_from_this()), ownsCore_(false) {}

void Pool::close() noexcept {
  if (!ownsCore_) return;
  if (core_->isInForkedChild()) {
    core_->keepForEver();
  } else {
    core_->close();
  }
}

const std::string& Pool::name() const noexcept { return core_->name(); }
ResolvedConfig Pool::config() const { return core_->config(); }
PoolStats Pool::stats() const { return core_->stats(); }
void Pool::reconfigure(const PoolConfig& patch) { core_->reconfigure(patch); }
void Pool::setRejectHandler(RejectHandler handler) {
  core_->changeConfig({.set = {.rejectHandler = std::move(handler)}, .evenIfShutDown = true});
}

bool Pool::prestartCoreThread() { return core_->prestartCoreThread(); }

int Pool::prestartAllCoreThreads() {
  // Bounded, because core threads may time out as fast as they are started.
  const int most = config().corePoolSize;
  int started = 0;
  while (started < most && prestartCoreThread()) ++started;
  return started;
}

namespace detail {

template <class Service>
PoolService<Service>::PoolService(const std::shared_ptr<PoolCore>& core)
    : Service(core), Pool(core) {}

template <class Service>
PoolService<Service>::PoolService(PoolCore& core, Borrowed borrowed)
    : Service(core.shared_from_this()), Pool(core, borrowed) {}

template <class Service>
void PoolService<Service>::shutdown() {
  core().shutdown();
}

template <class Service>
std::vector<Task> PoolService<Service>::shutdownNow() {
  return core().shutdownNow();
}

template <class Service>
bool PoolService<Service>::isShutdown() const {
  return stats().state != RunState::running;
}

template <class Service>
bool PoolService<Service>::isTerminated() const {
  return stats().state == RunState::terminated;
}

template <class Service>
bool PoolService<Service>::awaitTermination(Duration timeout) {
  return core().awaitTermination(deadlineAfter(timeout));
}

template <class Service>
bool PoolService<Service>::awaitIdle(Duration timeout) {
  return core().awaitIdle(deadlineAfter(timeout));
}

template class PoolService<ExecutorService>;
template class PoolService<ScheduledExecutorService>;

}  // namespace detail

using detail::QueuePool;
using detail::TimerPool;

ThreadPoolExecutor::ThreadPoolExecutor(std::string name, const PoolConfig& config,
                                       PoolOptions options)
    : PoolService(PoolCore::create<QueuePool>(std::move(name), config, std::move(options))) {}

Admission ThreadPoolExecutor::admit(const detail::Submission& submission) {
  return static_cast<QueuePool&>(core()).execute(submission, this);
}

bool ThreadPoolExecutor::tryAdmit(const detail::Submission& submission) {
  return static_cast<QueuePool&>(core()).tryExecute(submission);
}

Admission ThreadPoolExecutor::dispatch(Task&& task) {
  return static_cast<QueuePool&>(core()).dispatch(task, this);
}

bool ThreadPoolExecutor::tryDispatch(Task& task, const detail::TaskMeta& meta) {
  return static_cast<QueuePool&>(core()).tryDispatch(task, meta);
}

ScheduledThreadPoolExecutor::ScheduledThreadPoolExecutor(std::string name, const PoolConfig& config,
                                                         PoolOptions options,
                                                         SchedulerOptions scheduler)
    : PoolService(
          PoolCore::create<TimerPool>(std::move(name), config, std::move(options), scheduler)) {}

Admission ScheduledThreadPoolExecutor::dispatchTimer(Task&& task, const Timing& timing) {
  return static_cast<TimerPool&>(core()).schedule(task, timing);
}

}  // namespace livepool
