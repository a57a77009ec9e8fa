#include "api/routes.h"

#include "api/config_routes.h"
#include "api/history_json.h"
#include "api/pool_json.h"
#include "api/static_pages.h"
#include "http/problem.h"
#include "text/spelling.h"

namespace livepool::admin {
namespace {

HttpResponse getPool(const Call& call) {
  return jsonResponse(poolJson(*poolOf(call), refusedDocumentsJson(call.services.registry)));
}

HttpResponse getPools(const Call& call) {
  Json document;
  Json& pools = document["pools"] = Json::array();
  const Json refused = refusedDocumentsJson(call.services.registry);
  for (const auto& pool : call.services.registry.pools()) pools.push_back(poolJson(*pool, refused));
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
    {"GET", "/pools/{name}", getPool},
    {"GET", "/pools/{name}/config", getConfig},
    {"PATCH",
     "/pools/{name}/config",
     patchConfig,
     guarded,
     {"dryRun", "explain", "reason", "revertAfter", "revertWith", "keep", "rollbackTo"}},
    {"DELETE",
     "/pools/{name}/overrides",
     deleteOverrides,
     guarded,
     {"dryRun", "explain", "reason"}},
    {"GET", "/pools/{name}/history", get<historyJson>},
    {"GET", "/pools/{name}/tasks", get<tasksJson>},
    {"GET", "/pools/{name}/diagnosis", getDiagnosis},
    {"GET", "/pools/{name}/growth", get<growthJson>},
};

}  // namespace

std::span<const Route> routes() { return table; }

std::shared_ptr<ManagedPool> poolOf(const Call& call) {
  if (auto pool = call.services.registry.find(call.argument)) return pool;
  const auto pools = call.services.registry.pools();
  Names names;
  for (const auto& pool : pools) names.push_back(pool->name());
  throw Problem(404,
                "there is no pool " + inQuotes(call.argument) + suggestion(call.argument, names));
}

HttpResponse jsonResponse(const Json& document, HttpHeaders headers) {
  return {200, "application/json", std::move(headers), dumpJson(document) + "\n"};
}

}  // namespace livepool::admin
