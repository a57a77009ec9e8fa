#include "control/revision_text.h"

#include <livepool/log.h>

#include "control/config_check.h"

namespace livepool::detail {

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
  if (change.revertAfter) line += ", for " + toString(*change.revertAfter);
  if (change.revertWith) line += ", until revision " + std::to_string(*change.revertWith) + " ends";
  for (const Ending& ending : entry.ends) {
    line += "; revision " + std::to_string(ending.revision) + "'s";
    const FieldList ended = fieldsIn(ending.fields);
    for (const ConfigField* field : ended)
      line += (field == ended.front() ? " " : ", ") + std::string(field->name);
    line += " (" + std::string(toString(ending.how)) + ")";
  }
  if (!entry.reason.empty()) line += "; reason: " + printable(entry.reason);
  return line;
}

}  // namespace livepool::detail
