// The rows below the overview. Each line sums one pool over the selected instances.

import { distribution, graph } from "./panels.js";
import { quantile, rate, readyTasks, selected } from "./queries.js";

/** @param {string} gauge */
const total = (gauge) => `sum by (name) (${selected(gauge)})`;

/**
 * @param {string} counter
 * @param {...string} labels to keep beside the name
 */
const perSecond = (counter, ...labels) =>
  `sum by (${["name", ...labels].join(", ")}) (${rate(counter)})`;

/**
 * @param {string} title
 * @param {string} description
 * @param {string} histogram
 */
const timing = (title, description, histogram) => [
  graph(
    { title, description, unit: "s" },
    {
      p50: quantile(0.5, histogram, "name"),
      p95: quantile(0.95, histogram, "name"),
      p99: quantile(0.99, histogram, "name"),
      longest: `max by (name) (${selected(`${histogram}_max`)})`,
    },
  ),
  distribution({ title: `${title} distribution`, description }, histogram),
];

export const capacity = [
  graph(
    {
      title: "Threads",
      description: "Threads that exist and threads inside a task, against core and maximum.",
      unit: "short",
    },
    {
      size: total("executor_pool_size_threads"),
      active: total("executor_active_threads"),
      core: total("executor_pool_core_threads"),
      maximum: total("executor_pool_max_threads"),
    },
  ),
  graph(
    {
      title: "Queue",
      description:
        "Queued tasks against capacity, which is not drawn from a million up. " +
        "Held tasks wait behind a key, use no capacity, and are drawn apart.",
      unit: "short",
    },
    {
      queued: `sum by (name) ${readyTasks}`,
      held: total("executor_held_tasks"),
      capacity: `sum by (name) (${selected("executor_queue_capacity_tasks")} < 1e6)`,
      "blocked submitters": total("executor_blocked_submitters"),
    },
  ),
];

export const flow = [
  graph(
    {
      title: "Throughput",
      description: "Tasks accepted and completed. Completed includes failed.",
      unit: "ops",
      width: 8,
    },
    {
      accepted: perSecond("executor_accepted_tasks_total"),
      completed: perSecond("executor_completed_tasks_total"),
      failed: perSecond("executor_failed_tasks_total"),
    },
  ),
  graph(
    {
      title: "Rejections and drops",
      description:
        "Rejected tasks were never accepted; those under none went back to a caller of " +
        "tryExecute or the like. Dropped ones were accepted, and never started.",
      unit: "ops",
      width: 8,
      hideZeros: true,
    },
    {
      "rejected: {{handler}}": perSecond("executor_rejected_tasks_total", "handler"),
      "dropped: {{reason}}": perSecond("executor_dropped_tasks_total", "reason"),
    },
  ),
  graph(
    {
      title: "Where the time goes",
      description:
        "Threads inside tasks: on a CPU, waiting for one (runqueue), or blocked. " +
        "More threads help when most are blocked, and not when any wait for a CPU.",
      unit: "short",
      width: 8,
      stacked: true,
    },
    { "{{mode}}": perSecond("executor_thread_seconds_total", "mode") },
  ),
];

export const latency = [
  ...timing("Queue wait", "From a task's submission to its start.", "executor_idle_seconds"),
  ...timing("Run time", "From a task's start to its end.", "executor_seconds"),
];
