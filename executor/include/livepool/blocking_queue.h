#pragma once

#include <livepool/detail/timed_wait.h>
#include <livepool/pool_config.h>

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <limits>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>

namespace livepool {

/// A bounded, first-in, first-out queue between threads. Closing it ends every wait: nothing more
/// goes in, and what is there can still be taken. A value that does not go in is left untouched.
template <class T>
class BlockingQueue {
 public:
  /// `capacity` is at least 1, or `unbounded`.
  explicit BlockingQueue(int capacity) : capacity_(static_cast<std::size_t>(capacity)) {
    if (capacity < 1)
      throw std::invalid_argument("livepool: a BlockingQueue's capacity must be 1 or more");
  }

  /// Waits up to `timeout` for room. False if there was none, or the queue is closed.
  template <class U = T>
  [[nodiscard]] bool offer(U&& value, Duration timeout = {}) {
    std::unique_lock lock(mutex_);
    if (!await(lock, notFull_, timeout, [&] { return closed_ || items_.size() < capacity_; }) ||
        closed_)
      return false;
    items_.emplace_back(std::forward<U>(value));
    notEmpty_.notify_one();
    return true;
  }

  /// Waits for room. False if the queue is closed.
  template <class U = T>
  bool put(U&& value) {
    return offer(std::forward<U>(value), off);
  }

  /// Waits up to `timeout` for a value.
  std::optional<T> poll(Duration timeout = {}) {
    std::unique_lock lock(mutex_);
    await(lock, notEmpty_, timeout, [&] { return closed_ || !items_.empty(); });
    if (items_.empty()) return std::nullopt;
    std::optional<T> value(std::move(items_.front()));
    popFront();
    return value;
  }

  /// Waits for a value. Nothing means that the queue is closed and empty.
  std::optional<T> take() { return poll(off); }

  /// A copy of the next value.
  std::optional<T> peek() const {
    const std::lock_guard lock(mutex_);
    if (items_.empty()) return std::nullopt;
    return items_.front();
  }

  /// Moves up to `most` values to the back of `into` without waiting, and returns how many.
  template <class Container>
  std::size_t drainTo(Container& into, std::size_t most = std::numeric_limits<std::size_t>::max()) {
    const std::lock_guard lock(mutex_);
    std::size_t moved = 0;
    for (; moved < most && !items_.empty(); ++moved) {
      into.push_back(std::move(items_.front()));
      popFront();
    }
    return moved;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    notEmpty_.notify_all();
    notFull_.notify_all();
  }

  bool isClosed() const {
    const std::lock_guard lock(mutex_);
    return closed_;
  }
  std::size_t size() const {
    const std::lock_guard lock(mutex_);
    return items_.size();
  }
  std::size_t remainingCapacity() const { return capacity_ - size(); }

 private:
  template <class Predicate>
  static bool await(std::unique_lock<std::mutex>& lock, std::condition_variable& change,
                    Duration timeout, Predicate ready) {
    return ready() || (timeout > Duration{} &&
                       detail::waitUntil(change, lock, detail::deadlineAfter(timeout), ready));
  }
  void popFront() {
    items_.pop_front();
    notFull_.notify_one();
  }

  const std::size_t capacity_;
  mutable std::mutex mutex_;
  std::condition_variable notEmpty_;
  std::condition_variable notFull_;
  std::deque<T> items_;
  bool closed_ = false;
};

}  // namespace livepool
