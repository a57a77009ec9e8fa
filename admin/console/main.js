// One loop polls the server and draws the page. The address's fragment names the selected pool.

import * as api from "./api.js";
import { followConfirmedChange } from "./confirmation.js";
import { byId, setText, showText } from "./dom.js";
import { markSelected, mostUrgentPool, showPoolList } from "./pool_list.js";
import { showPool } from "./pool_page.js";
import { reviews } from "./review.js";
import { Timeline } from "./timeline.js";

const pollMilliseconds = 1000;
/** Rates, and so which pool is in trouble, need two readings. */
const firstReadingsMilliseconds = 300;

/** @type {Map<string, Timeline>} */
let timelines = new Map();
let lastContact = "";
/** Starts the next poll at once. */
let hurry = () => {};

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function readPools() {
  const pools = await api.pools();
  const time = performance.now() / 1000;
  const readings = pools.map((pool) => {
    const timeline = timelines.get(pool.name) ?? new Timeline();
    return { pool, timeline, now: timeline.add(time, pool) };
  });
  timelines = new Map(readings.map(({ pool, timeline }) => [pool.name, timeline]));
  return readings;
}

async function refresh() {
  if (!lastContact) await readPools().then(() => sleep(firstReadingsMilliseconds));
  const readings = await readPools();
  showPoolList(readings);
  followConfirmedChange(readings.map(({ pool }) => pool));
  if (!location.hash && readings.length > 0) history.replaceState(null, "", `#${mostUrgentPool()}`);

  const name = location.hash.slice(1);
  const selected = readings.find(({ pool }) => pool.name === name);
  markSelected(name);
  if (selected) await showPool(selected.pool, selected.timeline);
  const absence = name ? `There is no pool named ${name}.` : "This program has no pools yet.";
  showText(byId("no-pool"), selected ? "" : absence);
  byId("pool").hidden = !selected;
  byId("page").hidden = false;
  lastContact = new Date().toLocaleTimeString();
}

/**
 * @param {string} state
 * @param {string} trouble
 */
function showConnection(state, trouble = "") {
  setText(byId("connection"), state);
  byId("connection").className = state === "live" ? "pill good" : "pill bad";
  byId("page").classList.toggle("stale", state !== "live");
  showText(byId("trouble"), trouble);
}

async function askForToken() {
  const dialog = byId("sign-in", HTMLDialogElement);
  const input = byId("token", HTMLInputElement);
  showConnection("locked");
  byId("token-error").hidden = !api.hasToken();
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  if (input.value && input.validity.valid) api.setToken(input.value.trim());
  input.value = "";
}

async function poll() {
  try {
    await refresh();
    showConnection("live");
  } catch (error) {
    const { status, message } = api.asProblem(error);
    if (status === 401) return askForToken().then(hurry);
    const staleness = lastContact && ` These figures are from ${lastContact}.`;
    showConnection(status === 0 ? "unreachable" : "refused", message + staleness);
  }
}

setText(byId("server"), location.host + location.pathname.replace(/\/$/, ""));
addEventListener("hashchange", () => hurry());
document.addEventListener("visibilitychange", () => hurry());
reviews.addEventListener("applied", () => hurry());

for (;;) {
  const hurried = new Promise((resolve) => (hurry = () => resolve(null)));
  if (!document.hidden) await poll();
  await Promise.race([hurried, sleep(pollMilliseconds)]);
}
