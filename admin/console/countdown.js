// The time left until a deadline. It ticks by itself, since polls come at uneven times.

import { element, setText } from "./dom.js";
import { timeLeft } from "./format.js";

const tickMilliseconds = 250;

/** In seconds of `performance.now()`. @type {WeakMap<Element, number>} */
const deadlines = new WeakMap();

const now = () => performance.now() / 1000;

/** @param {Element} countdown */
const draw = (countdown) => setText(countdown, timeLeft((deadlines.get(countdown) ?? 0) - now()));

export const newCountdown = () => element("span", { role: "timer" });

/**
 * Takes a span and not a time, because the server's clock may differ from ours.
 * @param {Element} countdown
 * @param {number} seconds
 */
export function setCountdown(countdown, seconds) {
  deadlines.set(countdown, now() + seconds);
  draw(countdown);
}

setInterval(() => document.querySelectorAll("[role=timer]").forEach(draw), tickMilliseconds);
