// The commands that change a running pool: set, keep, reset and rollback.

#include "change.h"

#include <livepool/log.h>

#include <algorithm>

#include "change_text.h"
#include "config/config_json.h"
#include "config/patch.h"
#include "fleet.h"
#include "http/codec.h"
#include "text/spelling.h"

namespace livepool::cli {
namespace {

/// Sends `request` with the command line's options. The server says what that did.
Json changeOne(Instance& instance, const Invocation& invocation, HttpRequest request, bool dryRun) {
  request.target += dryRun ? "&dryRun=true" : "";
  request.target += "&reason=" + admin::encodeUrlComponent(invocation.reason);
  if (invocation.revertAfter) {
    request.target += "&revertAfter=" + admin::encodeUrlComponent(*invocation.revertAfter);
  }
  if (invocation.revertWith) {
    request.target += "&revertWith=" + admin::encodeUrlComponent(*invocation.revertWith);
  }
  Json change = describeRequest(invocation);
  try {
    change.update(instance.send(request));
  } catch (const admin::Unreachable& error) {
    if (dryRun) throw;
    throw admin::Unreachable(std::string(error.what()) +
                             "; the history will show whether the change was made");
  }
  return change;
}

/// A refusal by one instance spares them all. One that cannot be reached does not: in an emergency
/// some are always down.
Exit changeAll(const Invocation& invocation, const HttpRequest& request) {
  Fleet fleet(invocation);
  if (fleet.isPlural() && invocation.revertWith)
    throw UsageError("--with takes one instance, since each has its own history; try --for");
  const auto change = [&](bool dryRun) {
    return [&, dryRun](Instance& each) { return changeOne(each, invocation, request, dryRun); };
  };
  Outcomes rehearsal;
  if (fleet.isPlural()) rehearsal = fleet.ask(change(true));
  if (std::ranges::contains(rehearsal, Outcome::Kind::refused, &Outcome::kind)) {
    std::erase_if(rehearsal, [](const Outcome& outcome) { return outcome.done(); });
    fleet.report(rehearsal, showChange);
    logToStderr("no instance was changed");
    return Exit::failed;
  }
  return fleet.report(fleet.ask(change(invocation.dryRun), rehearsal), showChange);
}

HttpRequest patchRequest(const std::string& pool, const Json& fields,
                         const std::string& query = {}) {
  return {.method = "PATCH",
          .target = poolPath(pool, "/config?explain" + query),
          .body = admin::dumpJson(fields)};
}

/// Each instance numbers its own revisions.
Exit changeByRevision(const Invocation& invocation, const std::string& query,
                      void (*show)(const Json&)) {
  Fleet fleet(invocation);
  if (fleet.isPlural()) {
    throw UsageError(
        "rollback and keep take one instance, since each has its own history; try reset or set");
  }
  const HttpRequest request = patchRequest(invocation.pool, Json::object(), query);
  return fleet.report(fleet.ask([&](Instance& one) {
    return changeOne(one, invocation, request, invocation.dryRun);
  }),
                      show);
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

Exit set(const Invocation& invocation) {
  return changeAll(invocation, patchRequest(invocation.pool, admin::toJson(patchOf(invocation))));
}

Exit reset(const Invocation& invocation) {
  return changeAll(invocation,
                   {.method = "DELETE", .target = poolPath(invocation.pool, "/overrides?explain")});
}

Exit rollback(const Invocation& invocation) {
  const auto show = [](const Json& change) {
    printLine("This is a " + text(change.at("reason")) + ".");
    showChange(change);
  };
  return changeByRevision(invocation,
                          "&rollbackTo=" + admin::encodeUrlComponent(invocation.revision), show);
}

Exit keep(const Invocation& invocation) {
  return changeByRevision(invocation, "&keep=" + admin::encodeUrlComponent(invocation.revision),
                          showChange);
}

}  // namespace livepool::cli
