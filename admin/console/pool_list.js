// Every pool at a glance.

import { byId, element, setText } from "./dom.js";
import { count, duration, perSecond } from "./format.js";

/** @import {Pool} from "./api.js" */
/** @import {Sample} from "./timeline.js" */

/** Up to this many pools need no filter. */
const fewPools = 6;
const longWaitSeconds = 1;
const longRunSeconds = 300;

const list = byId("pool-list");
const filter = byId("pool-filter", HTMLInputElement);
const onlyTroubled = byId("only-troubled", HTMLInputElement);

/**
 * @param {Pool} pool
 * @param {Sample} now
 * @returns {[string, "good" | "plain" | "warn" | "bad"]}
 */
function statusOf({ state, config, stats }, now) {
  if (state !== "running") return [state, "plain"];
  if (now.rejected > 0) {
    return config.rejectHandler === "callerRuns" ? ["saturated", "warn"] : ["rejecting", "bad"];
  }
  if (stats.blockedSubmitters > 0) return ["saturated", "warn"];
  if (stats.oldestQueuedSeconds > longWaitSeconds) return ["backlog", "warn"];
  if (stats.longestRunningSeconds > longRunSeconds) return ["long task", "warn"];
  if (now.failed > 0) return ["failures", "warn"];
  return now.active > 0 || now.completed > 0 ? ["ok", "good"] : ["idle", "plain"];
}

class Meter {
  #fill = element("span");
  #figures = element("span");

  /** @param {string} label */
  constructor(label) {
    const parts = [
      element("span", { class: "muted" }, label),
      element("span", { class: "track" }, this.#fill),
    ];
    this.element = element("span", { class: "meter" }, ...parts, this.#figures);
  }

  /**
   * @param {number} used
   * @param {number} limit
   * @param {string} tone
   */
  show(used, limit, tone) {
    this.#fill.style.width = `${100 * Math.min(1, used / Math.max(1, limit))}%`;
    this.#fill.className = tone;
    setText(this.#figures, `${count(used)} / ${count(limit)}`);
  }
}

class Summary {
  isTroubled = false;
  #status = element("span");
  #threads = new Meter("Busy");
  #queue = new Meter("Queue");
  #flow = element("span", { class: "muted" });

  /** @param {string} name */
  constructor(name) {
    this.link = element(
      "a",
      { class: "card summary", href: `#${name}` },
      element("span", { class: "heading" }, element("strong", { title: name }, name), this.#status),
      this.#threads.element,
      this.#queue.element,
      this.#flow,
    );
    this.item = element("li", {}, this.link);
  }

  /**
   * @param {Pool} pool
   * @param {Sample} now
   */
  show(pool, now) {
    const [status, tone] = statusOf(pool, now);
    this.isTroubled = tone === "warn" || tone === "bad";
    this.#status.className = `pill ${tone}`;
    setText(this.#status, status);
    this.#threads.show(now.active, now.maximum, this.isTroubled ? tone : "accent");
    this.#queue.show(now.queued, now.capacity, this.isTroubled ? tone : "accent");
    const detail =
      now.rejected > 0 ? `${perSecond(now.rejected)} rejected` : `wait ${duration(now.wait || 0)}`;
    const held = now.held > 0 ? ` · ${count(now.held)} held` : "";
    setText(this.#flow, `${perSecond(now.completed || 0)} done · ${detail}${held}`);
  }
}

/** @type {Map<string, Summary>} */
let summaries = new Map();

function applyFilters() {
  const wanted = filter.value.trim().toLowerCase();
  for (const [name, { item, isTroubled }] of summaries) {
    item.hidden = !name.toLowerCase().includes(wanted) || (onlyTroubled.checked && !isTroubled);
  }
}
filter.addEventListener("input", applyFilters);
onlyTroubled.addEventListener("input", applyFilters);

/** @param {{pool: Pool, now: Sample}[]} pools */
export function showPoolList(pools) {
  const previous = summaries;
  summaries = new Map();
  for (const { pool, now } of pools) {
    const summary = previous.get(pool.name) ?? new Summary(pool.name);
    summary.show(pool, now);
    summaries.set(pool.name, summary);
  }
  // Items that stay are never moved, which would take the keyboard's focus from them.
  for (const [name, { item }] of previous) if (!summaries.has(name)) item.remove();
  let next = list.firstElementChild;
  for (const { item } of summaries.values()) {
    if (item === next) next = item.nextElementSibling;
    else list.insertBefore(item, next);
  }

  const troubled = [...summaries.values()].filter(({ isTroubled }) => isTroubled).length;
  setText(byId("troubled-count"), `Only in trouble (${troubled})`);
  filter.hidden = pools.length <= fewPools && !filter.value;
  applyFilters();
}

/** The pool to open when the address names none: one in trouble, if there is any. */
export function mostUrgentPool() {
  const all = [...summaries];
  return (all.find(([, { isTroubled }]) => isTroubled) ?? all[0])?.[0] ?? "";
}

/** @param {string} selected */
export function markSelected(selected) {
  for (const [name, { link }] of summaries) link.ariaCurrent = String(name === selected);
}
