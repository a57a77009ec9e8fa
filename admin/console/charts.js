// Which charts a pool gets.

import { Chart } from "./chart.js";
import { byId } from "./dom.js";
import { count, duration, perSecond } from "./format.js";

const charts = [
  new Chart("Threads", count, 2, [
    { key: "active", tone: "accent" },
    { key: "threads", tone: "good", label: "size" },
    { key: "maximum", tone: "plain", limit: true },
  ]),
  new Chart("Queue", count, 10, [
    { key: "queued", tone: "accent" },
    { key: "held", tone: "violet" },
    { key: "capacity", tone: "plain", limit: true },
  ]),
  new Chart("Queue wait", duration, 0.001, [
    { key: "wait", tone: "accent", label: "mean" },
    { key: "oldest", tone: "warn", label: "oldest queued" },
  ]),
  new Chart("Throughput", perSecond, 2, [
    { key: "completed", tone: "good" },
    { key: "accepted", tone: "accent" },
  ]),
  new Chart("Rejections", perSecond, 2, [
    { key: "rejected", tone: "bad" },
    { key: "dropped", tone: "warn" },
    { key: "failed", tone: "violet" },
  ]),
  new Chart("Where busy threads are", count, 1, [
    { key: "blocked", tone: "accent" },
    { key: "cpu", tone: "good", label: "on CPU" },
    { key: "runqueue", tone: "warn", label: "awaiting CPU" },
  ]),
];
byId("charts").append(...charts.map((chart) => chart.element));

/** @param {import("./timeline.js").Timeline} timeline */
export function showCharts(timeline) {
  for (const chart of charts) chart.show(timeline.runs);
}
