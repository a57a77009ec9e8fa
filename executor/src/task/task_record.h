#pragma once

#include <livepool/detail/future_core.h>
#include <livepool/detail/task_meta.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <new>

#include "base/clock.h"

namespace livepool::detail {

/// A task on its way into a queue. Its callable has not moved yet.
struct Arrival {
  Callable callable;
  const TaskMeta& meta;
  /// What `cancel` calls, if the task has a future.
  FutureHost& host;
  /// On the task clock.
  os::Nanos now = 0;
  bool isFollowUp = false;
  /// How long it was held behind its key; zero only if it was not. That counts as waiting, but not
  /// towards `queueTimeout`.
  os::Nanos heldFor = 0;
};

/// The header of a queued task. The callable follows it, and runs where it lies. A task that is not
/// plain then has a trailer, so that the others pay nothing for its attributes.
class TaskRecord {
 public:
  static std::size_t sizeFor(const Arrival& task) noexcept {
    return sizeof(TaskRecord) + task.callable.ops->size +
           (needsTrailer(task) ? Trailer::sizeFor(task.meta.attributes()) : 0);
  }

  /// Moves the callable in. There must be `sizeFor` bytes here.
  explicit TaskRecord(const Arrival& task) noexcept
      : taggedOps_(reinterpret_cast<const std::byte*>(task.callable.ops) +
                   (task.isFollowUp ? followUp : none)),
        enqueuedAt_(task.now),
        site_(task.meta.site()) {
    task.callable.ops->move(task.callable.stored, this + 1);
    if (needsTrailer(task)) [[unlikely]] {
      taggedOps_ += hasTrailer;
      ::new (trailer()) Trailer(task);
    }
  }

  Callable callable() noexcept { return {ops(), this + 1}; }
  /// The header has no room for the priority, so the queue keeps that.
  TaskMeta meta(Priority priority) noexcept {
    if (has(hasTrailer)) [[unlikely]]
      return {site_, trailer()->attributes, trailer()->text()};
    return {site_, {.priority = priority}};
  }
  std::source_location site() const noexcept { return site_; }
  os::Nanos enqueuedAt() const noexcept { return enqueuedAt_; }
  os::Nanos heldFor() noexcept {
    return has(hasTrailer) ? std::bit_cast<os::Nanos>(trailer()->heldFor) : 0;
  }
  std::size_t size() noexcept {
    return sizeof(TaskRecord) + ops()->size +
           (has(hasTrailer) ? Trailer::sizeFor(trailer()->attributes) : 0);
  }

  /// Tells the task's future, if any, where the task is. False if it has none, or was cancelled.
  bool link(FutureHost& host, FutureCore::Place place) noexcept {
    FutureCore* const future = callable().future();
    if (future == nullptr || !future->enqueue(host, place)) return false;
    if (!isLinked()) taggedOps_ += linked;
    return true;
  }
  bool isLinked() const noexcept { return has(linked); }
  /// Makes the caller the task's owner, unless `cancel` has come first.
  bool winsAgainstCancel() noexcept { return !isLinked() || callable().future()->dequeue(); }

  /// A dead record was claimed out of turn, and the head of its queue steps over it.
  bool isDead() const noexcept { return has(dead); }
  void markDead() noexcept { taggedOps_ += dead; }
  bool isFollowUp() const noexcept { return has(followUp); }
  bool isEvictable() noexcept {
    return !isFollowUp() && !(isLinked() && callable().future()->isKeyed());
  }

 private:
  enum Flag : std::uintptr_t {
    none = 0,
    dead = 1,
    linked = 2,
    hasTrailer = 4,
    followUp = 8,
    allFlags = 15
  };
  static_assert(alignof(TaskOps) > allFlags);

  /// The task's text follows it.
  struct Trailer {
    static std::size_t sizeFor(TaskMeta::Attributes of) noexcept {
      return (sizeof(Trailer) + of.textSize + storedAlignment - 1) & ~(storedAlignment - 1);
    }
    explicit Trailer(const Arrival& task) noexcept
        : heldFor(std::bit_cast<decltype(heldFor)>(task.heldFor)),
          attributes(task.meta.attributes()) {
      std::ranges::copy(task.meta.text(), text());
    }
    char* text() noexcept { return reinterpret_cast<char*>(this + 1); }

    /// As bytes, so that no padding comes before the text.
    std::array<std::byte, sizeof(os::Nanos)> heldFor;
    TaskMeta::Attributes attributes;
  };

  static bool needsTrailer(const Arrival& task) noexcept {
    return !task.meta.isPlain() || task.heldFor != 0;
  }

  std::uintptr_t flags() const noexcept {
    return reinterpret_cast<std::uintptr_t>(taggedOps_) & allFlags;
  }
  bool has(Flag flag) const noexcept { return (flags() & flag) != 0; }
  const TaskOps* ops() const noexcept {
    return reinterpret_cast<const TaskOps*>(taggedOps_ - flags());
  }
  Trailer* trailer() noexcept {
    return reinterpret_cast<Trailer*>(reinterpret_cast<std::byte*>(this + 1) + ops()->size);
  }

  /// The operations, with the flags in the pointer's low bits.
  const std::byte* taggedOps_;
  os::Nanos enqueuedAt_;
  std::source_location site_;
};

static_assert(sizeof(TaskRecord) == 24);

}  // namespace livepool::detail
