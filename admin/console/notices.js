// The top of a pool's page: documents that it has refused, and its temporary changes.

import { newCountdown, setCountdown } from "./countdown.js";
import { byId, element, redraw } from "./dom.js";
import { fieldValues } from "./format.js";
import { review } from "./review.js";

/** @import {Pool, TemporaryChange, Versioned} from "./api.js" */

const temporaryList = byId("temporary");
/** Its items are redrawn only when this changes, so that a button keeps the focus. */
let temporaryShown = "";

/** @param {Pool["refusedDocuments"][number]} document */
function refusedItem({ source, detail }) {
  const heading = element("strong", {}, `The latest version of ${source} is not in force`);
  const text = element("div", {}, heading, element("code", {}, detail));
  return element("li", { class: "notice bad" }, text);
}

/**
 * @param {string} pool
 * @param {Versioned} basis
 * @param {TemporaryChange} change
 */
function temporaryItem(pool, basis, { revision, client, reason, fields, revertInSeconds }) {
  const origin = element("small", {}, `Temporary change #${revision}`, client && ` by ${client}`);
  if (reason) origin.append(" · ", element("q", {}, reason));
  const values = element("code", {}, fieldValues(fields));
  const text = element("div", {}, "Reverts in ", newCountdown(), values, origin);

  const keep = element("button", { "aria-label": `Keep change ${revision}` }, "Keep");
  const title = `Keep temporary change #${revision} of ${pool}`;
  const parameters = { keep: String(revision) };
  keep.onclick = () => review({ title, pool, basis, patch: {}, parameters, alwaysLasts: true });

  const extend = element("button", { "aria-label": `Extend change ${revision}` }, "Extend");
  const extension = { title: `Extend temporary change #${revision} of ${pool}`, patch: fields };
  extend.onclick = () => review({ ...extension, pool, basis, reason, outlasts: revertInSeconds + 60 });
  return element("li", { class: "notice warn" }, text, element("div", { class: "choices" }, extend, keep));
}

/**
 * @param {Pool} pool
 * @param {Versioned} current
 */
export function showNotices({ name, revision, refusedDocuments, temporaryChanges }, current) {
  redraw(byId("refused"), refusedDocuments.map(refusedItem));

  const version = `${name} ${revision} ${current.etag} ${temporaryChanges.length}`;
  if (version !== temporaryShown) {
    temporaryList.replaceChildren(...temporaryChanges.map((c) => temporaryItem(name, current, c)));
  }
  temporaryShown = version;
  temporaryList
    .querySelectorAll("[role=timer]")
    .forEach((countdown, i) => setCountdown(countdown, temporaryChanges[i].revertInSeconds));
}
