#pragma once

#include <livepool/pool_stats.h>

#include <array>
#include <atomic>
#include <vector>

#include "base/backoff_lock.h"
#include "base/cpu.h"
#include "base/futex.h"
#include "pool/idle_workers.h"

namespace livepool::detail {

/// The producer lock, and what a submission writes under it.
struct alignas(os::falseSharingRange) ProducerSide {
  BackoffLock lock;
  std::int64_t accepted = 0;
  /// While `accepted` is below this, the last admission decision still holds: enqueue.
  std::int64_t enqueueBelow = 0;
  /// Places held for submitters that are copying or boxing their callable, outside the lock.
  int reserved = 0;
  IdleWorkers idle;
};

/// The consumer lock, and what a worker writes under it.
struct alignas(os::falseSharingRange) ConsumerSide {
  void countLeaving(std::int64_t tasks = 1) noexcept {
    left.store(left.load(std::memory_order_relaxed) + tasks, std::memory_order_relaxed);
  }

  BackoffLock lock;
  /// Tasks that have left the queue, by any way. Admission reads it without this lock, and an old
  /// value only makes the queue look longer.
  std::atomic<std::int64_t> left{0};
  std::int64_t completed = 0;
  std::int64_t failed = 0;
  /// Some submitter is blocked, and none has been signalled since one last came or went.
  bool roomWanted = false;
  std::array<std::int64_t, dropReasonNames.size()> dropped{};
};

/// Holds a pool's producer lock, or that and then its consumer lock. Wake-ups that are asked for
/// meanwhile happen after unlocking, since each is a system call.
class Guard {
 public:
  struct ToSubmit {};

  /// Takes both locks.
  Guard(ProducerSide& producer, ConsumerSide& consumer) noexcept
      : producer_(producer), consumer_(consumer) {
    lock();
  }
  /// Takes the producer lock.
  Guard(ProducerSide& producer, ConsumerSide& consumer, ToSubmit /*unused*/) noexcept
      : producer_(producer), consumer_(consumer) {
    lockProducer();
  }
  ~Guard() { unlock(); }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

  /// It must hold neither.
  void lockProducer() noexcept {
    producer_.lock.lockToSubmit();
    held_ = Held::producer;
  }

  /// Takes whichever locks it lacks. Anything may then change, so the next submitter decides
  /// afresh.
  void lock() noexcept {
    if (held_ == Held::none) producer_.lock.lock();
    if (held_ != Held::both) consumer_.lock.lock();
    held_ = Held::both;
    producer_.enqueueBelow = 0;
  }

  void unlock() noexcept {
    if (held_ == Held::both) consumer_.lock.unlock();
    if (held_ != Held::none) producer_.lock.unlock();
    held_ = Held::none;
    if (first_.word != nullptr) [[unlikely]]
      sendWakeUps();
  }

  bool holdsBoth() const noexcept { return held_ == Held::both; }

  /// Changes `word` now, and wakes `count` of its sleepers later.
  void wake(os::Futex& word, int count = 1) noexcept;

 private:
  enum class Held { none, producer, both };
  struct WakeUp {
    const os::Futex* word = nullptr;
    int count = 0;
  };

  void sendWakeUps() noexcept;

  ProducerSide& producer_;
  ConsumerSide& consumer_;
  Held held_ = Held::none;
  WakeUp first_;
  std::vector<WakeUp> others_;
};

}  // namespace livepool::detail
