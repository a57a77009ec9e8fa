#pragma once

#include <livepool/pool_stats.h>

#include <string_view>
#include <unordered_map>
#include <vector>

#include "task/listing.h"

namespace livepool::detail {

/// Counts queued tasks by call site.
class SiteCounter {
 public:
  void add(const std::source_location& site, os::Nanos readySince);
  void add(Listing::Slice slice);
  /// Most numerous first.
  std::vector<QueuedTasks> totals(os::Nanos now) const;

 private:
  /// By address, which is quick. `totals` merges sites whose file names are equal.
  using Key = std::pair<const char*, std::uint_least32_t>;
  struct Hash {
    std::size_t operator()(const Key& key) const noexcept {
      return std::hash<const void*>()(key.first) * 31 + key.second;
    }
  };
  struct Tally {
    std::source_location site;
    std::int64_t count;
    os::Nanos oldest;
  };

  std::unordered_map<Key, Tally, Hash> tallies_;
  /// Tasks come in runs from one site.
  std::pair<const Key, Tally>* last_ = nullptr;
};

}  // namespace livepool::detail
