#include "change_text.h"

namespace livepool::cli {
namespace {

void append(std::string& list, const char* separator, const std::string& item) {
  list += (list.empty() ? "" : separator) + item;
}

/// `corePoolSize=8 keepAlive=5s`, as `set` takes them.
std::string assignments(const Json& fields) {
  std::string list;
  for (const auto& [field, value] : fields.items()) append(list, " ", field + "=" + text(value));
  return list;
}

std::string endingText(const Json& ending) {
  const std::string how = text(ending.at("how"));
  const std::string what =
      assignments(ending.at("fields")) + " of temporary change " + text(ending.at("revision"));
  if (how == "kept") return "keeps " + what;
  if (how == "restored") return "brings back " + what;
  if (how == "replaced") return "replaces " + what;
  if (how == "conflict") return "ends " + what + ", which conflicts";
  return (how == "undone" ? "undoes " : "ends ") + what;
}

/// What a change does that the values in force do not show.
std::vector<std::string> otherEffects(const Json& change) {
  std::vector<std::string> effects;
  Json held = change.value("temporary", Json::object());
  Json beneath = change.value("lasting", Json::object());
  for (const auto& [field, values] : change.at("changed").items()) {
    held.erase(field);
    beneath.erase(field);
  }
  if (!held.empty()) effects.push_back("holds " + assignments(held) + " for its time");
  for (const Json& ending : change.value("ends", Json::array())) {
    effects.push_back(endingText(ending));
    if (ending.at("how") != "kept") continue;
    for (const auto& [field, value] : ending.at("fields").items()) beneath.erase(field);
  }
  for (const auto& [field, values] : beneath.items())
    effects.push_back("makes " + text(values.at("to")) + " the lasting value of " + field);
  return effects;
}

/// When a temporary change is to end, or how it did.
std::string termText(const Json& entry) {
  std::string term;
  for (const Json& ending : entry.at("endings")) {
    std::string fields;
    for (const auto& [field, value] : ending.at("fields").items()) append(fields, ", ", field);
    const std::string how = text(ending.at("how"));
    append(term, "; ",
           (ending.at("fields") == entry.at("temporary") ? "" : fields + " ") +
               (how == "conflict" ? "ended by a conflict" : how) + " at " +
               text(ending.at("time")));
  }
  if (entry.at("endedAt").is_null())
    append(term, "; the rest ", "until " + text(entry.at("revertAt")));
  return term;
}

}  // namespace

Json describeRequest(const Invocation& invocation) {
  Json request{{"pool", invocation.pool}, {"dryRun", invocation.dryRun}};
  if (invocation.revertAfter) request["revertAfter"] = *invocation.revertAfter;
  return request;
}

void showChange(const Json& change) {
  const std::string pool = text(change.at("pool"));
  Table table({"FIELD", "BEFORE", "AFTER"});
  for (const auto& [field, values] : change.at("changed").items()) {
    table.add({field, text(values.at("from")), text(values.at("to"))});
  }
  const std::vector<std::string> effects = otherEffects(change);
  const bool isDryRun = change.at("dryRun") == true;
  const std::string term =
      change.contains("revertAfter") ? " for " + text(change.at("revertAfter")) : "";
  if (!table.empty()) {
    printLine(pool + (isDryRun ? " would change" + term + " (dry run)" : " changed" + term));
    table.print();
  } else if (effects.empty()) {
    printLine(pool + ": no value changes" +
              (term.empty() ? "" : "; none of these values is due to end sooner"));
  } else {
    printLine(pool + ": the values in force stay" + (isDryRun ? " (dry run)" : ""));
  }
  for (const std::string& effect : effects) printLine("This " + effect + ".");
  if (change.value("revertAt", Json()).is_null()) return;
  printLine((isDryRun ? "It would be temporary change " : "It is temporary change ") +
            text(change.at("revision")) + ", until " + text(change.at("revertAt")) + ".");
}

void showHistory(const Json& history) {
  Table table({"REVISION", "TIME", "SOURCE", "CLIENT", "CHANGE", "REASON"});
  for (const Json& entry : history.at("changes")) {
    std::string changes;
    for (const auto& [field, change] : entry.at("changed").items())
      append(changes, ", ", field + " " + text(change.at("from")) + " -> " + text(change.at("to")));
    for (const std::string& effect : otherEffects(entry)) append(changes, "; ", effect);
    if (changes.empty()) changes = entry.at("revision") == 1 ? "created" : "same values";
    if (!entry.at("revertAt").is_null()) changes.insert(0, "temporary (" + termText(entry) + "): ");
    table.add({text(entry.at("revision")), text(entry.at("time")), text(entry.at("source")),
               text(entry.at("client")), changes, text(entry.at("reason"))});
  }
  table.print();
}

void showTemporaryChanges(const Json& pool) {
  Table table({"TEMPORARY CHANGE", "ENDS IN", "CLIENT", "FIELDS", "REASON"});
  for (const Json& change : pool.at("temporaryChanges")) {
    table.add({text(change.at("revision")), span(change.at("revertInSeconds")),
               text(change.at("client")), assignments(change.at("fields")),
               text(change.at("reason"))});
  }
  if (table.empty()) return;
  printLine("");
  table.print();
}

}  // namespace livepool::cli
