#include "task/site_counter.h"

#include <algorithm>
#include <map>

namespace livepool::detail {

void SiteCounter::add(const std::source_location& site, os::Nanos readySince) {
  const Key key{site.file_name(), site.line()};
  if (last_ == nullptr || last_->first != key) {
    last_ = &*tallies_.try_emplace(key, Tally{site, 0, readySince}).first;
  }
  ++last_->second.count;
  last_->second.oldest = std::min(last_->second.oldest, readySince);
}

void SiteCounter::add(Listing::Slice slice) {
  for (const auto& [site, since] : slice) add(site, since);
}

std::vector<QueuedTasks> SiteCounter::totals(os::Nanos now) const {
  std::map<std::string, QueuedTasks> merged;
  for (const auto& [key, tally] : tallies_) {
    QueuedTasks& entry = merged[toString(tally.site)];
    entry.site = tally.site;
    entry.count += tally.count;
    entry.oldestAge = std::max(entry.oldestAge, std::chrono::nanoseconds(now - tally.oldest));
  }
  std::vector<QueuedTasks> totals;
  totals.reserve(merged.size());
  for (const auto& [text, entry] : merged) totals.push_back(entry);
  std::ranges::sort(totals, std::greater(), [](const QueuedTasks& entry) {
    return std::pair(entry.count, entry.oldestAge);
  });
  return totals;
}

}  // namespace livepool::detail
