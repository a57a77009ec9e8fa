#include "pool/shutdown_log.h"

#include <livepool/log.h>

namespace livepool::detail {
namespace {

/// The first few of `items`, and how many more there are.
template <class Item, class Describe>
std::string listOf(const std::vector<Item>& items, Describe describe) {
  constexpr std::size_t mostShown = 8;
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), mostShown); ++i)
    text += (i == 0 ? "" : "; ") + describe(items[i]);
  if (items.size() > mostShown)
    text += "; and " + std::to_string(items.size() - mostShown) + " more";
  return text;
}

std::string describeSite(const QueuedTasks& tasks) {
  return std::to_string(tasks.count) + " from " + toString(tasks.site);
}

std::string describeRun(const RunningTask& task) {
  return (task.name.empty() ? "a task" : '"' + task.name + '"') + " from " + toString(task.site) +
         ", for " + toString(Duration(std::chrono::round<std::chrono::seconds>(task.age))) +
         " on thread " + std::to_string(task.threadId);
}

}  // namespace

void DropLog::add(std::source_location site) noexcept {
  if (occasion_.empty()) return;
  ++count_;
  exceptionFrom([&] { sites_.add(site, 0); });  // without memory, the count must do
}

void DropLog::write() const noexcept {
  if (count_ == 0) return;
  exceptionFrom([&] {
    errors_.log(printable("dropped " + std::to_string(count_) + (count_ == 1 ? " task" : " tasks") +
                          " at " + std::string(occasion_) + ": " +
                          listOf(sites_.totals(0), describeSite)));
  });
}

std::string describeSlowClose(Duration waited, const TaskListing& tasks) {
  std::string line = "its destructor has waited " + toString(waited) + ".";
  if (!tasks.running.empty()) line += " Running: " + listOf(tasks.running, describeRun) + ".";
  if (!tasks.queued.empty()) line += " Queued: " + listOf(tasks.queued, describeSite) + ".";
  if (tasks.running.empty() && tasks.queued.empty())
    line += " No task is left, so a hook, a callback or a destructor has not returned.";
  return printable(line);
}

}  // namespace livepool::detail
