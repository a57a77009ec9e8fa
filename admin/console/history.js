// Who changed what, with a way back to each earlier config.

import { differenceList, differences, isEmpty } from "./differences.js";
import { byId, element } from "./dom.js";
import { moment } from "./format.js";
import { review } from "./review.js";

/** @import {Revision, Versioned} from "./api.js" */

/**
 * @param {string} pool
 * @param {Versioned} basis
 * @param {Revision} entry
 */
function rollbackButton(pool, basis, { revision, config }) {
  const label = `Roll back to revision ${revision}`;
  const button = element("button", { class: "quiet", "aria-label": label }, "Roll back to this");
  button.onclick = () =>
    review({
      title: `Roll ${pool} back to revision ${revision}`,
      pool,
      basis,
      patch: config,
      reason: `rollback to revision ${revision}`,
    });
  return button;
}

/**
 * Whether the change is missing from the entry's lasting values, which are what a rollback restores.
 * @param {Revision} entry
 */
const isTemporary = ({ changed, config }) =>
  Object.entries(changed).some(([field, { to }]) => config[field] !== to);

/** @param {Revision} entry */
function whatChanged(entry) {
  const { revision, changed, reason, revertAt } = entry;
  const what = element("div", { class: "what" }, differenceList(changed));
  if (isEmpty(changed)) what.append(revision === 1 ? "Created" : "The values in force stayed");
  if (reason) what.append(element("small", {}, element("q", {}, reason)));
  if (revertAt && isTemporary(entry)) {
    what.append(element("small", {}, `Temporary until ${moment(revertAt)}`));
  }
  return what;
}

/**
 * @param {string} pool
 * @param {Versioned} current
 * @param {Revision[]} entries
 */
export function showHistory(pool, current, entries) {
  const items = entries.map((entry) => {
    const { revision, time, source, client, config } = entry;
    const origin = element("small", {}, client ? `${source} · ${client}` : source);
    const item = element(
      "li",
      {},
      element("strong", {}, `#${revision}`),
      element("div", {}, element("time", { datetime: time }, moment(time)), origin),
      whatChanged(entry),
    );
    if (!isTemporary(entry) && !isEmpty(differences(current.config, config))) {
      item.append(rollbackButton(pool, current, entry));
    }
    return item;
  });
  byId("history").replaceChildren(...items);
}
