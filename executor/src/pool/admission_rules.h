#pragma once

#include <livepool/pool_config.h>

#include <algorithm>
#include <cstdint>

namespace livepool::detail {

/// The part of a config that admission reads.
struct Limits {
  int core = 0;
  /// The maximum, or the present target of adaptive growth.
  int ceiling = 1;
  int capacity = 0;
  /// Add threads before queueing.
  bool eager = false;
};

struct Load {
  /// Threads that exist, and those that a submitter is still creating.
  int threads = 0;
  int starting = 0;
  /// Threads that are available for a task.
  int idle = 0;
  /// Tasks in the queue, and places that are reserved in it.
  std::int64_t queued = 0;
  /// Those of them that were held behind a key. They need a thread, but use none of the capacity,
  /// or busy keys would keep the queue full for ever.
  std::int64_t exempt = 0;
};

struct Decision {
  enum class Step { startThread, enqueue, awaitThread, saturated };

  Step step;
  /// For `enqueue`: how many tasks in a row get the same answer, if nothing else changes.
  std::int64_t room = 0;
};

/// The JDK's rules. A task that an idle thread will take uses none of the queue's capacity, so the
/// answer does not depend on how quickly that thread wakes, and capacity 0 is direct hand-off.
constexpr Decision decideAdmission(const Limits& limits, const Load& load, bool canStartThread) {
  using enum Decision::Step;
  const int size = load.threads + load.starting;
  const bool canGrow = canStartThread && size < limits.ceiling;
  if (canGrow && size < std::max(limits.core, 1)) return {startThread};
  // Nothing is queued until a thread really exists, since creating one may fail.
  if (load.threads == 0) return {load.starting > 0 ? awaitThread : saturated};

  const std::int64_t freeThreads = load.idle - load.queued;
  const std::int64_t room =
      limits.eager && canGrow
          ? freeThreads
          : freeThreads + limits.capacity + std::max<std::int64_t>(0, load.exempt - load.idle);
  if (room > 0) return {enqueue, room};
  return {canGrow ? startThread : saturated};
}

/// The rules for a timer. No idle thread takes it at once, so each uses a place. It brings a new
/// thread with it until the pool has its size.
constexpr Decision decideTimerAdmission(const Limits& limits, const Load& load,
                                        bool canStartThread) {
  using enum Decision::Step;
  const std::int64_t room = limits.capacity - load.queued + load.exempt;
  if (room <= 0) return {saturated};
  if (canStartThread && load.threads + load.starting < limits.ceiling) return {startThread};
  if (load.threads == 0) return {load.starting > 0 ? awaitThread : saturated};
  return {enqueue, room};
}

/// Whether tasks that are already queued call for another thread, as they may after a change.
constexpr bool backlogNeedsThread(const Limits& limits, const Load& load) {
  const int size = load.threads + load.starting;
  return load.queued > load.idle &&
         size < (limits.eager ? limits.ceiling : std::max(limits.core, 1));
}

/// The same for a key's next task, which also gets a thread where a submission would find no room.
constexpr bool handoverNeedsThread(const Limits& limits, const Load& load) {
  return backlogNeedsThread(limits, load) || (load.queued - load.idle > limits.capacity &&
                                              load.threads + load.starting < limits.ceiling);
}

}  // namespace livepool::detail
