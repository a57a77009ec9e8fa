// The first row: which pool, on which instance, is in trouble.

import { poolTable, tile } from "./panels.js";
import * as q from "./queries.js";

const anyAtAll = 0.001;
const instances = '{job=~"$job", instance=~"$instance"}';

const lost = { title: "Lost work", unit: "ops", expr: q.lostWork, critical: anyAtAll };
const refused = { title: "Refused", unit: "percentunit", expr: q.refusedShare, warning: 0.05 };
const fill = {
  title: "Queue full",
  unit: "percentunit",
  expr: q.queueFill,
  warning: 0.5,
  critical: 0.9,
};
const wait = {
  title: "Queue wait p99",
  unit: "s",
  expr: q.quantile(0.99, "executor_idle_seconds", q.pool),
  warning: 0.25,
  critical: 1,
};
const busy = { title: "Busy of maximum", unit: "percentunit", expr: q.busyShare, warning: 0.95 };
const longest = {
  title: "Longest running task",
  unit: "s",
  expr: q.selected("executor_longest_running_task_age_seconds"),
  warning: 60,
  critical: 300,
};
const failed = {
  title: "Failures",
  unit: "ops",
  expr: q.rate("executor_failed_tasks_total"),
  warning: anyAtAll,
};
const differs = {
  title: "Config",
  unit: "none",
  expr: q.configDiffers,
  warning: 1,
  words: ["as the others", "differs"],
};
const overridden = {
  title: "Overridden fields",
  unit: "none",
  expr: q.selected("executor_config_overridden_fields"),
};

export const overview = [
  tile({
    ...lost,
    description:
      "Tasks rejected, evicted or expired. " +
      "Those left to their caller, by callerRuns or a refused tryExecute, do not count.",
    expr: `sum(${lost.expr})`,
  }),
  tile({
    ...fill,
    title: "Fullest queue",
    description: "Queued tasks, less held ones, as a share of capacity, where that is highest.",
    expr: `max(${fill.expr})`,
  }),
  tile({
    ...wait,
    title: "Oldest queued task",
    description: "How long it has waited so far. This rises even while no task starts.",
    expr: `max(${q.selected("executor_oldest_queued_task_age_seconds")})`,
  }),
  tile({
    ...longest,
    description: "The age of the oldest running task. `livepool tasks POOL` gives its call site.",
    expr: `max(${longest.expr})`,
  }),
  tile({
    ...differs,
    title: "Configs that differ",
    description: "Pools whose config is not that of most instances of their job.",
    expr: `sum(${differs.expr})`,
  }),
  tile({
    title: "Config sources in error",
    description: "Config files and etcd keys that are bad, missing or out of reach.",
    unit: "none",
    // A program that has pools and no source has none in error.
    expr: `sum(1 - executor_config_source_ok${instances}) or 0 * count(executor_config_revision${instances})`,
    critical: 1,
  }),
  poolTable(
    {
      title: "Pools",
      description: "Each pool of each instance, worst first. Click a pool to see it alone.",
    },
    [lost, refused, fill, wait, busy, longest, failed, differs, overridden],
  ),
];
