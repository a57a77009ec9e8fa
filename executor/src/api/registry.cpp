#include <livepool/pool.h>
#include <livepool/registry.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>

#include "control/pool_control.h"
#include "pool/shutdown.h"

namespace livepool {
namespace {

using detail::PoolControl;
using Pools = std::vector<std::shared_ptr<PoolControl>>;

/// The entries that still exist. It forgets the others.
template <class T>
std::vector<std::shared_ptr<T>> living(std::vector<std::weak_ptr<T>>& entries) {
  std::erase_if(entries, [](const std::weak_ptr<T>& entry) { return entry.expired(); });
  std::vector<std::shared_ptr<T>> alive;
  for (const std::weak_ptr<T>& entry : entries) {
    if (std::shared_ptr<T> strong = entry.lock()) alive.push_back(std::move(strong));
  }
  return alive;
}

/// Two passes that find each pool idle and with no new task show a moment at which all were idle.
/// A timer that falls due before the deadline keeps its pool from being idle.
void awaitAllIdle(const Pools& pools, detail::Deadline deadline) {
  std::vector<std::int64_t> previous;
  do {
    std::vector<std::int64_t> accepted;
    for (const auto& each : pools) {
      const std::optional<std::int64_t> whenIdle =
          detail::awaitIdle(each->pool(), deadline, deadline);
      if (!whenIdle) return;
      accepted.push_back(*whenIdle);
    }
    if (accepted == previous) return;
    previous = std::move(accepted);
  } while (!detail::hasPassed(deadline));
}

}  // namespace

struct Registry::State {
  Pools livePools() {
    Pools alive;
    const std::lock_guard lock(mutex);
    alive.reserve(pools.size());
    for (const auto& [name, entry] : pools) {
      if (std::shared_ptr<PoolControl> pool = entry.lock()) alive.push_back(std::move(pool));
    }
    return alive;
  }

  std::mutex mutex;
  std::map<std::string, std::weak_ptr<PoolControl>, std::less<>> pools;
  std::vector<std::weak_ptr<PoolListener>> listeners;
  std::vector<std::weak_ptr<const SourceHealth>> sources;
  /// The entries of destroyed pools are swept out whenever the map has doubled.
  std::size_t sweepAt = 0;
};

Registry::Registry() : state_(std::make_shared<State>()) {}

void Registry::add(Pool& pool) {
  const std::shared_ptr<PoolControl> managed = pool.control_;
  std::shared_ptr<PoolControl> present;  // released after the lock, since it may be the last owner
  std::unique_lock lock(state_->mutex);
  if (state_->pools.size() >= state_->sweepAt) {
    std::erase_if(state_->pools, [](const auto& entry) { return entry.second.expired(); });
    state_->sweepAt = 2 * state_->pools.size() + 16;
  }
  std::weak_ptr<PoolControl>& entry = state_->pools[pool.name()];
  present = entry.lock();
  if (present == managed) return;
  if (present && !present->isOver()) {
    throw std::invalid_argument("livepool: the registry already has a live pool named \"" +
                                pool.name() + "\"");
  }
  entry = managed;
  const auto listeners = living(state_->listeners);
  lock.unlock();
  for (const auto& listener : listeners) (*listener)(*managed);
}

bool Registry::remove(std::string_view name) {
  const std::lock_guard lock(state_->mutex);
  const auto entry = state_->pools.find(name);
  return entry != state_->pools.end() && !state_->pools.extract(entry).mapped().expired();
}

bool Registry::remove(const Pool& pool) {
  return find(pool.name()) == pool.managed() && remove(pool.name());
}

std::shared_ptr<ManagedPool> Registry::find(std::string_view name) const {
  const std::lock_guard lock(state_->mutex);
  const auto entry = state_->pools.find(name);
  return entry == state_->pools.end() ? nullptr : entry->second.lock();
}

std::vector<std::shared_ptr<ManagedPool>> Registry::pools() const {
  Pools pools = state_->livePools();
  return {std::make_move_iterator(pools.begin()), std::make_move_iterator(pools.end())};
}

std::vector<UnfinishedTask> Registry::drain(Duration timeout) {
  const detail::Deadline deadline = detail::deadlineAfter(timeout);
  Pools pools = state_->livePools();
  // Schedulers go first, so that the other pools still take what follows a dropped timer.
  std::ranges::partition(pools,
                         [](const auto& each) { return each->kind() == PoolKind::scheduled; });

  for (const auto& each : pools) detail::stopRepeating(each->pool());
  awaitAllIdle(pools, deadline);
  for (const auto& each : pools)
    detail::shutdown(each->pool(), "a drain that ends before they fall due");
  std::erase_if(pools,
                [&](const auto& each) { return detail::awaitTermination(each->pool(), deadline); });

  std::vector<UnfinishedTask> unfinished;
  for (const auto& each : pools) {
    for (RunningTask& task : each->runningTasks())
      unfinished.push_back({each->name(), std::move(task)});
  }
  // What one pool drops runs the program's code on this thread, and must not delay another's stop.
  constexpr std::string_view occasion = "the deadline of a drain";
  const detail::Deadline soon = detail::deadlineAfter(std::chrono::milliseconds(10));
  for (const auto& each : pools | std::views::drop(1)) each->upkeep().stopAt(soon, occasion);
  for (const auto& each : pools) detail::stopAndDrop(each->pool(), occasion);
  return unfinished;
}

void Registry::watch(const std::shared_ptr<PoolListener>& listener) {
  const std::lock_guard lock(state_->mutex);
  state_->listeners.push_back(listener);
}

void Registry::track(const std::shared_ptr<const SourceHealth>& health) {
  const std::lock_guard lock(state_->mutex);
  state_->sources.push_back(health);
}

std::vector<std::shared_ptr<const SourceHealth>> Registry::sources() const {
  const std::lock_guard lock(state_->mutex);
  return living(state_->sources);
}

}  // namespace livepool
