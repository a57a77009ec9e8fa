// The server gives totals. This keeps each pool's recent readings, and turns them into rates.

/** @import {Pool, Stats} from "./api.js" */
/** @typedef {ReturnType<typeof sampleOf>} Sample */

const keptSeconds = 300;
/** Rates are over about this long, which steadies them without hiding a change. */
const rateSeconds = 2;
/** After a longer silence, as in a hidden tab, the lines break. */
const gapSeconds = 8;

/**
 * @param {number} time
 * @param {Pool} pool
 * @param {{time: number, stats: Stats}} earlier
 */
function sampleOf(time, { stats, config, revision }, earlier) {
  /** @param {keyof Stats} total */
  const rise = (total) => stats[total] - earlier.stats[total];
  /** NaN in the first sample. @param {keyof Stats} total */
  const rate = (total) => rise(total) / (time - earlier.time);
  return {
    time,
    revision,
    threads: stats.poolSize,
    active: stats.activeThreads,
    maximum: Number(config.maximumPoolSize ?? config.corePoolSize),
    queued: stats.queueSize - stats.heldCount,
    held: stats.heldCount,
    capacity: config.queueCapacity === "unbounded" ? Infinity : Number(config.queueCapacity),
    accepted: rate("acceptedTaskCount"),
    completed: rate("completedTaskCount"),
    rejected: rate("rejectedTaskCount"),
    dropped: rate("droppedTaskCount"),
    failed: rate("failedTaskCount"),
    wait: rise("waitSeconds") / rise("waitCount"),
    oldest: stats.oldestQueuedSeconds,
    cpu: rate("cpuSeconds"),
    runqueue: rate("runqueueSeconds"),
    blocked: rate("blockedSeconds"),
  };
}

export class Timeline {
  /** Oldest first, in unbroken runs. @type {Sample[][]} */
  runs = [];
  /** @type {{time: number, stats: Stats}[]} */
  #readings = [];

  /**
   * @param {number} time in seconds
   * @param {Pool} pool
   */
  add(time, pool) {
    const last = this.#readings.at(-1);
    const restarted = last && pool.stats.acceptedTaskCount < last.stats.acceptedTaskCount;
    if (!last || restarted || time - last.time > gapSeconds) {
      this.#readings = [];
      this.runs.push([]);
    }
    this.#readings.push({ time, stats: pool.stats });
    while (this.#readings[1]?.time <= time - rateSeconds) this.#readings.shift();

    const sample = sampleOf(time, pool, this.#readings[0]);
    this.runs.at(-1)?.push(sample);
    while (this.runs[0][0].time < time - keptSeconds) {
      this.runs[0].shift();
      if (this.runs[0].length === 0) this.runs.shift();
    }
    return sample;
  }
}
