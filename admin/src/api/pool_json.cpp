#include "api/pool_json.h"

#include <algorithm>
#include <cstdio>
#include <ctime>

#include "config/config_json.h"

namespace livepool::admin {
namespace {

using std::chrono::system_clock;

double seconds(std::chrono::nanoseconds span) {
  return std::chrono::duration<double>(span).count();
}

/// RFC 3339 in UTC, or null.
Json timeJson(const std::optional<system_clock::time_point>& time) {
  if (!time) return nullptr;
  const auto whole = std::chrono::floor<std::chrono::seconds>(*time);
  const std::time_t epoch = system_clock::to_time_t(whole);
  std::tm parts{};
  char text[48];
  const auto length = std::strftime(text, sizeof text, "%FT%T", ::gmtime_r(&epoch, &parts));
  std::snprintf(text + length, sizeof text - length, ".%03dZ",
                static_cast<int>((*time - whole) / std::chrono::milliseconds(1)));
  return text;
}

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

Json revisionJson(const ConfigRevision& revision, PoolKind kind) {
  Json out;
  out["revision"] = revision.revision;
  out["time"] = timeJson(revision.time);
  out["source"] = toString(revision.source);
  out["client"] = revision.client;
  out["reason"] = revision.reason;
  out["changed"] = Json::object();
  for (const ConfigField* field : differingFields(revision.before, revision.after, kind)) {
    Json& change = out["changed"][field->name];
    change["from"] = toJson(*field, field->valueIn(revision.before));
    change["to"] = toJson(*field, field->valueIn(revision.after));
  }
  out["revertAt"] = timeJson(revision.revertAt);
  out["config"] = toJson(revision.lasting, kind);
  return out;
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

Json poolJson(const ManagedPool& pool) {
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
  out["revertInSeconds"] =
      status.revertAt ? Json(std::max(0.0, seconds(*status.revertAt - system_clock::now())))
                      : Json();
  out["rejectHandlers"] = pool.rejectHandlerNames();
  out["stats"] = statsJson(metrics);
  return out;
}

Json historyJson(const ManagedPool& pool) {
  Json out;
  Json& changes = out["changes"] = Json::array();
  for (const auto& revision : pool.history()) {
    changes.push_back(revisionJson(revision, pool.kind()));
  }
  return out;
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
