#include "pool/rejections.h"

#include <algorithm>

#include "task/error_sink.h"

namespace livepool::detail {

Rejections::Rejections(const std::vector<std::string>& names, const PoolOptions& options)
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

Rejections::Handler& Rejections::named(std::string_view name) noexcept {
  return *std::ranges::find(handlers_, name, &Handler::name);
}

Rejections::Handler& Rejections::operator[](Kind kind) noexcept {
  return *std::ranges::find(handlers_, kind, &Handler::kind);
}

std::int64_t Rejections::total() const noexcept {
  std::int64_t total = 0;
  for (const Handler& handler : handlers_) total += handler.count.load(std::memory_order_relaxed);
  return total;
}

std::vector<std::pair<std::string, std::int64_t>> Rejections::counts() const {
  std::vector<std::pair<std::string, std::int64_t>> counts;
  counts.reserve(handlers_.size());
  for (const Handler& handler : handlers_) counts.emplace_back(handler.name, handler.count.load());
  return counts;
}

void Rejection::raise(const std::string& poolName, PoolKind kind) const {
  const std::string pool = "pool \"" + poolName + "\" ";
  const std::string figures = "(" + std::to_string(threads) + " of " + std::to_string(maximum) +
                              " threads, " + std::to_string(queued) + " queued, capacity " +
                              (capacity == unbounded ? "unbounded" : std::to_string(capacity)) +
                              ")";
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
  message += kind == PoolKind::scheduled ? "; raise queueCapacity"
                                         : "; raise maximumPoolSize or queueCapacity";
  throw RejectedExecution(message + ", or choose another rejectHandler", false);
}

}  // namespace livepool::detail
