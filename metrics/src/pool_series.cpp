#include "pool_series.h"

#include <livepool/config_fields.h>

#include <algorithm>

namespace livepool::detail {
namespace {

void writeRejections(const PoolMetrics& m, SampleWriter& out) {
  for (const auto& [handler, count] : m.rejectedByHandler) out.add(count, {{"handler", handler}});
}

void writeDrops(const PoolMetrics& m, SampleWriter& out) {
  for (std::size_t i = 0; i < dropReasonNames.size(); ++i) {
    out.add(m.droppedByReason[i], {{"reason", dropReasonNames[i]}});
  }
}

void writeThreadTime(const PoolMetrics& m, SampleWriter& out) {
  out.add(m.threadTime.cpuSeconds, {{"mode", "cpu"}});
  out.add(m.threadTime.runqueueSeconds, {{"mode", "runqueue"}});
  out.add(m.threadTime.blockedSeconds, {{"mode", "blocked"}});
}

void writeState(const PoolMetrics& m, SampleWriter& out) {
  for (const auto state : runStateNames) {
    out.add(state == toString(m.stats.state), {{"state", state}});
  }
}

void writeConfigInfo(const PoolMetrics& m, SampleWriter& out) {
  const ResolvedConfig& config = m.config.config;
  out.add(1,
          {{"reject_handler", config.rejectHandler.name()}, {"growth", toString(config.growth)}});
}

constexpr auto gauge = prometheus::MetricType::Gauge;
constexpr auto counter = prometheus::MetricType::Counter;
constexpr auto histogram = prometheus::MetricType::Histogram;
constexpr bool scheduledOnly = true;

constexpr auto table = std::to_array<PoolSeries>({
    // Micrometer's names and meanings, so that queries written for JVM services work here.
    {"executor_pool_size_threads", gauge, "Threads in the pool.",
     [](const auto& m, auto& out) { out.add(m.stats.poolSize); }},
    {"executor_active_threads", gauge, "Threads that are running a task.",
     [](const auto& m, auto& out) { out.add(m.activeThreads); }},
    {"executor_pool_core_threads", gauge, "The configured corePoolSize.",
     [](const auto& m, auto& out) { out.add(m.config.config.corePoolSize); }},
    {"executor_pool_max_threads", gauge, "The configured maximumPoolSize.",
     [](const auto& m, auto& out) { out.add(m.config.config.maximumPoolSize); }},
    {"executor_queued_tasks", gauge, "Tasks waiting to start, held ones included.",
     [](const auto& m, auto& out) { out.add(m.stats.queueSize); }},
    {"executor_queue_remaining_tasks", gauge, "Tasks that the queue still has room for.",
     [](const auto& m, auto& out) { out.add(m.queueRemaining); }},
    {"executor_completed_tasks_total", counter, "Tasks that have finished, failed ones included.",
     [](const auto& m, auto& out) { out.add(m.stats.completedTaskCount); }},
    {"executor_seconds", histogram, "How long tasks ran.",
     [](const auto& m, auto& out) { out.add(m.runTime); }},
    {"executor_seconds_max", gauge, "The longest run of the last few minutes.",
     [](const auto& m, auto& out) { out.add(m.runTime.recentMax); }},
    {"executor_idle_seconds", histogram, "How long tasks waited in the queue.",
     [](const auto& m, auto& out) { out.add(m.queueWait); }},
    {"executor_idle_seconds_max", gauge, "The longest queue wait of the last few minutes.",
     [](const auto& m, auto& out) { out.add(m.queueWait.recentMax); }},
    {"executor_scheduled_once_total", counter, "One-shot timers scheduled.",
     [](const auto& m, auto& out) { out.add(m.scheduledOnce); }, scheduledOnly},
    {"executor_scheduled_repetitively_total", counter, "Periodic timers scheduled.",
     [](const auto& m, auto& out) { out.add(m.scheduledRepetitively); }, scheduledOnly},

    // What became of each task.
    {"executor_accepted_tasks_total", counter, "Tasks accepted.",
     [](const auto& m, auto& out) { out.add(m.stats.acceptedTaskCount); }},
    {"executor_failed_tasks_total", counter, "Tasks that ended with an exception.",
     [](const auto& m, auto& out) { out.add(m.stats.failedTaskCount); }},
    {"executor_rejected_tasks_total", counter,
     "Tasks not accepted, by the handler that then took them.", writeRejections},
    {"executor_dropped_tasks_total", counter, "Tasks accepted but never started, by reason.",
     writeDrops},
    {"executor_run_timeouts_total", counter, "Tasks that ran for longer than runTimeout.",
     [](const auto& m, auto& out) { out.add(m.runTimeouts); }},
    {"executor_scheduled_missed_ticks_total", counter, "Runs of periodic timers that were skipped.",
     [](const auto& m, auto& out) { out.add(m.missedTicks); }},

    // The queue and the threads.
    {"executor_queue_capacity_tasks", gauge,
     "The configured queueCapacity; 2147483647 is unbounded.",
     [](const auto& m, auto& out) { out.add(m.config.config.queueCapacity); }},
    {"executor_held_tasks", gauge,
     "Queued tasks that wait behind a key, and use no queue capacity.",
     [](const auto& m, auto& out) { out.add(m.stats.heldCount); }},
    {"executor_blocked_submitters", gauge,
     "Threads waiting for room in the queue or a keyed executor.",
     [](const auto& m, auto& out) { out.add(m.blockedSubmitters); }},
    {"executor_oldest_queued_task_age_seconds", gauge,
     "How long the oldest queued task has waited.",
     [](const auto& m, auto& out) { out.add(m.oldestQueuedAge); }},
    {"executor_longest_running_task_age_seconds", gauge,
     "How long the oldest running task has run.",
     [](const auto& m, auto& out) { out.add(m.longestRunningAge); }},
    {"executor_pool_largest_threads", gauge, "The most threads that the pool has had at once.",
     [](const auto& m, auto& out) { out.add(m.stats.largestPoolSize); }},
    {"executor_keep_alive_seconds", gauge, "The configured keepAlive.",
     [](const auto& m, auto& out) { out.add(m.config.config.keepAlive); }},
    {"executor_threads_started_total", counter, "Threads started.",
     [](const auto& m, auto& out) { out.add(m.threadsStarted); }},
    {"executor_thread_seconds_total", counter,
     "Time inside tasks: on a CPU, waiting for one, or blocked.", writeThreadTime},

    // State and config.
    {"executor_state", gauge, "1 for the run state that the pool is in.", writeState},
    {"executor_config_revision", gauge, "Rises with each change of the config.",
     [](const auto& m, auto& out) { out.add(m.config.revision); }},
    {"executor_config_info", gauge, "Always 1; the labels give the config's choices.",
     writeConfigInfo},
    {"executor_config_hash", gauge, "Equal for equal configs, on any instance.",
     [](const auto& m, auto& out) { out.add(configHash(m.config.config)); }},
    {"executor_config_overridden_fields", gauge,
     "Fields that differ from what code, file and etcd say.",
     [](const auto& m, auto& out) { out.add(m.config.overridden.size()); }},
});

}  // namespace

std::span<const PoolSeries> poolSeries() { return table; }

}  // namespace livepool::detail
