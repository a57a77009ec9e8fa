#include "control/config_store.h"

#include <livepool/errors.h>

#include <random>

namespace livepool::detail {
namespace {

constexpr std::size_t historyLength = 256;

std::uint64_t randomIncarnation() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>()(source);
}

std::string describe(const ConfigRevision& entry, const ConfigChange& change, PoolKind kind) {
  std::string line = "revision " + std::to_string(entry.revision) + " from ";
  line += toString(entry.source);
  if (!entry.client.empty()) line += " (" + printable(entry.client) + ")";
  const FieldList fields = differingFields(entry.before, entry.after, kind);
  for (const ConfigField* field : fields) {
    line += field == fields.front() ? ": " : ", ";
    line += std::string(field->name) + " " + field->format(field->valueIn(entry.before)) + " -> " +
            field->format(field->valueIn(entry.after));
  }
  if (fields.empty()) line += ": the same values";
  if (change.revertAfter && entry.revertAt) {
    line += ", for " + toString(*change.revertAfter);
  } else if (fields.empty()) {
    line += ", now lasting";
  }
  if (!entry.reason.empty()) line += "; reason: " + printable(entry.reason);
  return line;
}

}  // namespace

/// The right to change the config.
class ConfigStore::ChangeLock {
 public:
  explicit ChangeLock(ConfigStore& store) : store_(store) {
    if (store.changer_.load() == std::this_thread::get_id()) {
      throw std::logic_error("livepool: validate may not change the pool that it validates");
    }
    lock_ = std::unique_lock(store.changing_);
    store.changer_ = std::this_thread::get_id();
  }
  ~ChangeLock() { end(); }
  ChangeLock(const ChangeLock&) = delete;
  ChangeLock& operator=(const ChangeLock&) = delete;

  void end() {
    if (!lock_) return;
    store_.changer_ = std::thread::id();
    lock_.unlock();
  }

 private:
  ConfigStore& store_;
  std::unique_lock<std::mutex> lock_;
};

ConfigStore::ConfigStore(const ConfigRules& rules, const PoolConfig& given, Subject& subject)
    : rules_(rules),
      subject_(subject),
      incarnation_(randomIncarnation()),
      layers_(rules.resolve(given)),
      history_{{.revision = 1,
                .time = std::chrono::system_clock::now(),
                .before = layers_.inForce,
                .after = layers_.inForce,
                .lasting = layers_.inForce}} {}

ChangeResult ConfigStore::change(const ConfigChange& change) {
  ChangeLock changing(*this);
  if (!change.evenIfShutDown) subject_.requireRunning();
  const std::uint64_t revision = history_.front().revision;
  if (change.ifRevision && *change.ifRevision != revision) {
    throw RevisionMismatch("the config has changed: it is at revision " + std::to_string(revision) +
                           ", not " + std::to_string(*change.ifRevision));
  }
  ConfigLayers next = layers_.after(change, rules_);
  const bool advances = !change.dryRun && makesRevision(next);
  ChangeResult result{statusOf(layers_, revision), statusOf(next, revision + (advances ? 1 : 0))};
  if (!change.dryRun) {
    subject_.prepareFor(next);
    commit(std::move(next), change, changing);
  }
  return result;
}

void ConfigStore::revertIfDue() {
  ChangeLock changing(*this);
  if (!hasPassed(layers_.revertDeadline)) return;
  ConfigLayers next = layers_;
  next.endTemporary();
  commit(std::move(next), {.source = ChangeSource::revert}, changing);
}

bool ConfigStore::makesRevision(const ConfigLayers& next) const {
  return next.inForce != layers_.inForce || next.lasting != layers_.lasting ||
         next.revertDeadline != layers_.revertDeadline;
}

void ConfigStore::commit(ConfigLayers next, const ConfigChange& change, ChangeLock& changing) {
  if (!makesRevision(next)) {
    const std::lock_guard lock(reading_);
    layers_ = std::move(next);  // what is declared may still have changed
    return;
  }
  // All that can throw comes before the pool changes.
  const ConfigRevision entry{.revision = history_.front().revision + 1,
                             .time = std::chrono::system_clock::now(),
                             .source = change.source,
                             .client = change.client,
                             .reason = change.reason,
                             .before = layers_.inForce,
                             .after = next.inForce,
                             .lasting = next.lasting,
                             .revertAt = next.revertAt};
  const std::string line = describe(entry, change, rules_.kind());
  std::list<ConfigRevision> node{entry};
  {
    const std::lock_guard lock(reading_);
    layers_ = std::move(next);
    history_.splice(history_.begin(), node);
    if (history_.size() > historyLength) history_.pop_back();
    subject_.adopt(layers_);
  }
  changing.end();
  subject_.changed(entry, line);
}

ConfigStatus ConfigStore::statusOf(const ConfigLayers& layers, std::uint64_t revision) const {
  return {.revision = revision,
          .incarnation = incarnation_,
          .config = layers.inForce,
          .overridden = differingFields(layers.inForce, layers.declared, rules_.kind()),
          .temporary = differingFields(layers.inForce, layers.lasting, rules_.kind()),
          .revertAt = layers.revertAt};
}

ConfigStatus ConfigStore::status() const {
  const std::lock_guard lock(reading_);
  return statusOf(layers_, history_.front().revision);
}

ConfigLayers ConfigStore::layers() const {
  const std::lock_guard lock(reading_);
  return layers_;
}

std::vector<ConfigRevision> ConfigStore::history() const {
  const std::lock_guard lock(reading_);
  return {history_.begin(), history_.end()};
}

}  // namespace livepool::detail
