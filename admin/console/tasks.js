// What the pool is doing: its running tasks, and its queue by call site.

import { byId, element, redraw, setText } from "./dom.js";
import { count, duration, shortSite } from "./format.js";

/** The lists come worst first, so the rest adds little. */
const mostRows = 50;

/** @param {string} site */
const siteCell = (site) => element("td", { title: site }, element("code", {}, shortSite(site)));

/** @param {string} text */
const cell = (text) => element("td", { title: text }, text);

/**
 * @template Item
 * @param {string[]} headings
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement[]} cellsOf
 */
function table(headings, items, cellsOf) {
  if (items.length === 0) return [];
  const rows = items.slice(0, mostRows).map(cellsOf);
  if (items.length > mostRows) {
    const more = `and ${items.length - mostRows} more`;
    rows.push([element("td", { class: "muted", colspan: String(headings.length) }, more)]);
  }
  const header = headings.map((heading) => element("th", { scope: "col" }, heading));
  return [element("table", {}, ...[header, ...rows].map((cells) => element("tr", {}, ...cells)))];
}

/** @param {import("./api.js").Tasks} tasks */
export function showTasks({ running, queued }) {
  const waiting = queued.reduce((sum, site) => sum + site.count, 0);
  setText(byId("task-counts"), `${count(running.length)} running · ${count(waiting)} queued`);
  const tables = [
    ...table(["Running", "Call site", "Thread", "Age"], running, (task) => [
      cell(task.name || "–"),
      siteCell(task.site),
      cell(String(task.threadId)),
      cell(duration(task.ageSeconds)),
    ]),
    ...table(["Queued", "Call site", "Oldest"], queued, (group) => [
      cell(count(group.count)),
      siteCell(group.site),
      cell(duration(group.oldestAgeSeconds)),
    ]),
  ];
  const nothing = element("p", { class: "empty" }, "Nothing is running or queued.");
  redraw(byId("tasks"), tables.length > 0 ? tables : [nothing]);
}
