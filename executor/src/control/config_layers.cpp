#include "control/config_layers.h"

namespace livepool::detail {

void ConfigLayers::setFromCode(const PoolConfig& values, Deadline now) {
  ConfigCheck check(*rules_, values);
  layers_.say({ChangeSource::code}, values);
  requireValidLasting(values, now, check);
  // A program may build on the config that it sees. If that relies on an override, the code takes
  // the value over, so that a reset leaves it.
  if (!check.allows(layers_.declared())) {
    const ResolvedConfig whole = layers_.resolve();
    const FieldList reliedOn = fewestThat(
        differingFields(whole, layers_.declared(), rules_->kind()), [&](const FieldList& fields) {
          return check.allows(rules_->apply(layers_.declared(), valuesOf(whole, fields)));
        });
    layers_.say({ChangeSource::code}, valuesOf(whole, reliedOn));
  }
  temporary_.yieldTo(values);
  finishLastingChange(check);
}

void ConfigLayers::setFromDocument(const ConfigChange& change, Deadline now) {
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
                    "because of an override; once that is undone, save the document again");
  }
  requireValidLasting(news, now, check);
  if (without && check.allows(declared))
    throw inContext(*without, "as it would be after a restart, without the overrides");
  requireValidStart(before, true, check);
  // A file that relies on etcd from the first is how the program was meant to start.
  if (!isStarting) requireValidStart(before, false, check);
  temporary_.yieldTo(news);
  finishLastingChange(check);
}

void ConfigLayers::setOverride(const PoolConfig& values, Deadline now) {
  ConfigCheck check(*rules_, values);
  overrideToReach(rules_->apply(lasting, values));
  requireValidLasting(values, now, check);
  temporary_.yieldTo(values);
  finishLastingChange(check);
}

void ConfigLayers::setTemporarily(TemporaryChange change, Deadline now) {
  const PoolConfig values = change.fields;
  ConfigCheck check(*rules_, values);
  temporary_.add(std::move(change), lasting, now, check);
  update();
}

void ConfigLayers::keep(std::uint64_t revision, Deadline now) {
  const TemporaryChange kept = temporary_.madeBy(revision, "keep");
  ConfigCheck check(*rules_, kept.fields);
  overrideToReach(rules_->apply(lasting, kept.fields));
  requireValidLasting(kept.fields, now, check);
  temporary_.yieldTo(kept);
  finishLastingChange(check);
}

void ConfigLayers::rollBackTo(const ResolvedConfig& lastingThen,
                              std::vector<TemporaryChange> stillDue) {
  const FieldList fields = differingFields(lastingThen, lasting, rules_->kind());
  const PoolConfig values = valuesOf(lastingThen, fields);
  ConfigCheck check(*rules_, values);
  if (const std::optional<InvalidConfig> fault = check.faultOf(lastingThen))
    throw InvalidConfig(*fault);
  layers_.withdraw({ChangeSource::http}, fields);
  overrideToReach(lastingThen);
  temporary_.replaceAllWith(std::move(stillDue));
  finishLastingChange(check);
}

void ConfigLayers::clearOverrides() {
  layers_.withdraw({ChangeSource::http}, fieldsIn(layers_.saidBy({ChangeSource::http})));
  temporary_.replaceAllWith({});
  update();
}

void ConfigLayers::expire(Deadline now) {
  temporary_.expire(now);
  update();
}

/// A value that lasts already gets no override, which nothing would show, and which would keep the
/// field from following its document.
void ConfigLayers::overrideToReach(const ResolvedConfig& target) {
  layers_.say({ChangeSource::http},
              valuesOf(target, differingFields(target, layers_.resolve(), rules_->kind())));
}

void ConfigLayers::requireValidLasting(const PoolConfig& values, Deadline now, ConfigCheck& check) {
  // As a temporary change with no end, it is refused with the longest time that would do.
  if (!check.allows(layers_.resolve()))
    temporary_.add({.fields = values, .deadline = never}, layers_.resolve(), now, check);
}

/// A start that would fail already is no reason to refuse, or no edit could mend the document.
void ConfigLayers::requireValidStart(const LastingLayers& before, bool isEtcdUp,
                                     ConfigCheck& check) const {
  const std::optional<InvalidConfig> fault = layers_.faultAtStart(isEtcdUp, check);
  if (!fault || before.faultAtStart(isEtcdUp, check)) return;
  throw InvalidConfig(*fault);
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
