#pragma once

#include <livepool/thread_pool_executor.h>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace livepool::test {

/// A thread pool at rest, with no threads: the documented rules, written as plainly as they can be.
/// A task runs until it is told to finish.
struct PoolModel {
  struct Queued {
    int id;
    Priority priority;
  };

  /// Returns "accepted", "ranInCaller", "discarded", "threw" or, for `tryOnly`, "refused".
  std::string execute(int id, Priority priority, bool tryOnly) {
    const bool canGrow = threads < config.maximumPoolSize;
    const bool hasIdleThread = threads > std::ssize(running);
    if (!shutDown) {
      const bool hasRoom = hasIdleThread || std::ssize(queue) < config.queueCapacity;
      const bool eager = config.growth == Growth::threadsFirst && !hasIdleThread;
      if (canGrow && (threads < std::max(config.corePoolSize, 1) || eager || !hasRoom)) {
        addThread();
        ++accepted;
        running.insert(id);
        return "accepted";
      }
      if (hasRoom || (!tryOnly && handler() == "discardOldest" && evict(priority))) {
        ++accepted;
        queue.insert(
            std::ranges::find_if(queue, [&](Queued task) { return task.priority < priority; }),
            {id, priority});
        settle();
        return "accepted";
      }
    }
    ++rejected;
    if (tryOnly) return "refused";
    if (handler() == "abort" || handler() == "block") return "threw";
    return handler() == "callerRuns" && !shutDown ? "ranInCaller" : "discarded";
  }

  void finish(int id, bool throws) {
    running.erase(id);
    stopped.erase(id);
    ++completed;
    failed += throws ? 1 : 0;
    settle();
  }

  bool cancel(int id) {
    if (running.contains(id)) stopped.insert(id);
    const bool wasQueued = std::erase_if(queue, [&](Queued task) { return task.id == id; }) > 0;
    if (wasQueued) dropped.insert(id);
    return wasQueued;
  }

  bool reconfigure(const PoolConfig& patch) {
    const ResolvedConfig next = patched(config, patch);
    if (shutDown || next.corePoolSize < 0 || next.maximumPoolSize < std::max(1, next.corePoolSize))
      return false;
    config = next;
    const int wanted =
        config.growth == Growth::threadsFirst ? config.maximumPoolSize : config.corePoolSize;
    for (settle(); !queue.empty() && threads < wanted; settle()) addThread();
    return true;
  }

  bool prestart() {
    if (shutDown || threads >= config.corePoolSize) return false;
    addThread();
    settle();
    return true;
  }

  void expireIdleThreads() {
    const int kept = config.allowCoreThreadTimeOut ? 0 : config.corePoolSize;
    threads = std::min(threads, std::max(kept, static_cast<int>(running.size())));
  }

  std::vector<int> dropQueue() {
    std::vector<int> ids;
    for (const Queued task : std::exchange(queue, {})) ids.push_back(task.id);
    dropped.insert(ids.begin(), ids.end());
    return ids;
  }

  void shutdown() {
    shutDown = true;
    settle();
  }

  ResolvedConfig config;
  bool shutDown = false;
  int threads = 0;
  int largest = 0;
  int accepted = 0;
  int completed = 0;
  int failed = 0;
  int rejected = 0;
  /// In the order in which they will run.
  std::vector<Queued> queue{};
  std::set<int> running{};
  std::set<int> stopped{};
  std::set<int> dropped{};

 private:
  const std::string& handler() const { return config.rejectHandler.name(); }
  void addThread() { largest = std::max(largest, ++threads); }

  bool evict(Priority newcomer) {
    if (queue.empty() || queue.back().priority > newcomer) return false;
    return cancel(std::ranges::find(queue, queue.back().priority, &Queued::priority)->id);
  }

  /// Each idle thread leaves if it is surplus, takes a task if there is one, or leaves at shutdown.
  void settle() {
    while (threads > std::ssize(running)) {
      if (threads > config.maximumPoolSize || (shutDown && queue.empty())) {
        --threads;
      } else if (queue.empty()) {
        return;
      } else {
        running.insert(queue.front().id);
        queue.erase(queue.begin());
      }
    }
  }
};

}  // namespace livepool::test
