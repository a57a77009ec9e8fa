// Says that a change has been applied, wherever the page is scrolled, and counts down to its end.

import { newCountdown, setCountdown } from "./countdown.js";
import { byId, setText, showText } from "./dom.js";
import { fieldValues } from "./format.js";

/** @import {Explanation, Pool} from "./api.js" */

const panel = byId("confirmation");
const text = byId("confirmation-text");
const timeLine = byId("confirmation-time");
const countdown = newCountdown();
timeLine.append("It reverts in ", countdown, ".");

/** @type {{pool: string, revision: number} | null} */
let confirmed = null;
/** Where the user was before the confirmation took the focus. @type {Element | null} */
let origin = null;

/**
 * @param {string} pool
 * @param {Explanation} explanation
 */
export function confirmChange(pool, { outcome, revision, changed, lasting, temporary }) {
  confirmed = { pool, revision };
  panel.hidden = false;
  const news = outcome === "repeated" ? `Your first try reached ${pool}` : `Changed ${pool}`;
  setText(text, `${news}. It is in force as revision ${revision}.`);
  const results = Object.entries({ ...lasting, ...changed }).map(([field, { to }]) => [field, to]);
  const values = { ...Object.fromEntries(results), ...temporary };
  showText(byId("confirmation-values"), fieldValues(values));
  timeLine.hidden = true;
}

/** The button that began a change often goes with it, so the focus needs another place. */
export function focusConfirmation() {
  origin = document.activeElement;
  panel.focus({ preventScroll: true });
}

export function hideConfirmation() {
  const hadFocus = panel.contains(document.activeElement);
  confirmed = null;
  panel.hidden = true;
  if (!hadFocus) return;
  if (origin instanceof HTMLElement) origin.focus();
  if (document.activeElement !== origin || origin === document.body) byId("pool-name").focus();
}

/** Keeps the confirmation true as the pool moves on. @param {Pool[]} pools */
export function followConfirmedChange(pools) {
  const pool = pools.find(({ name }) => name === confirmed?.pool);
  if (!confirmed || !pool) return;
  const { revision } = confirmed;
  const change = pool.temporaryChanges.find((each) => each.revision === revision);
  timeLine.hidden = !change;
  if (change) setCountdown(countdown, change.revertInSeconds);
  if (pool.revision > revision) {
    setText(text, `Your change was revision ${revision}. ${pool.name} has changed again since.`);
  }
}

byId("dismiss").addEventListener("click", hideConfirmation);
panel.addEventListener("keydown", ({ key }) => key === "Escape" && hideConfirmation());
