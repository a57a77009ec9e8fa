#include "control/config_store.h"

#include <livepool/errors.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "control/revision_text.h"

namespace livepool::detail {
namespace {

constexpr std::size_t historyLength = 256;

/// Not from `std::random_device`, which may need a file descriptor.
std::uint64_t randomIncarnation() {
  std::uint64_t value = 0;
  if (getentropy(&value, sizeof value) != 0)
    throw std::system_error(errno, std::generic_category(), "livepool: getentropy");
  return value;
}

/// `keep` and `rollbackTo` say by themselves what to change, and for how long.
void requireOneKindOfChange(const ConfigChange& change) {
  if (change.revertAfter && change.revertWith)
    throw InvalidConfig("revertWith", "cannot be given with revertAfter");
  if (!change.keep && !change.rollbackTo) return;
  if (change.set != PoolConfig() || change.revertAfter || change.revertWith ||
      (change.keep && change.rollbackTo)) {
    throw InvalidConfig(change.keep ? "keep" : "rollbackTo",
                        "is a change by itself, and takes no fields, time or other change");
  }
}

std::vector<TemporaryChange> stillDue(std::vector<TemporaryChange> changes,
                                      const std::vector<Ending>& undone, Deadline now) {
  for (const Ending& ending : undone) {
    const auto change = std::ranges::find(changes, ending.revision, &TemporaryChange::revision);
    if (change == changes.end()) continue;
    for (const ConfigField* field : fieldsIn(ending.fields))
      field->give(change->fields, std::nullopt);
  }
  std::erase_if(changes, [&](const TemporaryChange& change) {
    return change.deadline <= now || change.fields == PoolConfig();
  });
  return changes;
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

ConfigStore::ConfigStore(const ConfigRules& rules, const PoolConfig& given, Subject& subject,
                         Clock clock)
    : rules_(rules),
      subject_(subject),
      clock_(std::move(clock)),
      incarnation_(randomIncarnation()),
      layers_(rules, rules.resolve(given)),
      history_{{.revision = 1,
                .time = std::chrono::system_clock::now(),
                .before = layers_.inForce,
                .after = layers_.inForce,
                .lasting = layers_.inForce,
                .lastingBefore = layers_.inForce}} {}

ChangeResult ConfigStore::change(const ConfigChange& change) {
  revertIfDue();  // the housekeeper may be late
  ChangeLock changing(*this);
  if (!change.evenIfShutDown) subject_.requireRunning();
  const std::uint64_t revision = history_.front().revision;
  if (!change.idempotencyKey.empty()) {
    const auto made =
        std::ranges::find(history_, change.idempotencyKey, &ConfigRevision::idempotencyKey);
    const ConfigStatus now = statusOf(layers_, revision);
    if (made != history_.end()) return {now, now, ChangeResult::Outcome::repeated, *made};
  }
  if (change.ifRevision && *change.ifRevision != revision) {
    throw RevisionMismatch("the config has changed, and is now at revision " +
                           std::to_string(revision));
  }
  ConfigRevision entry = beginEntry(change);
  ConfigLayers next = layersAfter(change, entry);
  return conclude(std::move(next), std::move(entry), change, changing);
}

void ConfigStore::revertIfDue() {
  ChangeLock changing(*this);
  const Deadline now = clock_();
  if (now < layers_.revertDeadline) return;
  ConfigLayers next = layers_;
  next.expire(now);
  const ConfigChange revert{.source = ChangeSource::revert};
  conclude(std::move(next), beginEntry(revert), revert, changing);
}

ConfigRevision ConfigStore::beginEntry(const ConfigChange& change) const {
  return {.revision = history_.front().revision + 1,
          .time = std::chrono::system_clock::now(),
          .source = change.source,
          .client = change.client,
          .reason = change.reason,
          .before = layers_.inForce,
          .lastingBefore = layers_.lasting,
          .idempotencyKey = change.idempotencyKey};
}

ConfigLayers ConfigStore::layersAfter(const ConfigChange& change, ConfigRevision& entry) const {
  requireOneKindOfChange(change);
  rules_.checkFields(change.set);
  const Deadline now = clock_();
  ConfigLayers next = layers_;
  if (change.clearOverrides) {
    next.clearOverrides();
    if (entry.reason.empty()) entry.reason = "reset";
    if (change.set == PoolConfig()) return next;
  }
  if (change.keep) {
    next.keep(*change.keep, now);
  } else if (change.rollbackTo) {
    entry.reason = "rollback to revision " +
                   std::to_string(rollBack(next, *change.rollbackTo, now)) +
                   (change.reason.empty() ? "" : ": " + change.reason);
  } else if (change.revertAfter || change.revertWith) {
    next.setTemporarily(asTemporary(change, entry, now), now);
  } else if (change.source == ChangeSource::http) {
    next.setOverride(change.set, now);
  } else if (change.source == ChangeSource::file || change.source == ChangeSource::etcd) {
    next.setFromDocument(change, now);
  } else {
    next.setFromCode(change.set, now);
  }
  return next;
}

TemporaryChange ConfigStore::asTemporary(const ConfigChange& change, const ConfigRevision& entry,
                                         Deadline now) const {
  TemporaryChange made{entry.revision, entry.client, entry.reason, change.set};
  if (change.revertWith) {
    const TemporaryChange& other = layers_.temporary().madeBy(*change.revertWith, "revertWith");
    made.revertAt = other.revertAt;
    made.deadline = other.deadline;
    return made;
  }
  const Duration time = change.revertAfter.value_or(Duration{});
  if (time <= Duration{} || time > longestRevertAfter) {
    throw InvalidConfig("revertAfter", "must be above 0s and at most " +
                                           toString(Duration(longestRevertAfter)) + ", not " +
                                           toString(time));
  }
  made.revertAt = entry.time + time;
  made.deadline = later(now, time);
  return made;
}

/// Returns the revision that it went to.
std::uint64_t ConfigStore::rollBack(ConfigLayers& layers, std::uint64_t revision,
                                    Deadline now) const {
  std::vector<Ending> undoneSince;
  for (const ConfigRevision& entry : history_) {
    const std::vector<TemporaryChange> due = stillDue(entry.temporaryChanges, undoneSince, now);
    ResolvedConfig inForce = entry.lasting;
    for (const TemporaryChange& change : due) inForce = rules_.apply(inForce, change.fields);
    if (revision == previousRevision ? inForce != layers.inForce : entry.revision == revision) {
      layers.rollBackTo(entry.lasting, due);
      return entry.revision;
    }
    std::ranges::copy_if(entry.ends, std::back_inserter(undoneSince),
                         [](const Ending& ending) { return ending.how == Ending::How::undone; });
  }
  throw InvalidConfig("rollbackTo",
                      revision == previousRevision
                          ? "the history has no other config to go back to"
                          : "the history has no revision " + std::to_string(revision));
}

ChangeResult ConfigStore::conclude(ConfigLayers next, ConfigRevision entry,
                                   const ConfigChange& change, ChangeLock& changing) {
  entry.after = next.inForce;
  entry.lasting = next.lasting;
  entry.ends = next.takeEndings();
  entry.temporaryChanges = next.temporary().all();
  const std::vector<TemporaryChange>& temporary = entry.temporaryChanges;
  if (!temporary.empty() && temporary.back().revision == entry.revision) {
    entry.temporary = temporary.back().fields;
    entry.revertAt = temporary.back().revertAt;
  }
  // These three decide what any request would do, so a preview holds for as long as its revision.
  const bool isRevision = next.declared != layers_.declared || next.lasting != layers_.lasting ||
                          temporary != layers_.temporary().all();
  const std::uint64_t present = history_.front().revision;
  if (!isRevision) entry.revision = present;
  ChangeResult result{
      statusOf(layers_, present), statusOf(next, change.dryRun ? present : entry.revision),
      isRevision ? ChangeResult::Outcome::changed : ChangeResult::Outcome::unchanged, entry};
  if (change.dryRun) return result;
  if (!isRevision) {
    const std::lock_guard lock(reading_);
    layers_ = std::move(next);  // a source may now say what another said already
    return result;
  }

  // All that can throw comes before the pool changes.
  subject_.prepareFor(next);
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
  return result;
}

ConfigStatus ConfigStore::statusOf(const ConfigLayers& layers, std::uint64_t revision) const {
  ConfigStatus status{.revision = revision,
                      .incarnation = incarnation_,
                      .config = layers.inForce,
                      .overridden = differingFields(layers.inForce, layers.declared, rules_.kind()),
                      .temporaryChanges = layers.temporary().all()};
  if (const TemporaryChange* const next = layers.temporary().nextToEnd()) {
    status.revertAt = next->revertAt;
    status.temporary = layers.temporary().fields();
  }
  return status;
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
