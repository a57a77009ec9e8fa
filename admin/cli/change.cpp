// The commands that change a running pool: set, reset and rollback.

#include "change.h"

#include <livepool/log.h>

#include <algorithm>

#include "config/config_json.h"
#include "config/patch.h"
#include "fleet.h"
#include "http/codec.h"
#include "text/spelling.h"

namespace livepool::cli {
namespace {

/// Sends `request` with the command line's options, and says what it changed.
Json changeOne(Instance& instance, const Invocation& invocation, HttpRequest request, bool dryRun) {
  request.target += dryRun ? "?dryRun=true" : "?dryRun=false";
  request.target += "&reason=" + admin::encodeUrlComponent(invocation.reason);
  if (invocation.revertAfter) {
    request.target += "&revertAfter=" + admin::encodeUrlComponent(*invocation.revertAfter);
  }
  const Json before = instance.get(poolPath(invocation.pool, "/config"));
  return describeChange(invocation, before, instance.send(request));
}

/// A refusal by one instance spares them all. One that cannot be reached does not: in an emergency
/// some are always down.
Exit changeAll(const Invocation& invocation, const HttpRequest& request) {
  Fleet fleet(invocation);
  const auto change = [&](bool dryRun) {
    return [&, dryRun](Instance& each) { return changeOne(each, invocation, request, dryRun); };
  };
  Outcomes rehearsal;
  if (fleet.isPlural()) rehearsal = fleet.ask(change(true));
  if (std::ranges::count(rehearsal, Outcome::Kind::refused, &Outcome::kind) > 0) {
    std::erase_if(rehearsal, [](const Outcome& outcome) { return outcome.done(); });
    fleet.report(rehearsal, showChange);
    logToStderr("no instance was changed");
    return Exit::failed;
  }
  return fleet.report(fleet.ask(change(invocation.dryRun), rehearsal), showChange);
}

HttpRequest patchRequest(const std::string& pool, const Json& fields) {
  return {.method = "PATCH", .target = poolPath(pool, "/config"), .body = admin::dumpJson(fields)};
}

Json rollbackTarget(Instance& instance, const Invocation& invocation) {
  const Json current = instance.get(poolPath(invocation.pool, "/config"));
  const Json history = instance.get(poolPath(invocation.pool, "/history"));
  for (const Json& entry : history.at("changes")) {
    const bool wanted = invocation.revision ? entry.at("revision") == *invocation.revision
                                            : entry.at("config") != current;
    if (wanted) return entry;
  }
  throw std::runtime_error(invocation.revision ? "the history has no revision " +
                                                     std::to_string(*invocation.revision)
                                               : "the history has no other config to go back to");
}

}  // namespace

PoolConfig patchOf(const Invocation& invocation) {
  admin::PatchBuilder builder;
  for (const auto& assignment : invocation.assignments) {
    const auto equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw UsageError(admin::inQuotes(assignment) + " is not FIELD=VALUE, such as corePoolSize=8");
    }
    builder.add({assignment.substr(0, equals), assignment.substr(equals + 1)});
  }
  return builder.patch();
}

Json describeChange(const Invocation& invocation, const Json& before, const Json& after) {
  Json change;
  change["pool"] = invocation.pool;
  change["dryRun"] = invocation.dryRun;
  if (invocation.revertAfter) change["revertAfter"] = *invocation.revertAfter;
  change["changed"] = Json::object();
  for (const auto& [field, value] : after.items()) {
    const Json old = before.value(field, Json());
    if (old != value) change["changed"][field] = {{"from", old}, {"to", value}};
  }
  change["config"] = after;
  return change;
}

void showChange(const Json& change) {
  const std::string pool = text(change.at("pool"));
  Table table({"FIELD", "BEFORE", "AFTER"});
  for (const auto& [field, values] : change.at("changed").items()) {
    table.add({field, text(values.at("from")), text(values.at("to"))});
  }
  const std::string term =
      change.contains("revertAfter") ? " for " + text(change.at("revertAfter")) : "";
  if (table.empty()) return printLine(pool + ": no value changes");
  printLine(pool + (change.at("dryRun") == true ? " would change" + term + " (dry run)"
                                                : " changed" + term));
  table.print();
}

Exit set(const Invocation& invocation) {
  return changeAll(invocation, patchRequest(invocation.pool, admin::toJson(patchOf(invocation))));
}

Exit reset(const Invocation& invocation) {
  return changeAll(invocation,
                   {.method = "DELETE", .target = poolPath(invocation.pool, "/overrides")});
}

Exit rollback(const Invocation& invocation) {
  Fleet fleet(invocation);
  if (fleet.isPlural()) {
    throw UsageError("rollback takes one instance, since each has its own history; try reset");
  }
  const auto outcomes = fleet.ask([&](Instance& instance) {
    const Json target = rollbackTarget(instance, invocation);
    Invocation explained = invocation;
    explained.reason = "rollback to revision " + text(target.at("revision")) +
                       (invocation.reason.empty() ? "" : ": " + invocation.reason);
    return changeOne(instance, explained, patchRequest(invocation.pool, target.at("config")),
                     invocation.dryRun);
  });
  return fleet.report(outcomes, showChange);
}

}  // namespace livepool::cli
