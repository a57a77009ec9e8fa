#pragma once

#include <map>
#include <set>
#include <stop_token>
#include <thread>

#include "executor/fixtures.h"

namespace livepool::test {

/// Numbered tasks that run until the test ends them, and show which of them are running.
class HeldTasks {
 public:
  /// It returns at once if the thread that made it runs it.
  auto task(int id) {
    return [this, id, gate = gates_[id],
            maker = std::this_thread::get_id()](const std::stop_token& token) {
      if (std::this_thread::get_id() == maker) return;
      std::unique_lock lock(mutex_);
      running_[id] = token;
      lock.unlock();
      gate.pass();
      lock.lock();
      running_.erase(id);
      if (throwing_.contains(id)) boom();
    };
  }

  void end(int id, bool throws) {
    const std::lock_guard lock(mutex_);
    if (throws) throwing_.insert(id);
    gates_.at(id).open();
  }
  void endAll() {
    for (auto& [id, gate] : gates_) gate.open();
  }

  std::map<int, std::stop_token> running() const {
    const std::lock_guard lock(mutex_);
    return running_;
  }

 private:
  std::map<int, Gate> gates_;
  mutable std::mutex mutex_;
  std::map<int, std::stop_token> running_;
  std::set<int> throwing_;
};

}  // namespace livepool::test
