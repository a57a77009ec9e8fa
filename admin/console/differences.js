// Before and after, for the preview and the history.

import { element } from "./dom.js";

/** @import {Config, Differences} from "./api.js" */

/**
 * @param {Config} before
 * @param {Config} after
 * @returns {Differences}
 */
export const differences = (before, after) =>
  Object.fromEntries(
    Object.keys(after)
      .filter((field) => before[field] !== after[field])
      .map((field) => [field, { from: before[field], to: after[field] }]),
  );

/** @param {Differences} changed */
export const isEmpty = (changed) => Object.keys(changed).length === 0;

/** @param {Differences} changed */
export const differenceList = (changed) =>
  element(
    "dl",
    { class: "differences" },
    ...Object.entries(changed).flatMap(([field, { from, to }]) => [
      element("dt", {}, field),
      element("dd", {}, element("del", {}, `${from} →`), " ", element("ins", {}, String(to))),
    ]),
  );
