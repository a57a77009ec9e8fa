#include "sources/document_applier.h"

#include <algorithm>
#include <vector>

#include "config/patch.h"
#include "text/spelling.h"

namespace livepool::admin {
namespace {

/// One document for a whole fleet may name many pools that this program does not have.
constexpr int mostUnmatchedLogged = 20;

}  // namespace

std::shared_ptr<DocumentApplier> DocumentApplier::attach(const Registry& registry,
                                                         Options options) {
  auto applier = std::make_shared<DocumentApplier>(registry, std::move(options));
  applier->listener_ =
      std::make_shared<Registry::PoolListener>([weak = std::weak_ptr(applier)](ManagedPool& pool) {
        if (const auto self = weak.lock()) self->adopt(pool);
      });
  applier->registry_.watch(applier->listener_);
  applier->registry_.track(applier->health_);
  return applier;
}

DocumentApplier::DocumentApplier(const Registry& registry, Options options)
    : registry_(registry), options_(std::move(options)), health_(std::make_shared<SourceHealth>()) {
  health_->source = options_.origin;
}

void DocumentApplier::apply(std::string_view text) {
  std::optional<Document> document = parseDocument(text, options_.root);
  const std::lock_guard lock(mutex_);
  const auto pools = registry_.pools();
  std::vector<Step> steps;
  steps.reserve(pools.size());
  for (const auto& pool : pools) steps.push_back(plan(*pool, document));
  // Only a change from elsewhere between these two passes can leave a document half applied. The
  // next one then completes it.
  for (const auto& step : steps) take(step, /*dryRun=*/true);
  for (const auto& step : steps) take(step, /*dryRun=*/false);

  lastGood_ = std::move(document);
  for (const DocumentError& doubt : doubtsAbout(text, options_.root))
    log(doubt.in(options_.origin) + " (the document is in force as it is written)");
  if (!std::exchange(fault_, {}).empty()) log(options_.origin + ": is in force again");
  publish();
}

void DocumentApplier::announce() {
  for (const auto& pool : registry_.pools()) adopt(*pool);
}

void DocumentApplier::offer(std::string_view text) {
  try {
    apply(text);
  } catch (const DocumentError& fault) {
    report(fault);
  }
}

void DocumentApplier::adopt(ManagedPool& pool) {
  const std::lock_guard lock(mutex_);
  if (detached_) return;
  try {
    take(plan(pool, lastGood_), /*dryRun=*/false);
    publish();
  } catch (const DocumentError& fault) {
    report(fault);
  }
}

DocumentApplier::Step DocumentApplier::plan(ManagedPool& pool,
                                            const std::optional<Document>& document) const {
  Step step{pool,
            {.pool = pool.name()},
            {.source = options_.source,
             .client = options_.origin,
             .document = options_.origin + "#" + options_.root,
             .isFirstReading = !lastGood_}};
  if (!document) return step;
  if (const auto section = document->find(pool.name()); section != document->end())
    step.section = section->second;
  try {
    step.change.set = withKnownHandler(step.section.patch, pool.rejectHandlerNames());
  } catch (const InvalidConfig& error) {
    throw step.section.refusal(error);
  }
  for (const auto& field : configFields()) {
    if (!field.givenIn(step.change.set)) step.change.restore.push_back(&field);
  }
  return step;
}

void DocumentApplier::take(const Step& step, bool dryRun) {
  ConfigChange change = step.change;
  change.dryRun = dryRun;
  change.evenIfShutDown = dryRun;  // it will read this document at the next start
  try {
    step.pool.changeConfig(change);
  } catch (const PoolShutDown&) {
    // No fault of the document, and no reason to keep it from the other pools.
    return;
  } catch (const InvalidConfig& error) {
    throw step.section.refusal(error);
  } catch (const std::exception& error) {
    throw step.section.refusal(InvalidConfig(error.what()));
  } catch (...) {
    throw step.section.refusal(InvalidConfig("its validate threw"));
  }
}

void DocumentApplier::report(const DocumentError& fault) {
  const std::lock_guard lock(mutex_);
  const std::string line = fault.in(options_.origin);
  if (std::exchange(fault_, line) != line) log(line + " (the pools keep their config)");
  publish();
}

void DocumentApplier::reportLink(const std::string& failure) {
  const std::lock_guard lock(mutex_);
  const bool down = !failure.empty();
  if (std::exchange(linkDown_, down) == down) return;
  log(options_.origin + ": " +
      (down ? failure + " (the pools keep their config; trying again)" : "can be read again"));
  publish();
}

void DocumentApplier::publish() {
  const auto pools = registry_.pools();
  Names names;
  for (const auto& pool : pools) names.push_back(pool->name());

  std::vector<std::string> unmatched;
  int logged = 0;
  const Document none;
  for (const auto& [name, section] : lastGood_ ? *lastGood_ : none) {
    if (std::ranges::binary_search(names, name)) continue;
    unmatched.push_back(name);
    if (std::ranges::binary_search(unmatched_, name) || ++logged > mostUnmatchedLogged) continue;
    log(DocumentError(section.line, "the section " + inQuotes(name) +
                                        " waits for a pool of that name" + suggestion(name, names))
            .in(options_.origin));
  }
  unmatched_ = std::move(unmatched);
  health_->unmatchedSections = static_cast<int>(unmatched_.size());
  health_->setRefusal(fault_);
  health_->ok = fault_.empty() && !linkDown_;
}

void DocumentApplier::log(const std::string& line) const noexcept {
  try {
    if (options_.log) options_.log(printable(line));
  } catch (...) {  // NOLINT(bugprone-empty-catch): a log that fails has nowhere to say so
  }
}

void DocumentApplier::detach() {
  const std::lock_guard lock(mutex_);
  detached_ = true;
}

}  // namespace livepool::admin
