// The commands that only read: list, get, history, tasks and why.

#include <algorithm>

#include "change_text.h"
#include "fleet.h"

namespace livepool::cli {
namespace {

constexpr std::size_t growthStepsShown = 5;

bool holds(const Json& list, const std::string& item) {
  return std::ranges::any_of(list, [&](const Json& each) { return text(each) == item; });
}

Exit inspect(const Invocation& invocation, const std::string& rest, void (*show)(const Json&)) {
  Fleet fleet(invocation);
  const std::string target = poolPath(invocation.pool, rest);
  return fleet.report(fleet.ask([&](Instance& instance) { return instance.get(target); }), show);
}

Table::Row summaryOf(const Json& pool) {
  const Json& stats = pool.at("stats");
  const auto field = [&](const char* name) { return text(pool.at("config").value(name, Json())); };
  const char* note = !pool.at("temporary").empty()    ? "temporary"
                     : !pool.at("overridden").empty() ? "overridden"
                                                      : "";
  return {text(pool.at("name")),
          text(pool.at("state")),
          text(stats.at("activeThreads")),
          text(stats.at("poolSize")),
          field("corePoolSize"),
          field("maximumPoolSize"),
          queuedText(stats),
          field("queueCapacity"),
          text(stats.at("completedTaskCount")),
          text(stats.at("rejectedTaskCount")),
          text(pool.at("revision")),
          note};
}

void showPool(const Json& pool) {
  printLine(text(pool.at("name")) + ": " + text(pool.at("state")) + ", revision " +
            text(pool.at("revision")));
  Table table({"FIELD", "VALUE", ""});
  for (const auto& [field, value] : pool.at("config").items()) {
    std::string note = holds(pool.at("overridden"), field) ? "overridden" : "";
    for (const Json& change : pool.at("temporaryChanges")) {
      if (change.at("fields").contains(field))
        note = "temporary, for " + span(change.at("revertInSeconds")) + " more";
    }
    table.add({field, text(value), note});
  }
  table.print();
  showTemporaryChanges(pool);
  for (const Json& refused : pool.at("refusedDocuments")) {
    printLine("");
    printLine("Not in force: " + text(refused.at("detail")));
  }
}

void showTasks(const Json& tasks) {
  Table running({"THREAD", "RUNNING FOR", "SITE", "NAME"});
  for (const Json& task : tasks.at("running")) {
    running.add({text(task.at("threadId")), span(task.at("ageSeconds")), text(task.at("site")),
                 text(task.at("name"))});
  }
  Table queued({"QUEUED", "OLDEST", "SITE"});
  for (const Json& group : tasks.at("queued")) {
    queued.add(
        {text(group.at("count")), span(group.at("oldestAgeSeconds")), text(group.at("site"))});
  }
  running.empty() ? printLine("Nothing is running.") : running.print();
  printLine("");
  queued.empty() ? printLine("Nothing is queued.") : queued.print();
}

void showEvidence(const Json& evidence) {
  const auto figure = [&](const char* key) { return decimal(evidence.at(key), 1); };
  const auto share = [&](const char* key) {
    return decimal(100 * evidence.at(key).get<double>(), 0) + "%";
  };
  const double baseline = evidence.at("baselineRunSeconds");
  Table table({"OVER THE LAST " + span(evidence.at("windowSeconds")), ""});
  table.add({"tasks a second", figure("arrivalsPerSecond") + " arrived, " +
                                   figure("completionsPerSecond") + " completed, " +
                                   figure("rejectionsPerSecond") + " rejected"});
  table.add({"mean run time", span(evidence.at("meanRunSeconds")) +
                                  (baseline > 0 ? ", usually " + span(baseline) : "")});
  const int held = evidence.value("heldCount", 0);
  table.add({"mean queue wait", span(evidence.at("meanWaitSeconds")) + ", with " +
                                    std::to_string(evidence.at("queueSize").get<int>() - held) +
                                    " queued now" +
                                    (held > 0 ? " and " + std::to_string(held) + " held" : "")});
  table.add({"busy threads", figure("busyThreads") + " of " + text(evidence.at("poolSize")) +
                                 ", on " + text(evidence.at("usableCpus")) + " CPUs"});
  const std::string doubt = share("unsplitShare") == "0%"
                                ? ""
                                : " (" + share("unsplitShare") + " may be waiting for a CPU)";
  table.add({"time in tasks", share("cpuShare") + " on a CPU, " + share("runqueueShare") +
                                  " waiting for one, " + share("blockedShare") + " blocked" +
                                  doubt});
  for (const Json& site : evidence.at("stuckSites")) table.add({"stuck at", text(site)});
  table.print();
}

void showGrowth(const Json& decisions) {
  Table table({"ADAPTIVE GROWTH", "FROM", "TO", "TASKS/S", "REASON"});
  for (std::size_t i = 0; i < std::min(decisions.size(), growthStepsShown); ++i) {
    const Json& step = decisions.at(i);
    table.add({text(step.at("time")), text(step.at("fromThreads")), text(step.at("toThreads")),
               decimal(step.at("tasksPerSecond"), 1), text(step.at("reason"))});
  }
  if (table.empty()) return;
  printLine("");
  table.print();
}

void showDiagnosis(const Invocation& invocation, const Json& diagnosis) {
  const std::string& pool = invocation.pool;
  printLine(pool + ": " + text(diagnosis.at("verdict")));
  printLine(text(diagnosis.at("explanation")));
  printLine("");
  showEvidence(diagnosis.at("evidence"));
  showGrowth(diagnosis.at("decisions"));
  if (diagnosis.at("suggestedPatch").is_null()) return;
  // Pasted, it must reach the instance that it is meant for.
  const bool named = !invocation.urls.empty() || !invocation.prometheus.empty();
  std::string command =
      "livepool " + (named ? "--url " + text(diagnosis.at("url")) + " " : "") + "set " + pool;
  for (const auto& [field, value] : diagnosis.at("suggestedPatch").items()) {
    command += " " + field + "=" + text(value);
  }
  printLine("");
  printLine("Try: " + command);
}

}  // namespace

Exit list(const Invocation& invocation) {
  Fleet fleet(invocation);
  const auto outcomes = fleet.ask([](Instance& instance) { return instance.get("/pools"); });
  if (invocation.json) return fleet.report(outcomes, {});
  Table table(
      fleet.labelled("INSTANCE", {"POOL", "STATE", "ACTIVE", "THREADS", "CORE", "MAX", "QUEUED",
                                  "CAPACITY", "DONE", "REJECTED", "REVISION", ""}));
  for (const auto& outcome : outcomes) {
    if (!outcome.done()) continue;
    for (const Json& pool : outcome.result.at("pools")) {
      table.add(fleet.labelled(outcome.url, summaryOf(pool)));
    }
  }
  if (std::ranges::any_of(outcomes, &Outcome::done)) table.print();
  return fleet.finish(outcomes);
}

Exit get(const Invocation& invocation) { return inspect(invocation, "", showPool); }
Exit history(const Invocation& invocation) { return inspect(invocation, "/history", showHistory); }
Exit tasks(const Invocation& invocation) { return inspect(invocation, "/tasks", showTasks); }

Exit why(const Invocation& invocation) {
  Fleet fleet(invocation);
  const auto outcomes = fleet.ask([&](Instance& instance) {
    Json diagnosis = instance.get(poolPath(invocation.pool, "/diagnosis"));
    diagnosis.update(instance.get(poolPath(invocation.pool, "/growth")));
    diagnosis["url"] = instance.url();
    return diagnosis;
  });
  return fleet.report(outcomes, [&](const Json& answer) { showDiagnosis(invocation, answer); });
}

}  // namespace livepool::cli
