#include "control/temporary_changes.h"

#include <algorithm>

namespace livepool::detail {
namespace {

using How = Ending::How;

constexpr std::size_t mostChanges = 64;

std::optional<How> endsIf(bool condition, How how) {
  return condition ? std::optional(how) : std::nullopt;
}

}  // namespace

const TemporaryChange& TemporaryChanges::madeBy(std::uint64_t revision,
                                                const char* parameter) const {
  const auto found = std::ranges::find(changes_, revision, &TemporaryChange::revision);
  if (found != changes_.end()) return *found;
  throw InvalidConfig(parameter, "revision " + std::to_string(revision) +
                                     " is not a temporary change, or has ended");
}

FieldList TemporaryChanges::fields() const {
  FieldList given;
  for (const ConfigField& field : configFields()) {
    if (std::ranges::any_of(changes_,
                            [&](auto& each) { return field.givenIn(each.fields).has_value(); }))
      given.push_back(&field);
  }
  return given;
}

const TemporaryChange* TemporaryChanges::nextToEnd() const noexcept {
  return changes_.empty() ? nullptr
                          : &*std::ranges::min_element(changes_, {}, &TemporaryChange::deadline);
}

ResolvedConfig TemporaryChanges::over(const ResolvedConfig& lasting, Deadline time) const {
  ResolvedConfig config = lasting;
  for (const TemporaryChange& change : changes_) {
    if (change.deadline > time) config = rules_->apply(config, change.fields);
  }
  return config;
}

std::vector<Deadline> TemporaryChanges::moments() const {
  std::vector<Deadline> times{Deadline::min()};
  for (const TemporaryChange& change : changes_) times.push_back(change.deadline);
  std::ranges::sort(times);
  return times;
}

template <class HowItEnds>
void TemporaryChanges::end(HowItEnds howItEnds) {
  for (TemporaryChange& change : changes_) {
    for (const ConfigField* field : fieldsIn(change.fields)) {
      const std::optional<How> how = howItEnds(change, *field);
      if (!how) continue;
      auto ending = std::ranges::find_if(endings_, [&](const Ending& each) {
        return each.revision == change.revision && each.how == how;
      });
      if (ending == endings_.end()) ending = endings_.insert(ending, {change.revision, *how});
      field->give(ending->fields, field->givenIn(change.fields));
      field->give(change.fields, std::nullopt);
    }
  }
  std::erase_if(changes_, [](const auto& change) { return change.fields == PoolConfig(); });
}

void TemporaryChanges::add(TemporaryChange change, const ResolvedConfig& lasting, Deadline now,
                           ConfigCheck& check) {
  bool altersSomething = false;
  for (const Deadline time : moments()) {
    if (time >= change.deadline) break;
    const ResolvedConfig beneath = over(lasting, time);
    const ResolvedConfig config = rules_->apply(beneath, change.fields);
    altersSomething |= config != beneath;
    const std::optional<InvalidConfig> fault = check.faultOf(config);
    if (!fault) continue;
    if (time <= now) throw InvalidConfig(*fault);
    const auto ending = std::ranges::find(changes_, time, &TemporaryChange::deadline);
    throw ChangeTooLong(
        inContext(*fault, "as it will be when the temporary change ends that revision " +
                              std::to_string(ending->revision) + " made; this one can last " +
                              toString(Duration(floor<std::chrono::seconds>(time - now))) +
                              " at most"),
        time - now, ending->revision);
  }
  if (!altersSomething) return;
  end([&](const TemporaryChange& earlier, const ConfigField& field) {
    return endsIf(earlier.deadline <= change.deadline && field.givenIn(change.fields),
                  How::replaced);
  });
  if (changes_.size() == mostChanges) {
    throw InvalidConfig("revertAfter", "a pool can have " + std::to_string(mostChanges) +
                                           " temporary changes at once; keep or undo some");
  }
  changes_.push_back(std::move(change));
}

void TemporaryChanges::yieldTo(const PoolConfig& values, std::uint64_t latest) {
  end([&](const TemporaryChange& change, const ConfigField& field) {
    const std::optional<FieldValue> value = field.givenIn(values);
    return endsIf(value && change.revision <= latest,
                  value == field.givenIn(change.fields) ? How::kept : How::replaced);
  });
}

/// Of each field, it ends only the change that gives its value then.
void TemporaryChanges::endInForceAt(Deadline time, const FieldList& fields) {
  end([&](const TemporaryChange& change, const ConfigField& field) {
    const auto hides = [&](const TemporaryChange& other) {
      return other.revision > change.revision && other.deadline > time &&
             field.givenIn(other.fields);
    };
    return endsIf(change.deadline > time && std::ranges::count(fields, &field) > 0 &&
                      std::ranges::none_of(changes_, hides),
                  How::conflict);
  });
}

// Ending a field for one moment's sake changes the others too, so each round looks at them all.
void TemporaryChanges::endConflicts(const ResolvedConfig& lasting, ConfigCheck& check) {
  for (;;) {
    const std::vector<Deadline> times = moments();
    const auto bad = std::ranges::find_if_not(
        times, [&](Deadline time) { return check.allows(over(lasting, time)); });
    if (bad == times.end()) return;
    const auto cures = [&](const FieldList& fields) {
      return check.allows(rules_->apply(over(lasting, *bad), valuesOf(lasting, fields)));
    };
    endInForceAt(*bad,
                 fewestThat(differingFields(over(lasting, *bad), lasting, rules_->kind()), cures));
  }
}

void TemporaryChanges::undoAfter(std::uint64_t revision) {
  end([&](const auto& change, const auto&) {
    return endsIf(change.revision > revision, How::undone);
  });
}

void TemporaryChanges::expire(Deadline now) {
  end([&](const auto& change, const auto&) {
    return endsIf(change.deadline <= now, How::expired);
  });
}

}  // namespace livepool::detail
