#include "api/history_json.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "api/time_json.h"
#include "config/config_json.h"

namespace livepool::admin {
namespace {

Json differencesJson(const ResolvedConfig& before, const ResolvedConfig& after, PoolKind kind) {
  Json out = Json::object();
  for (const ConfigField* field : differingFields(before, after, kind)) {
    out[field->name] = {{"from", toJson(*field, field->valueIn(before))},
                        {"to", toJson(*field, field->valueIn(after))}};
  }
  return out;
}

Json endingJson(std::uint64_t revision, const Ending& ending) {
  return {{"revision", revision}, {"how", toString(ending.how)}, {"fields", toJson(ending.fields)}};
}

void addEffects(Json& out, const ConfigRevision& entry, PoolKind kind) {
  out["reason"] = entry.reason;
  out["changed"] = differencesJson(entry.before, entry.after, kind);
  out["lasting"] = differencesJson(entry.lastingBefore, entry.lasting, kind);
  out["temporary"] = toJson(entry.temporary);
  out["revertAt"] = timeJson(entry.revertAt);
  Json& ends = out["ends"] = Json::array();
  for (const Ending& ending : entry.ends) ends.push_back(endingJson(ending.revision, ending));
}

/// `endings` are those of this entry's temporary change, newest first.
Json entryJson(const ConfigRevision& entry, const std::vector<Json>& endings,
               const std::vector<TemporaryChange>& live, PoolKind kind) {
  Json out;
  out["revision"] = entry.revision;
  out["time"] = timeJson(entry.time);
  out["source"] = toString(entry.source);
  out["client"] = entry.client;
  addEffects(out, entry, kind);
  out["endings"] = std::vector(endings.rbegin(), endings.rend());
  const bool hasEnded =
      !endings.empty() && !std::ranges::contains(live, entry.revision, &TemporaryChange::revision);
  out["endedAt"] = hasEnded ? endings.front()["time"] : Json();
  out["config"] = toJson(entry.lasting, kind);
  return out;
}

}  // namespace

Json historyJson(const ManagedPool& pool) {
  Json out;
  Json& changes = out["changes"] = Json::array();
  // The history is newest first, so whatever ended a change has been seen before it.
  std::map<std::uint64_t, std::vector<Json>> endingsOf;
  const std::vector<ConfigRevision> history = pool.history();
  for (const ConfigRevision& entry : history) {
    for (const Ending& ending : entry.ends)
      endingsOf[ending.revision].emplace_back(endingJson(entry.revision, ending))["time"] =
          timeJson(entry.time);
    changes.push_back(
        entryJson(entry, endingsOf[entry.revision], history.front().temporaryChanges, pool.kind()));
  }
  return out;
}

Json explanationJson(const ChangeResult& result, PoolKind kind) {
  constexpr std::array outcomes{"changed", "unchanged", "repeated"};
  Json out;
  out["outcome"] = outcomes.at(std::to_underlying(result.outcome));
  out["revision"] = result.entry.revision;
  addEffects(out, result.entry, kind);
  out["config"] = toJson(result.after.config, kind);
  return out;
}

}  // namespace livepool::admin
