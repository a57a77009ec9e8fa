#include "api/pool_json.h"

#include <algorithm>

#include "api/time_json.h"
#include "config/config_json.h"

namespace livepool::admin {
namespace {

using std::chrono::system_clock;

Json namesJson(const FieldList& fields) {
  Json names = Json::array();
  for (const ConfigField* field : fields) names.push_back(field->name);
  return names;
}

Json statsJson(const PoolMetrics& metrics) {
  const PoolStats& stats = metrics.stats;
  Json out;
  out["poolSize"] = stats.poolSize;
  out["activeCount"] = stats.activeCount;
  out["queueSize"] = stats.queueSize;
  out["heldCount"] = stats.heldCount;
  out["largestPoolSize"] = stats.largestPoolSize;
  out["acceptedTaskCount"] = stats.acceptedTaskCount;
  out["completedTaskCount"] = stats.completedTaskCount;
  out["failedTaskCount"] = stats.failedTaskCount;
  out["droppedTaskCount"] = stats.droppedTaskCount;
  out["rejectedTaskCount"] = stats.rejectedTaskCount;
  out["activeThreads"] = metrics.activeThreads;
  out["blockedSubmitters"] = metrics.blockedSubmitters;
  out["runCount"] = metrics.runTime.count();
  out["runSeconds"] = metrics.runTime.sumSeconds;
  out["maxRunSeconds"] = seconds(metrics.runTime.recentMax);
  out["waitCount"] = metrics.queueWait.count();
  out["waitSeconds"] = metrics.queueWait.sumSeconds;
  out["maxWaitSeconds"] = seconds(metrics.queueWait.recentMax);
  out["oldestQueuedSeconds"] = seconds(metrics.oldestQueuedAge);
  out["longestRunningSeconds"] = seconds(metrics.longestRunningAge);
  out["cpuSeconds"] = metrics.threadTime.cpuSeconds;
  out["runqueueSeconds"] = metrics.threadTime.runqueueSeconds;
  out["blockedSeconds"] = metrics.threadTime.blockedSeconds;
  return out;
}

double secondsUntil(system_clock::time_point time) {
  return std::max(0.0, seconds(time - system_clock::now()));
}

Json temporaryChangesJson(const std::vector<TemporaryChange>& changes) {
  Json list = Json::array();
  for (const TemporaryChange& change : changes) {
    Json& out = list.emplace_back();
    out["revision"] = change.revision;
    out["client"] = change.client;
    out["reason"] = change.reason;
    out["fields"] = toJson(change.fields);
    out["revertAt"] = timeJson(change.revertAt);
    out["revertInSeconds"] = secondsUntil(change.revertAt);
  }
  return list;
}

Json evidenceJson(const Evidence& evidence) {
  Json out;
  out["windowSeconds"] = evidence.windowSeconds;
  out["arrivalsPerSecond"] = evidence.arrivalsPerSecond;
  out["completionsPerSecond"] = evidence.completionsPerSecond;
  out["rejectionsPerSecond"] = evidence.rejectionsPerSecond;
  out["meanRunSeconds"] = evidence.meanRunSeconds;
  out["baselineRunSeconds"] = evidence.baselineRunSeconds;
  out["meanWaitSeconds"] = evidence.meanWaitSeconds;
  out["busyThreads"] = evidence.busyThreads;
  out["cpuShare"] = evidence.cpuShare;
  out["runqueueShare"] = evidence.runqueueShare;
  out["blockedShare"] = evidence.blockedShare;
  out["unsplitShare"] = evidence.unsplitShare;
  out["poolSize"] = evidence.poolSize;
  out["queueSize"] = evidence.queueSize;
  out["heldCount"] = evidence.heldCount;
  out["usableCpus"] = evidence.usableCpus;
  out["stuckSites"] = evidence.stuckSites;
  return out;
}

void addSite(Json& out, const std::source_location& site) {
  out["site"] = toString(site);
  out["function"] = site.function_name();
}

}  // namespace

Json poolJson(const ManagedPool& pool, const Json& refusedDocuments) {
  const PoolMetrics metrics = pool.metrics();
  const ConfigStatus& status = metrics.config;
  Json out;
  out["name"] = pool.name();
  out["kind"] = pool.kind() == PoolKind::scheduled ? "scheduled" : "threadPool";
  out["state"] = toString(metrics.stats.state);
  out["revision"] = status.revision;
  out["config"] = toJson(status.config, pool.kind());
  out["overridden"] = namesJson(status.overridden);
  out["temporary"] = namesJson(status.temporary);
  out["revertAt"] = timeJson(status.revertAt);
  out["revertInSeconds"] = status.revertAt ? Json(secondsUntil(*status.revertAt)) : Json();
  out["temporaryChanges"] = temporaryChangesJson(status.temporaryChanges);
  out["refusedDocuments"] = refusedDocuments;
  out["rejectHandlers"] = pool.rejectHandlerNames();
  out["stats"] = statsJson(metrics);
  return out;
}

Json refusedDocumentsJson(const Registry& registry) {
  Json list = Json::array();
  for (const auto& health : registry.sources()) {
    const std::string refusal = health->refusal();
    if (!refusal.empty()) list.push_back({{"source", health->source}, {"detail", refusal}});
  }
  return list;
}

Json tasksJson(const ManagedPool& pool) {
  const TaskListing listing = pool.tasks();
  Json out;
  out["running"] = Json::array();
  out["queued"] = Json::array();
  for (const auto& task : listing.running) {
    Json& row = out["running"].emplace_back();
    row["threadId"] = task.threadId;
    addSite(row, task.site);
    row["name"] = task.name;
    row["ageSeconds"] = seconds(task.age);
  }
  for (const auto& group : listing.queued) {
    Json& row = out["queued"].emplace_back();
    addSite(row, group.site);
    row["count"] = group.count;
    row["oldestAgeSeconds"] = seconds(group.oldestAge);
  }
  return out;
}

Json growthJson(const ManagedPool& pool) {
  Json out;
  Json& decisions = out["decisions"] = Json::array();
  for (const auto& decision : pool.growthDecisions()) {
    Json& row = decisions.emplace_back();
    row["time"] = timeJson(decision.time);
    row["fromThreads"] = decision.fromThreads;
    row["toThreads"] = decision.toThreads;
    row["tasksPerSecond"] = decision.tasksPerSecond;
    row["reason"] = decision.reason;
  }
  return out;
}

Json diagnosisJson(const Diagnosis& diagnosis) {
  Json out;
  out["verdict"] = toString(diagnosis.verdict);
  out["explanation"] = diagnosis.explanation;
  out["evidence"] = evidenceJson(diagnosis.evidence);
  out["suggestedPatch"] = diagnosis.suggestedPatch ? toJson(*diagnosis.suggestedPatch) : Json();
  return out;
}

}  // namespace livepool::admin
