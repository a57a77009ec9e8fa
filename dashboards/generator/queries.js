// The PromQL that several panels share.

/**
 * A series, narrowed to what the dashboard's variables select.
 * @param {string} series
 * @param {...string} matchers
 */
export const selected = (series, ...matchers) =>
  `${series}{${['job=~"$job"', 'instance=~"$instance"', 'name=~"$name"', ...matchers].join(", ")}}`;

/**
 * Grafana sizes `$__rate_interval` for 15 s scrapes unless its data source says otherwise, and
 * Prometheus's default is 1 m. Where that window has under two samples, the last two give the rate,
 * for as long as the series exists.
 * @param {string} counter
 * @param {...string} matchers
 */
export function rate(counter, ...matchers) {
  const series = selected(counter, ...matchers);
  return `(rate(${series}[$__rate_interval]) or irate(${series}[5m]) and ${series})`;
}

/**
 * @param {number} rank
 * @param {string} histogram
 * @param {string} by the labels to keep
 */
export const quantile = (rank, histogram, by) =>
  `histogram_quantile(${rank}, sum by (${by}, le) (${rate(`${histogram}_bucket`)}))`;

/** The labels that tell one pool of one process from all others. */
export const pool = "job, instance, name";

/** Tasks a second that the pool neither runs nor leaves to their caller. */
export const lostWork = `sum by (${pool}) (${[
  rate("executor_rejected_tasks_total", 'handler!~"callerRuns|none"'),
  rate("executor_dropped_tasks_total", 'reason=~"evicted|expired"'),
].join(" or ")})`;

const refused = `sum by (${pool}) ${rate("executor_rejected_tasks_total", 'handler="none"')}`;
const accepted = `sum by (${pool}) ${rate("executor_accepted_tasks_total")}`;

/** Refused calls of `tryExecute` and the like, as a share of those and the accepted tasks. */
export const refusedShare = `${refused} / (${refused} + ${accepted})`;

const queued = selected("executor_queued_tasks");

/** The queued tasks that need only a thread. An instance may have no series of held tasks. */
export const readyTasks = `(${queued} - ${selected("executor_held_tasks")} or ${queued})`;

const capacity = selected("executor_queue_capacity_tasks");

/** A hand-off pool has no queue to fill, and shows 0. */
export const queueFill = `(${capacity} - ${selected("executor_queue_remaining_tasks")}) / clamp_min(${capacity}, 1)`;

export const busyShare = `${selected("executor_active_threads")} / ${selected("executor_pool_max_threads")}`;

// Every instance of the job has a say, also those that the instance variable leaves out.
const everyHash = 'executor_config_hash{job=~"$job", name=~"$name"}';

/** 1 for a pool whose config is not that of most instances of its job, else 0. */
export const configDiffers = [
  `count_values by (${pool}) ("hash", ${selected("executor_config_hash")})`,
  `* on (job, name, hash) group_left () count_values by (job, name) ("hash", ${everyHash})`,
  `/ on (job, name) group_left () count by (job, name) (${everyHash}) <= bool 0.5`,
].join(" ");
