// The page of the selected pool.

import * as api from "./api.js";
import { showCharts } from "./charts.js";
import { showDiagnosis } from "./diagnosis.js";
import { byId, setText } from "./dom.js";
import { count } from "./format.js";
import { showHistory } from "./history.js";
import { showNotices } from "./notices.js";
import { review } from "./review.js";
import { showSettings } from "./settings.js";
import { showTasks } from "./tasks.js";

/** The pool and ETag whose history is on the page. */
let historyShown = "";

/** @param {api.Pool} pool */
function showHeading({ name, kind, state, revision, stats }) {
  document.title = `${name} · livepool`;
  setText(byId("pool-name"), name);
  const facts = [
    `${kind === "scheduled" ? "Scheduled pool" : "Thread pool"}, ${state}`,
    `revision ${revision}`,
    `${count(stats.completedTaskCount)} completed`,
    `${count(stats.rejectedTaskCount)} rejected`,
  ];
  setText(byId("pool-facts"), facts.join(" · "));
}

/**
 * @param {api.Pool} pool
 * @param {api.Versioned} basis
 */
function showReset({ name: pool, overridden, temporary }, basis) {
  const title = `Undo the overrides of ${pool}`;
  byId("reset").hidden = overridden.length + temporary.length === 0;
  byId("reset").onclick = () => review({ title, pool, basis, patch: null, alwaysLasts: true });
}

/**
 * Fetches all that the page needs and then draws it at once, so it never mixes two pools.
 * @param {api.Pool} pool
 * @param {import("./timeline.js").Timeline} timeline
 */
export async function showPool(pool, timeline) {
  const current = await api.config(pool.name);
  const version = `${pool.name} ${current.etag}`;
  const [diagnosis, tasks, history] = await Promise.all([
    api.diagnosis(pool.name),
    api.tasks(pool.name),
    version === historyShown ? null : api.history(pool.name),
  ]);
  showHeading(pool);
  showNotices(pool, current);
  showReset(pool, current);
  showDiagnosis(pool.name, current, diagnosis);
  showCharts(timeline);
  showSettings(pool, current);
  showTasks(tasks);
  if (history) showHistory(pool.name, current, history);
  historyShown = version;
}
