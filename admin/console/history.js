// Who changed what, with a way back to each earlier config.

import { byId, element } from "./dom.js";
import { effectSections } from "./effects.js";
import { moment } from "./format.js";
import { review } from "./review.js";

/** @import {Ending, Revision, Versioned} from "./api.js" */

/** @type {Record<Ending["how"], string>} */
const endVerbs = {
  expired: "reverted in",
  kept: "kept by",
  replaced: "replaced by",
  conflict: "ended by a conflict with",
  undone: "undone by",
  restored: "brought back by",
};

/**
 * @param {string} pool
 * @param {Versioned} basis
 * @param {number} revision
 */
function rollbackButton(pool, basis, revision) {
  const label = `Roll back to revision ${revision}`;
  const button = element("button", { class: "quiet", "aria-label": label }, "Roll back to this");
  const title = `Roll ${pool} back to revision ${revision}`;
  const parameters = { rollbackTo: String(revision) };
  button.onclick = () => review({ title, pool, basis, patch: {}, parameters, alwaysLasts: true });
  return button;
}

/** What became of a temporary change, a line for each step. @param {Revision} entry */
function fate({ revertAt, endings, endedAt }) {
  if (!revertAt) return [];
  const ended = endings.map(
    ({ revision, time, how, fields }) =>
      `${Object.keys(fields).join(", ")} ${endVerbs[how]} #${revision}, ${moment(time)}`,
  );
  return [endedAt ? "Was temporary" : `Temporary until ${moment(revertAt)}`, ...ended];
}

/** @param {Revision} entry */
function whatChanged(entry) {
  const what = element("div", { class: "effects" }, ...effectSections(entry));
  if (!what.hasChildNodes()) {
    what.append(entry.revision === 1 ? "Created" : "The values in force stayed");
  }
  if (entry.reason) what.append(element("small", {}, element("q", {}, entry.reason)));
  what.append(...fate(entry).map((line) => element("small", {}, line)));
  return what;
}

/**
 * @param {string} pool
 * @param {Versioned} current
 * @param {Revision[]} entries newest first
 */
export function showHistory(pool, current, entries) {
  const items = entries.map((entry, index) => {
    const { revision, time, source, client } = entry;
    const origin = element("small", {}, client ? `${source} · ${client}` : source);
    const item = element(
      "li",
      {},
      element("strong", {}, `#${revision}`),
      element("div", {}, element("time", { datetime: time }, moment(time)), origin),
      whatChanged(entry),
    );
    if (index > 0) item.append(rollbackButton(pool, current, revision));
    return item;
  });
  byId("history").replaceChildren(...items);
}
