#include "control/temporary_changes.h"

#include <algorithm>

namespace livepool::detail {
namespace {

using How = Ending::How;

constexpr std::size_t mostChanges = 64;

std::optional<How> endsIf(bool condition, How how) {
  return condition ? std::optional(how) : std::nullopt;
}

/// To the second, as in `7h59m56s`.
std::string inWholeUnits(std::chrono::nanoseconds time) {
  using namespace std::chrono_literals;
  std::string text;
  for (const auto& [unit, letter] :
       {std::pair<std::chrono::seconds, char>(1h, 'h'), {1min, 'm'}, {1s, 's'}}) {
    if (time >= unit) text += std::to_string(time / unit) + letter;
    time %= unit;
  }
  return text.empty() ? "0s" : text;
}

bool has(const std::vector<TemporaryChange>& changes, std::uint64_t revision,
         const ConfigField& field) {
  const auto change = std::ranges::find(changes, revision, &TemporaryChange::revision);
  return change != changes.end() && field.givenIn(change->fields);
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

void TemporaryChanges::note(const TemporaryChange& change, const ConfigField& field, How how) {
  auto ending = std::ranges::find_if(endings_, [&](const Ending& each) {
    return each.revision == change.revision && each.how == how;
  });
  if (ending == endings_.end()) ending = endings_.insert(ending, {change.revision, how});
  field.give(ending->fields, field.givenIn(change.fields));
}

template <class HowItEnds>
void TemporaryChanges::end(HowItEnds howItEnds) {
  for (TemporaryChange& change : changes_) {
    for (const ConfigField* field : fieldsIn(change.fields)) {
      const std::optional<How> how = howItEnds(change, *field);
      if (!how) continue;
      note(change, *field, *how);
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
    const std::uint64_t ending =
        std::ranges::find(changes_, time, &TemporaryChange::deadline)->revision;
    throw ChangeTooLong(
        inContext(*fault, "as it will be when the temporary change ends: this relies on revision " +
                              std::to_string(ending) + ", so it can last " +
                              inWholeUnits(time - now) + " at most, unless that one is kept"),
        time - now, ending);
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

void TemporaryChanges::yieldTo(const PoolConfig& values) {
  end([&](const TemporaryChange& change, const ConfigField& field) {
    const std::optional<FieldValue> value = field.givenIn(values);
    return endsIf(value.has_value(),
                  value == field.givenIn(change.fields) ? How::kept : How::replaced);
  });
}

void TemporaryChanges::yieldTo(const TemporaryChange& kept) {
  end([&](const TemporaryChange& change, const ConfigField& field) {
    return endsIf(change.revision <= kept.revision && field.givenIn(kept.fields),
                  change.revision == kept.revision ? How::kept : How::replaced);
  });
}

/// Of each field, it ends only the change that gives its value then.
void TemporaryChanges::endInForceAt(Deadline time, const FieldList& fields) {
  end([&](const TemporaryChange& change, const ConfigField& field) {
    const auto hides = [&](const TemporaryChange& other) {
      return other.revision > change.revision && other.deadline > time &&
             field.givenIn(other.fields);
    };
    return endsIf(change.deadline > time && std::ranges::contains(fields, &field) &&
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

void TemporaryChanges::replaceAllWith(std::vector<TemporaryChange> changes) {
  end([&](const TemporaryChange& change, const ConfigField& field) {
    return endsIf(!has(changes, change.revision, field), How::undone);
  });
  for (const TemporaryChange& change : changes) {
    for (const ConfigField* field : fieldsIn(change.fields)) {
      if (!has(changes_, change.revision, *field)) note(change, *field, How::restored);
    }
  }
  changes_ = std::move(changes);
}

void TemporaryChanges::expire(Deadline now) {
  end([&](const auto& change, const auto&) {
    return endsIf(change.deadline <= now, How::expired);
  });
}

}  // namespace livepool::detail
