// The preview's choice of how long a change lasts.

import { byId, showText } from "./dom.js";
import { timeLeft } from "./format.js";

/** @import {TimeLimit} from "./api.js" */

/** Each with its seconds, and the query that asks for it. @type {[string, number, string][]} */
const times = [
  ["Until the process ends", Infinity, ""],
  ["1 minute, then revert", 60, "revertAfter=1m"],
  ["10 minutes, then revert", 600, "revertAfter=10m"],
  ["1 hour, then revert", 3600, "revertAfter=1h"],
  ["8 hours, then revert", 8 * 3600, "revertAfter=8h"],
  ["24 hours, then revert", 24 * 3600, "revertAfter=24h"],
];

export const howLong = byId("duration", HTMLSelectElement);
const explanation = byId("duration-limit");

/** @param {number} longestSeconds */
const optionsUpTo = (longestSeconds) =>
  times
    .filter(([, seconds]) => seconds <= longestSeconds)
    .map(([label, , query]) => new Option(label, query));

/** The choice, as the parameters of a change. */
export const chosenTime = () => Object.fromEntries(new URLSearchParams(howLong.value));

/**
 * Offers every time, and chooses the shortest that is longer than `seconds`, or else a lasting change.
 * @param {number} [seconds]
 */
export function resetTimes(seconds = Infinity) {
  howLong.replaceChildren(...optionsUpTo(Infinity));
  howLong.value = times.slice(1).find(([, length]) => length > seconds)?.[2] ?? "";
  showText(explanation, "");
}

/** Offers every time again, besides the one that is chosen. */
export function liftTimeLimit() {
  const [chosen] = howLong.selectedOptions;
  resetTimes();
  if (!times.some(([, , query]) => query === chosen.value)) howLong.append(chosen);
  howLong.value = chosen.value;
}

/**
 * Offers only the times that fit, and chooses the longest. False if that was the choice already.
 * @param {TimeLimit} limit
 */
export function limitTimes({ longestSeconds, revertWith }) {
  const longest = new Option(`Until change #${revertWith} ends`, `revertWith=${revertWith}`);
  if (howLong.value === longest.value) return false;
  howLong.replaceChildren(...optionsUpTo(longestSeconds), longest);
  howLong.value = longest.value;
  const left = timeLeft(longestSeconds);
  showText(explanation, `This depends on temporary change #${revertWith}, which ends in ${left}.`);
  return true;
}
