#include "pool/reject_handlers.h"

#include <algorithm>

#include "task/error_sink.h"

namespace livepool::detail {

RejectHandlers::RejectHandlers(const std::vector<std::string>& names, const PoolOptions& options)
    : handlers_(names.size() + 1) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    Handler& handler = handlers_[i];
    handler.name = names[i];
    handler.kind = static_cast<Kind>(std::ranges::find(builtInRejectHandlers, names[i]) -
                                     builtInRejectHandlers.begin());
    if (handler.kind == Kind::custom) handler.function = &options.rejectHandlers.at(names[i]);
  }
  handlers_.back().name = "none";
}

RejectHandlers::Handler& RejectHandlers::named(std::string_view name) noexcept {
  return *std::ranges::find(handlers_, name, &Handler::name);
}

RejectHandlers::Handler& RejectHandlers::operator[](Kind kind) noexcept {
  return *std::ranges::find(handlers_, kind, &Handler::kind);
}

std::int64_t RejectHandlers::total() const noexcept {
  std::int64_t total = 0;
  for (const Handler& handler : handlers_) total += handler.count.load(std::memory_order_relaxed);
  return total;
}

std::vector<std::pair<std::string, std::int64_t>> RejectHandlers::counts() const {
  std::vector<std::pair<std::string, std::int64_t>> counts;
  counts.reserve(handlers_.size());
  for (const Handler& handler : handlers_) counts.emplace_back(handler.name, handler.count.load());
  return counts;
}

void Rejection::raise(const std::string& poolName, bool isScheduler) const {
  const std::string pool = "pool \"" + poolName + "\" ";
  const std::string figures =
      "(" + std::to_string(load.threads) + " of " + std::to_string(limits.ceiling) + " threads, " +
      std::to_string(load.queued) + " queued, capacity " +
      (limits.capacity == unbounded ? "unbounded" : std::to_string(limits.capacity)) + ")";
  if (cause == Cause::shutDown) {
    throw RejectedExecution(pool + "is shut down " + figures + "; stop submitting before shutdown",
                            true);
  }
  if (threadFailure) {
    const std::string message = pool + "is saturated " + figures +
                                " and could not start a thread: " + messageOf(threadFailure);
    try {
      std::rethrow_exception(threadFailure);
    } catch (...) {
      std::throw_with_nested(RejectedExecution(message, false));
    }
  }
  std::string message = pool + "is saturated " + figures;
  if (cause == Cause::blockTimedOut) message += " and stayed so for its blockTimeout";
  if (cause == Cause::ownWorker) message += " and its own workers cannot wait for room";
  if (cause == Cause::schedulerThread)
    message += " and a scheduler's thread does not wait for room";
  message += isScheduler ? "; raise queueCapacity" : "; raise maximumPoolSize or queueCapacity";
  throw RejectedExecution(message + ", or choose another rejectHandler", false);
}

}  // namespace livepool::detail
