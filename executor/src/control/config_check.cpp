#include "control/config_check.h"

#include <algorithm>

namespace livepool::detail {

std::optional<InvalidConfig> ConfigCheck::faultOf(const ResolvedConfig& config) {
  for (const auto& [known, fault] : judged_) {
    if (known == config) return fault;
  }
  try {
    rules_.checkWhole(config, cause_);
    return judged_.emplace_back(config, std::nullopt).second;
  } catch (const InvalidConfig& fault) {
    return judged_.emplace_back(config, fault).second;
  }
}

InvalidConfig inContext(const InvalidConfig& fault, const std::string& context) {
  return {fault.field(), fault.problem() + " (" + context + ")"};
}

FieldList fewestThat(const FieldList& fields,
                     const std::function<bool(const FieldList&)>& suffices) {
  for (std::size_t size = 1; size < fields.size(); ++size) {
    std::vector<char> isChosen(fields.size());
    std::fill_n(isChosen.begin(), size, 1);
    do {
      FieldList chosen;
      for (std::size_t i = 0; i < fields.size(); ++i) {
        if (isChosen[i] != 0) chosen.push_back(fields[i]);
      }
      if (suffices(chosen)) return chosen;
    } while (std::ranges::prev_permutation(isChosen).found);
  }
  return fields;
}

FieldList fieldsIn(const PoolConfig& patch) {
  FieldList fields;
  for (const ConfigField& field : configFields()) {
    if (field.givenIn(patch)) fields.push_back(&field);
  }
  return fields;
}

PoolConfig valuesOf(const ResolvedConfig& config, const FieldList& fields) {
  PoolConfig values;
  for (const ConfigField* field : fields) field->give(values, field->valueIn(config));
  return values;
}

}  // namespace livepool::detail
