#include "control/lasting_layers.h"

#include <livepool/log.h>

#include <algorithm>

namespace livepool::detail {

ResolvedConfig LastingLayers::resolve(bool withOverrides) const {
  PoolConfig latest;
  for (const auto& [speaker, field, value] : statements_) {
    if (withOverrides || speaker.source != ChangeSource::http) field->give(latest, value);
  }
  return rules_->apply(initial_, latest);
}

PoolConfig LastingLayers::saidBy(const Speaker& speaker) const {
  PoolConfig values;
  for (const Statement& statement : statements_) {
    if (statement.speaker == speaker) statement.field->give(values, statement.value);
  }
  return values;
}

void LastingLayers::say(const Speaker& speaker, const PoolConfig& values) {
  const FieldList fields = fieldsIn(values);
  withdraw(speaker, fields);
  withdraw({ChangeSource::http}, fields);
  for (const ConfigField* field : fields) {
    statements_.push_back({speaker, field, field->givenIn(values).value()});
    if (speaker.source == ChangeSource::code)
      field->give(codeSinceLastStep_, statements_.back().value);
  }
}

void LastingLayers::withdraw(const Speaker& speaker, const FieldList& fields) {
  std::erase_if(statements_, [&](const Statement& statement) {
    return statement.speaker == speaker && std::ranges::contains(fields, statement.field);
  });
}

bool LastingLayers::introduce(const Speaker& document) {
  if (std::ranges::contains(start_, document, &StartStep::document)) return false;
  start_.push_back({std::exchange(codeSinceLastStep_, {}), document});
  return true;
}

std::optional<InvalidConfig> LastingLayers::faultAtStart(bool isEtcdUp, ConfigCheck& check) const {
  ResolvedConfig config = initial_;
  for (const auto& [code, document] : start_) {
    const bool isRead = isEtcdUp || document.source != ChangeSource::etcd;
    for (const PoolConfig& step : {code, isRead ? saidBy(document) : PoolConfig()}) {
      if (step == PoolConfig()) continue;
      config = rules_->apply(config, step);
      if (const std::optional<InvalidConfig> fault = check.faultOf(config)) {
        return inContext(*fault, std::string("as it would be after a restart") +
                                     (isEtcdUp ? "" : " while etcd is down") + ", on reaching " +
                                     printable(document.document));
      }
    }
  }
  return std::nullopt;
}

}  // namespace livepool::detail
