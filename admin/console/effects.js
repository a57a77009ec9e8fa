// What the server says that a change does, for the preview and the history.

import { element } from "./dom.js";
import { fieldValues } from "./format.js";

/** @import {Config, Differences, Effects, Ending} from "./api.js" */

/** @type {Record<Ending["how"], string>} */
const endVerbs = {
  expired: "Reverts",
  kept: "Keeps",
  replaced: "Replaces",
  conflict: "Conflicts with, and so ends,",
  undone: "Undoes",
  restored: "Brings back",
};

/** @param {Ending} ending */
function endingLine({ revision, how, fields }) {
  const values = element("code", {}, fieldValues(fields));
  const parts = [`${endVerbs[how]} `, values, ` of temporary change #${revision}`];
  return element("small", { class: "muted" }, ...parts);
}

/**
 * Nothing if there are no rows.
 * @param {string} caption
 * @param {[string, (Node | string)[]][]} rows
 */
function section(caption, rows) {
  if (rows.length === 0) return [];
  const terms = rows.flatMap(([field, value]) => [
    element("dt", {}, field),
    element("dd", {}, ...value),
  ]);
  const heading = caption ? [element("h3", {}, caption)] : [];
  return [element("div", {}, ...heading, element("dl", { class: "differences" }, ...terms))];
}

/**
 * @param {string} caption
 * @param {Differences} differences
 */
const differenceSection = (caption, differences) =>
  section(
    caption,
    Object.entries(differences).map(([field, { from, to }]) => [
      field,
      [element("del", {}, `${from} →`), " ", element("ins", {}, String(to))],
    ]),
  );

/**
 * @param {string} caption
 * @param {Config} fields
 */
const valueSection = (caption, fields) =>
  section(
    caption,
    Object.entries(fields).map(([field, value]) => [field, [String(value)]]),
  );

/**
 * The values in force come first. The other sections appear where they say something more.
 * @param {Effects} effects
 */
export function effectSections({ changed, lasting, temporary, ends }) {
  const lastsAsShown = JSON.stringify(lasting) === JSON.stringify(changed);
  const isTemporaryAsShown = Object.keys(temporary).every((field) => field in changed);
  return [
    ...differenceSection("", changed),
    ...(lastsAsShown ? [] : differenceSection("Lasting values", lasting)),
    ...(isTemporaryAsShown ? [] : valueSection("Temporary values", temporary)),
    ...ends.map(endingLine),
  ];
}
