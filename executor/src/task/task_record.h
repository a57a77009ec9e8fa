#pragma once

#include <livepool/detail/future_core.h>

#include <cstdint>
#include <cstring>
#include <source_location>
#include <string_view>

#include "base/clock.h"

namespace livepool::detail {

/// The header of a queued task. The callable follows it and runs where it lies; a named task then
/// has one byte of length and the name.
class TaskRecord {
 public:
  static std::size_t sizeFor(const TaskOps& ops, std::size_t nameLength) noexcept {
    const std::size_t trailer =
        nameLength == 0 ? 0 : (nameLength + storedAlignment) & ~(storedAlignment - 1);
    return sizeof(TaskRecord) + ops.size + trailer;
  }

  /// Moves `source` in. There must be `sizeFor` bytes here.
  TaskRecord(Callable source, std::string_view name, std::source_location site,
             os::Nanos now) noexcept
      : taggedOps_(reinterpret_cast<const std::byte*>(source.ops)), enqueuedAt_(now), site_(site) {
    source.ops->move(source.stored, this + 1);
    if (!name.empty()) [[unlikely]] {
      taggedOps_ += named;
      *trailer() = static_cast<char>(name.size());
      std::memcpy(trailer() + 1, name.data(), name.size());
    }
  }

  Callable callable() noexcept { return {ops(), this + 1}; }
  os::Nanos enqueuedAt() const noexcept { return enqueuedAt_; }
  std::source_location site() const noexcept { return site_; }
  std::string_view name() noexcept {
    if ((flags() & named) == 0) [[likely]]
      return {};
    return {trailer() + 1, static_cast<unsigned char>(*trailer())};
  }
  std::size_t size() noexcept { return sizeFor(*ops(), name().size()); }

  /// Claimed out of turn: the head steps over it.
  bool isDead() const noexcept { return (flags() & dead) != 0; }
  void markDead() noexcept { taggedOps_ += dead; }
  /// Its future knows this place, so a claim must win against `cancel`.
  bool isLinked() const noexcept { return (flags() & linked) != 0; }
  void markLinked() noexcept { taggedOps_ += linked; }
  bool winsAgainstCancel() noexcept { return !isLinked() || callable().future()->dequeue(); }
  /// Follow-up work is never evicted.
  bool isFollowUp() const noexcept { return (flags() & followUp) != 0; }
  void markFollowUp() noexcept { taggedOps_ += followUp; }

 private:
  enum Flag : std::uintptr_t { dead = 1, linked = 2, named = 4, followUp = 8, allFlags = 15 };
  static_assert(alignof(TaskOps) > allFlags);

  std::uintptr_t flags() const noexcept {
    return reinterpret_cast<std::uintptr_t>(taggedOps_) & allFlags;
  }
  const TaskOps* ops() const noexcept {
    return reinterpret_cast<const TaskOps*>(taggedOps_ - flags());
  }
  char* trailer() noexcept { return reinterpret_cast<char*>(this + 1) + ops()->size; }

  /// The operations, with the flags in the pointer's low bits.
  const std::byte* taggedOps_;
  os::Nanos enqueuedAt_;
  std::source_location site_;
};

static_assert(sizeof(TaskRecord) == 24);

}  // namespace livepool::detail
