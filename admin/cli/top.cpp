#include <livepool/errors.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <thread>

#include "config/values.h"
#include "fleet.h"

namespace livepool::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* clearScreen = "\033[H\033[J";

/// `GET /pools`, with the moment of this instance's answer, since another's may be seconds later.
Json sample(Instance& instance) {
  Json answer = instance.get("/pools");
  answer["at"] = std::chrono::duration<double>(Clock::now().time_since_epoch()).count();
  return answer;
}

/// The earlier figures of the same pool, or null if it is new or has been made again.
const Json* earlierStats(const Json& pool, const Outcome& earlier) {
  if (!earlier.done()) return nullptr;
  for (const Json& old : earlier.result.at("pools")) {
    if (old.at("name") != pool.at("name")) continue;
    const auto fell = [&](const char* key) {
      return pool.at("stats").at(key) < old.at("stats").at(key);
    };
    return fell("acceptedTaskCount") || fell("rejectedTaskCount") ? nullptr : &old.at("stats");
  }
  return nullptr;
}

/// Rates and means are null where there is nothing to work them out from.
Json ratesOf(const Json& pool, const Json* before, double seconds) {
  const Json& stats = pool.at("stats");
  const auto rise = [&](const char* key) {
    return before ? stats.at(key).get<double>() - before->at(key).get<double>() : 0;
  };
  const auto ratio = [](double part, double whole) {
    return whole > 0 ? Json(part / whole) : Json();
  };
  Json row;
  row["name"] = pool.at("name");
  for (const char* key : {"activeThreads", "poolSize", "queueSize", "oldestQueuedSeconds"}) {
    row[key] = stats.at(key);
  }
  row["heldCount"] = stats.value("heldCount", 0);
  row["acceptedPerSecond"] = ratio(rise("acceptedTaskCount"), seconds);
  row["completedPerSecond"] = ratio(rise("completedTaskCount"), seconds);
  row["rejectedPerSecond"] = ratio(rise("rejectedTaskCount"), seconds);
  row["failedPerSecond"] = ratio(rise("failedTaskCount"), seconds);
  row["meanWaitSeconds"] = ratio(rise("waitSeconds"), rise("waitCount"));
  row["meanRunSeconds"] = ratio(rise("runSeconds"), rise("runCount"));
  return row;
}

Outcomes frameBetween(const Outcomes& earlier, const Outcomes& later) {
  Outcomes frame = later;
  for (std::size_t i = 0; i < frame.size(); ++i) {
    if (!later[i].done()) continue;
    Json rows = Json::array();
    for (const Json& pool : later[i].result.at("pools")) {
      const Json* before = earlierStats(pool, earlier[i]);
      const double seconds =
          before ? later[i].result["at"].get<double>() - earlier[i].result["at"].get<double>() : 0;
      rows.push_back(ratesOf(pool, before, seconds));
    }
    frame[i].result = {{"pools", rows}};
  }
  return frame;
}

void showFrame(const Fleet& fleet, const Outcomes& frame) {
  Table table(fleet.labelled("INSTANCE", {"POOL", "ACTIVE", "THREADS", "QUEUED", "IN/S", "DONE/S",
                                          "REJECTED/S", "FAILED/S", "WAIT", "RUN", "OLDEST", ""}));
  for (const auto& outcome : frame) {
    if (!outcome.done()) continue;
    for (const Json& pool : outcome.result["pools"]) {
      const auto rate = [&](const char* key) {
        return pool[key].is_null() ? "-" : decimal(pool[key], 1);
      };
      const auto time = [&](const char* key) {
        return pool[key].is_null() ? "-" : span(pool[key]);
      };
      table.add(fleet.labelled(
          outcome.url, {text(pool["name"]), text(pool["activeThreads"]), text(pool["poolSize"]),
                        queuedText(pool), rate("acceptedPerSecond"), rate("completedPerSecond"),
                        rate("rejectedPerSecond"), rate("failedPerSecond"), time("meanWaitSeconds"),
                        time("meanRunSeconds"), time("oldestQueuedSeconds"), ""}));
    }
  }
  table.print();
}

Duration intervalOf(const Invocation& invocation) {
  try {
    const Duration interval = admin::parseDuration("--interval", invocation.interval);
    if (interval >= std::chrono::milliseconds(10)) return interval;
  } catch (const InvalidConfig& error) {
    throw UsageError(error.what());
  }
  throw UsageError("--interval must be at least 10ms");
}

}  // namespace

Exit top(const Invocation& invocation) {
  const Duration interval = intervalOf(invocation);
  const bool live = !invocation.json && ::isatty(STDOUT_FILENO) == 1;
  const bool endless = live && invocation.frames == 0;
  Fleet fleet(invocation);
  Outcomes earlier = fleet.ask(sample);
  if (std::ranges::none_of(earlier, &Outcome::done)) return fleet.report(earlier, {});

  Exit status = Exit::done;
  for (int left = std::max(invocation.frames, 1); left > 0 && std::cout; left -= endless ? 0 : 1) {
    std::this_thread::sleep_for(interval);
    Outcomes later = fleet.ask(sample);
    const Outcomes frame = frameBetween(earlier, later);
    if (live) std::cout << clearScreen;
    if (invocation.json) {
      std::cout << admin::dumpJson(fleet.toJson(frame)) << '\n';
    } else {
      showFrame(fleet, frame);
    }
    status = fleet.finish(frame);
    earlier = std::move(later);
  }
  return status;
}

}  // namespace livepool::cli
