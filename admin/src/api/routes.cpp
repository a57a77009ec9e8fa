#include "api/routes.h"

#include <algorithm>

#include "api/pool_json.h"
#include "api/static_pages.h"
#include "config/config_json.h"
#include "config/values.h"
#include "http/headers.h"
#include "http/problem.h"

namespace livepool::admin {
namespace {

/// Each of a pool's 256 revisions keeps one.
constexpr std::size_t longestReason = 500;

HttpResponse jsonResponse(const Json& document, HttpHeaders headers = {}) {
  return {200, "application/json", std::move(headers), dumpJson(document) + "\n"};
}

std::shared_ptr<ManagedPool> poolOf(const Call& call) {
  if (auto pool = call.services.registry.find(call.argument)) return pool;
  const auto pools = call.services.registry.pools();
  Names names;
  for (const auto& pool : pools) names.push_back(pool->name());
  throw Problem(404,
                "there is no pool " + inQuotes(call.argument) + suggestion(call.argument, names));
}

std::string entityTag(const ConfigStatus& status) {
  return '"' + std::to_string(status.incarnation) + "-" + std::to_string(status.revision) + '"';
}

HttpResponse configResponse(const ManagedPool& pool, const ConfigStatus& status) {
  return jsonResponse(toJson(status.config, pool.kind()), {{"ETag", entityTag(status)}});
}

/// The revision that `If-Match` names. The pool compares it again, under its lock.
std::optional<std::uint64_t> requiredRevision(const Call& call, const ManagedPool& pool) {
  const auto lists = headerValues(call.request.headers, "if-match");
  if (lists.empty()) return std::nullopt;
  const ConfigStatus status = pool.configStatus();
  const std::string current = entityTag(status);
  for (const auto list : lists) {
    if (list == "*") return std::nullopt;
    for (const auto item : split(list, ',')) {
      // A shell takes the quotes off a pasted tag.
      const std::string tag(trimmed(item));
      if (tag == current || '"' + tag + '"' == current) return status.revision;
    }
  }
  throw Problem(412, "the config has changed, and is now at revision " +
                         std::to_string(status.revision) + "; read it again for its ETag");
}

HttpResponse applyChange(const Call& call, ManagedPool& pool, ConfigChange change) {
  change.source = ChangeSource::http;
  change.client = call.request.client;
  change.ifRevision = requiredRevision(call, pool);
  for (const auto& [name, value] : call.query) {
    if (name == "dryRun") change.dryRun = value.empty() || parseFlag(name, value);
    if (name == "revertAfter") change.revertAfter = parseDuration(name, value);
    if (name == "reason") change.reason = value;
  }
  if (change.reason.size() > longestReason) {
    throw InvalidConfig("reason", "is longer than " + std::to_string(longestReason) + " bytes");
  }
  return configResponse(pool, pool.changeConfig(change).after);
}

HttpResponse patchConfig(const Call& call) {
  const auto pool = poolOf(call);
  const PoolConfig patch = parsePatch(parseJsonSettings(call.request.body));
  return applyChange(call, *pool, {.set = withKnownHandler(patch, pool->rejectHandlerNames())});
}

HttpResponse deleteOverrides(const Call& call) {
  return applyChange(call, *poolOf(call), {.clearOverrides = true});
}

HttpResponse getConfig(const Call& call) {
  const auto pool = poolOf(call);
  return configResponse(*pool, pool->configStatus());
}

HttpResponse getPools(const Call& call) {
  Json document;
  Json& pools = document["pools"] = Json::array();
  for (const auto& pool : call.services.registry.pools()) pools.push_back(poolJson(*pool));
  return jsonResponse(document);
}

template <Json (*view)(const ManagedPool&)>
HttpResponse get(const Call& call) {
  return jsonResponse(view(*poolOf(call)));
}

HttpResponse getDiagnosis(const Call& call) {
  return jsonResponse(diagnosisJson(call.services.diagnostician.diagnose(*poolOf(call))));
}

HttpResponse getHealth(const Call& /*call*/) {
  return {.contentType = "text/plain; charset=utf-8", .body = "ok\n"};
}

HttpResponse getMetrics(const Call& call) { return call.services.metrics.render(); }
HttpResponse getOpenApi(const Call& call) { return openApiDocument(call.services.pathPrefix); }
HttpResponse getConsole(const Call& /*call*/) { return consoleFile("index.html"); }
HttpResponse getConsoleFile(const Call& call) { return consoleFile(call.argument); }

constexpr bool unguarded = true;
constexpr bool guarded = false;

constexpr Route table[] = {
    {"GET", "/metrics", getMetrics, unguarded},
    {"GET", "/healthz", getHealth, unguarded},
    {"GET", "/", getConsole, unguarded},
    {"GET", "/console/{file}", getConsoleFile, unguarded},
    {"GET", "/openapi.json", getOpenApi},
    {"GET", "/pools", getPools},
    {"GET", "/pools/{name}", get<poolJson>},
    {"GET", "/pools/{name}/config", getConfig},
    {"PATCH", "/pools/{name}/config", patchConfig, guarded, {"dryRun", "reason", "revertAfter"}},
    {"DELETE", "/pools/{name}/overrides", deleteOverrides, guarded, {"dryRun", "reason"}},
    {"GET", "/pools/{name}/history", get<historyJson>},
    {"GET", "/pools/{name}/tasks", get<tasksJson>},
    {"GET", "/pools/{name}/diagnosis", getDiagnosis},
    {"GET", "/pools/{name}/growth", get<growthJson>},
};

}  // namespace

std::span<const Route> routes() { return table; }

}  // namespace livepool::admin
