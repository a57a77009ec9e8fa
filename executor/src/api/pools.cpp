// The public classes, which are handles on a `PoolControl` and its `BasicPool`.

#include <livepool/scheduled_executor.h>
#include <livepool/thread_pool_executor.h>

#include "control/pool_control.h"
#include "pool/basic_pool.h"
#include "pool/shutdown.h"
#include "queues/fifo_queue.h"
#include "queues/timer_queue.h"

namespace livepool {

using detail::PoolControl;

// `control_` has a count of its own, so a registry loses sight of the pool when this handle goes,
// whatever else keeps the pool alive.
Pool::Pool(const std::shared_ptr<PoolControl>& control) : ownsPool_(true) {
  detail::ScopeExit ifItFails([&] { control->close(); });
  control_ = {std::make_shared<std::shared_ptr<PoolControl>>(control), control.get()};
  ifItFails.dismiss();
}

Pool::Pool(std::shared_ptr<PoolControl> control, Borrowed /*unused*/)
    : control_(std::move(control)), ownsPool_(false) {}

void Pool::close() noexcept {
  if (ownsPool_) control_->close();
}

std::shared_ptr<ManagedPool> Pool::managed() const noexcept { return control_; }
const std::string& Pool::name() const noexcept { return control_->name(); }
ResolvedConfig Pool::config() const { return control_->config(); }
PoolStats Pool::stats() const { return control_->stats(); }
void Pool::reconfigure(const PoolConfig& patch) { control_->reconfigure(patch); }
void Pool::setRejectHandler(RejectHandler handler) {
  control_->changeConfig({.set = {.rejectHandler = std::move(handler)}, .evenIfShutDown = true});
}

bool Pool::prestartCoreThread() {
  detail::PoolCore& pool = control_->pool();
  pool.requireSameProcess();
  return pool.threads.prestart();
}

int Pool::prestartAllCoreThreads() {
  // The count is bounded, because core threads may time out as fast as they are started.
  const int most = config().corePoolSize;
  int started = 0;
  while (started < most && prestartCoreThread()) ++started;
  return started;
}

namespace detail {
namespace {

std::shared_ptr<Backend> backendOf(const std::shared_ptr<PoolControl>& control) noexcept {
  return {control, &control->pool()};
}

RunState stateOf(PoolCore& pool) {
  pool.requireSameProcess();
  return pool.lifecycle.state();
}

template <class Queue>
PoolRef<Queue> makePool(std::string name, const PoolConfig& config, PoolOptions options,
                        SchedulerOptions scheduler = {}) {
  PoolRef<Queue> made{};
  const PoolKind kind = Queue::isTimed ? PoolKind::scheduled : PoolKind::threadPool;
  made.control = std::make_shared<PoolControl>(
      std::move(name), kind, config, std::move(options), [&](const PoolSpec& spec) {
        auto pool = std::make_unique<BasicPool<Queue>>(spec, scheduler);
        made.pool = pool.get();
        return pool;
      });
  made.control->open();
  return made;
}

}  // namespace

template <class Service>
PoolService<Service>::PoolService(const std::shared_ptr<PoolControl>& control)
    : Service(backendOf(control)), Pool(control) {}

template <class Service>
PoolService<Service>::PoolService(const std::shared_ptr<PoolControl>& control, Borrowed borrowed)
    : Service(backendOf(control)), Pool(control, borrowed) {}

template <class Service>
void PoolService<Service>::shutdown() {
  detail::shutdown(control().pool());
}

template <class Service>
std::vector<Task> PoolService<Service>::shutdownNow() {
  return detail::shutdownNow(control().pool());
}

template <class Service>
bool PoolService<Service>::isShutdown() const {
  return stateOf(control().pool()) != RunState::running;
}

template <class Service>
bool PoolService<Service>::isTerminated() const {
  return stateOf(control().pool()) == RunState::terminated;
}

template <class Service>
bool PoolService<Service>::awaitTermination(Duration timeout) {
  return detail::awaitTermination(control().pool(), deadlineAfter(timeout));
}

template <class Service>
bool PoolService<Service>::awaitIdle(Duration timeout) {
  return detail::awaitIdle(control().pool(), deadlineAfter(timeout)).has_value();
}

template class PoolService<ExecutorService>;
template class PoolService<ScheduledExecutorService>;

}  // namespace detail

ThreadPoolExecutor::ThreadPoolExecutor(std::string name, const PoolConfig& config,
                                       PoolOptions options)
    : ThreadPoolExecutor(
          detail::makePool<detail::ExecutorQueue>(std::move(name), config, std::move(options))) {}

ThreadPoolExecutor::ThreadPoolExecutor(const PoolRef& made)
    : PoolService(made.control), pool_(made.pool) {
  pool_->setHandleLender([control = made.control.get(), pool = pool_](const auto& use) {
    ThreadPoolExecutor borrowed({control->shared_from_this(), pool}, Borrowed{});
    return use(borrowed);
  });
}

ThreadPoolExecutor::ThreadPoolExecutor(const PoolRef& other, Borrowed borrowed)
    : PoolService(other.control, borrowed), pool_(other.pool) {}

ThreadPoolExecutor::ThreadPoolExecutor(ThreadPoolExecutor& other, Borrowed borrowed)
    : ThreadPoolExecutor({other.control().shared_from_this(), other.pool_}, borrowed) {}

Admission ThreadPoolExecutor::admit(const detail::Submission& submission) {
  return pool_->execute(submission, this);
}

bool ThreadPoolExecutor::tryAdmit(const detail::Submission& submission) {
  return pool_->tryExecute(submission);
}

Admission ThreadPoolExecutor::dispatch(Task&& task) { return pool_->dispatch(task, {}, this); }

bool ThreadPoolExecutor::tryDispatch(Task& task, const detail::TaskMeta& meta) {
  return pool_->tryDispatch(task, meta);
}

ScheduledThreadPoolExecutor::ScheduledThreadPoolExecutor(std::string name, const PoolConfig& config,
                                                         PoolOptions options,
                                                         SchedulerOptions scheduler)
    : ScheduledThreadPoolExecutor(detail::makePool<detail::TimerQueue>(
          std::move(name), config, std::move(options), scheduler)) {}

ScheduledThreadPoolExecutor::ScheduledThreadPoolExecutor(
    const detail::PoolRef<detail::TimerQueue>& made)
    : PoolService(made.control), pool_(made.pool) {}

Admission ScheduledThreadPoolExecutor::dispatchTimer(Task&& task, const Timing& timing) {
  return pool_->dispatch(task, timing, nullptr);
}

}  // namespace livepool
