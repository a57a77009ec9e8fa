#pragma once

#include <functional>
#include <source_location>
#include <span>
#include <utility>
#include <vector>

#include "base/clock.h"

namespace livepool::detail {

/// Takes waiting tasks from under a lock in slices, so that a long queue stalls nobody.
class Listing {
 public:
  static constexpr std::size_t longestSlice = 512;
  /// A task's call site, and since when it has waited.
  using Slice = std::span<const std::pair<std::source_location, os::Nanos>>;

  /// `consume` lets go of the lock for a moment. It may throw, and has the lock again if it does.
  explicit Listing(std::function<void(Slice)> consume) : consume_(std::move(consume)) {}

  void add(std::source_location site, os::Nanos since) noexcept { slice_[size_++] = {site, since}; }
  void endSlice() { consume_(Slice(slice_).first(std::exchange(size_, 0))); }

 private:
  const std::function<void(Slice)> consume_;
  std::vector<Slice::value_type> slice_{longestSlice};
  std::size_t size_ = 0;
};

}  // namespace livepool::detail
