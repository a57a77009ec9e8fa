#include "control/config_layers.h"

#include <limits>

namespace livepool::detail {
namespace {

constexpr std::uint64_t everyRevision = std::numeric_limits<std::uint64_t>::max();

}  // namespace

void ConfigLayers::setFromCode(const PoolConfig& values) {
  ConfigCheck check(*rules_, values);
  layers_.say({ChangeSource::code}, values);
  requireValidLasting(check);
  // A program must not fail for what an operator has done. So if it relies on an override, it
  // takes that value over, and a reset leaves it.
  if (!check.allows(layers_.declared())) {
    const ResolvedConfig whole = layers_.resolve();
    const FieldList reliedOn = fewestThat(
        differingFields(whole, layers_.declared(), rules_->kind()), [&](const FieldList& fields) {
          return check.allows(rules_->apply(layers_.declared(), valuesOf(whole, fields)));
        });
    layers_.say({ChangeSource::code}, valuesOf(whole, reliedOn));
  }
  temporary_.yieldTo(values, everyRevision);
  finishLastingChange(check);
}

void ConfigLayers::setFromDocument(const ConfigChange& change) {
  const LastingLayers::Speaker document{change.source, change.document};
  const bool isStarting = layers_.introduce(document) || change.isFirstReading;
  const LastingLayers before = layers_;
  const PoolConfig old = layers_.saidBy(document);
  PoolConfig news;
  for (const ConfigField* field : fieldsIn(change.set)) {
    if (isStarting || field->givenIn(change.set) != field->givenIn(old))
      field->give(news, field->givenIn(change.set));
  }
  layers_.withdraw(document, change.restore);
  layers_.say(document, news);
  if (news == PoolConfig() && layers_.saidBy(document) == old) return;

  ConfigCheck check(*rules_, news);
  const std::optional<InvalidConfig> withOverrides = check.faultOf(layers_.resolve());
  const std::optional<InvalidConfig> without = check.faultOf(layers_.declared());
  if (withOverrides && !without) {
    throw inContext(*withOverrides,
                    "because of an override; undo that, and then save the document again");
  }
  requireValidLasting(check);
  if (without && check.allows(declared))
    throw inContext(*without, "as it would be after a restart, without the overrides");
  requireValidStart(before, true, check);
  // A file that relies on etcd from the first is how the program was meant to start.
  if (!isStarting) requireValidStart(before, false, check);
  temporary_.yieldTo(news, everyRevision);
  finishLastingChange(check);
}

void ConfigLayers::setOverride(const PoolConfig& values, Deadline now) {
  ConfigCheck check(*rules_, values);
  layers_.say({ChangeSource::http}, values);
  // As a temporary change with no end, it is refused with the longest time that would do.
  if (!check.allows(layers_.resolve()))
    temporary_.add({.fields = values, .deadline = never}, lasting, now, check);
  temporary_.yieldTo(values, everyRevision);
  finishLastingChange(check);
}

void ConfigLayers::setTemporarily(TemporaryChange change, Deadline now) {
  const PoolConfig values = change.fields;
  ConfigCheck check(*rules_, values);
  temporary_.add(std::move(change), lasting, now, check);
  update();
}

void ConfigLayers::keep(std::uint64_t revision) {
  const PoolConfig values = temporary_.madeBy(revision, "keep").fields;
  ConfigCheck check(*rules_, values);
  layers_.say({ChangeSource::http}, values);
  requireValidLasting(check);
  temporary_.yieldTo(values, revision);
  finishLastingChange(check);
}

void ConfigLayers::rollBackTo(const ConfigRevision& target) {
  const PoolKind kind = rules_->kind();
  const PoolConfig values =
      valuesOf(target.lasting, differingFields(target.lasting, lasting, kind));
  ConfigCheck check(*rules_, values);
  // A value that the sources give anyway needs no override, and so goes on following them.
  layers_.withdraw({ChangeSource::http}, fieldsIn(values));
  layers_.say({ChangeSource::http},
              valuesOf(target.lasting, differingFields(target.lasting, layers_.resolve(), kind)));
  temporary_.undoAfter(target.revision);
  if (std::optional<InvalidConfig> fault = check.faultOf(target.lasting))
    throw InvalidConfig(*fault);
  finishLastingChange(check);
}

ResolvedConfig ConfigLayers::inForceAfterRollbackTo(const ConfigRevision& target) const {
  TemporaryChanges earlier = temporary_;
  earlier.undoAfter(target.revision);
  return earlier.over(target.lasting);
}

void ConfigLayers::clearOverrides() {
  layers_.withdraw({ChangeSource::http}, fieldsIn(layers_.saidBy({ChangeSource::http})));
  temporary_.undoAfter(0);
  update();
}

void ConfigLayers::expire(Deadline now) {
  temporary_.expire(now);
  update();
}

void ConfigLayers::requireValidLasting(ConfigCheck& check) const {
  const std::optional<InvalidConfig> fault = check.faultOf(layers_.resolve());
  if (!fault) return;
  if (inForce == lasting) throw InvalidConfig(*fault);
  throw inContext(*fault, "as it will be when the temporary change ends");
}

/// A start that would fail already is no reason to refuse, or no edit could mend the document.
void ConfigLayers::requireValidStart(const LastingLayers& before, bool isEtcdUp,
                                     ConfigCheck& check) const {
  const std::optional<InvalidConfig> fault = layers_.faultAtStart(isEtcdUp, check);
  if (!fault || before.faultAtStart(isEtcdUp, check)) return;
  throw inContext(*fault, isEtcdUp ? "as it would be after a restart"
                                   : "as it would be after a restart while etcd is down");
}

void ConfigLayers::finishLastingChange(ConfigCheck& check) {
  temporary_.endConflicts(layers_.resolve(), check);
  update();
}

void ConfigLayers::update() {
  declared = layers_.declared();
  lasting = layers_.resolve();
  inForce = temporary_.over(lasting);
  const TemporaryChange* const next = temporary_.nextToEnd();
  revertDeadline = next != nullptr ? next->deadline : never;
}

}  // namespace livepool::detail
