// What the dashboard shows of pools that Prometheus scrapes once a minute, as it does by default.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, it } from "node:test";

import { rowsOf, tileOf } from "./grafana.js";
import { startPrometheus } from "./prometheus.js";

const dashboard = new URL("../../dashboards/grafana/livepool.json", import.meta.url);
const panels = JSON.parse(readFileSync(dashboard, "utf8")).panels.filter((p) => p.type !== "row");
const tiles = panels.filter((panel) => panel.type === "stat");
const table = panels.find((panel) => panel.type === "table");
const titled = (title) => panels.find((panel) => panel.title === title);

const scrapes = 10;
const lastScrape = Math.floor(Date.now() / 1000) - 3600;

/** The history of a pool that runs 30 tasks a second, and rejects `rejected` more, by handler. */
function historyOf(job, name, rejected = {}) {
  const gauges = {
    config_revision: 1,
    config_hash: 7,
    config_overridden_fields: 0,
    pool_size_threads: 4,
    pool_core_threads: 4,
    pool_max_threads: 8,
    active_threads: 2,
    queued_tasks: 0,
    held_tasks: 0,
    queue_capacity_tasks: 100,
    queue_remaining_tasks: 100,
    blocked_submitters: 0,
    oldest_queued_task_age_seconds: 0,
    longest_running_task_age_seconds: 0,
    seconds_max: 0.1,
    idle_seconds_max: 0.1,
  };
  const counters = [
    ["accepted_tasks_total", 30],
    ["completed_tasks_total", 30],
    ["failed_tasks_total", 0],
    ["dropped_tasks_total", 0, ',reason="expired"'],
    ["thread_seconds_total", 2, ',mode="cpu"'],
    ...["abort", "callerRuns", "none"].map((handler) => [
      "rejected_tasks_total",
      rejected[handler] ?? 0,
      `,handler="${handler}"`,
    ]),
    ...["seconds_bucket", "idle_seconds_bucket"].flatMap((histogram) =>
      ["0.1", "+Inf"].map((bound) => [histogram, 30, `,le="${bound}"`]),
    ),
  ];
  const samples = (series, valueAt, labels = "") =>
    Array.from({ length: scrapes }, (_, scrape) => {
      const time = lastScrape - (scrapes - 1 - scrape) * 60;
      return `executor_${series}{job="${job}",instance="1e3",name="${name}"${labels}} ${valueAt(scrape)} ${time}`;
    });
  return [
    ...Object.entries(gauges).flatMap(([series, value]) => samples(series, () => value)),
    ...counters.flatMap(([series, rate, labels]) => samples(series, (n) => n * 60 * rate, labels)),
  ];
}

describe("the dashboard", () => {
  let prometheus;
  before(async () => {
    prometheus = await startPrometheus([
      ...historyOf("calm", "orders"),
      ...historyOf("losing", "orders", { abort: 227 }),
      ...historyOf("refusing", "orders", { none: 10, callerRuns: 5 }),
      ...historyOf("007", "2024"),
    ]);
  });
  after(() => prometheus.stop());

  /** Asks as Grafana does when its data source assumes 15 s scrapes, with one job chosen. */
  const about = (job) => (query) =>
    prometheus.ask(
      query
        .replaceAll("$job", job)
        .replaceAll(/\$instance|\$name/g, ".*")
        .replaceAll("$__rate_interval", "1m"),
      lastScrape + 30,
    );

  it("has data for every query", async () => {
    for (const { expr } of panels.flatMap((panel) => panel.targets)) {
      assert.notDeepEqual(await about("calm")(`(${expr}) > -Inf`), [], expr);
    }
  });

  it("has grey tiles with no data", async () => {
    assert.equal(tiles.length, 6);
    for (const tile of tiles) {
      assert.equal(await tileOf(tile, about("absent")), "no data in grey", tile.title);
    }
  });

  it("has green tiles when all is well, also in a program with no config source", async () => {
    for (const tile of tiles) {
      assert.match(await tileOf(tile, about("calm")), /^0.* in green$/, tile.title);
    }
  });

  it("shows rejections as lost work", async () => {
    assert.equal(await tileOf(titled("Lost work"), about("losing")), "227 ops/s in red");
    const [row] = await rowsOf(table, about("losing"));
    assert.deepEqual([row["Lost work"], row.Refused], ["227 ops/s in red", "0%"]);
  });

  it("shows refusals as a share of their own, and not as lost work", async () => {
    assert.equal(await tileOf(titled("Lost work"), about("refusing")), "0 ops/s in green");
    const [row] = await rowsOf(table, about("refusing"));
    assert.deepEqual([row["Lost work"], row.Refused], ["0 ops/s", "25% in orange"]);
  });

  it("gives units to figures, and leaves labels that look like numbers alone", async () => {
    assert.deepEqual(await rowsOf(table, about("007")), [
      {
        Pool: "2024",
        Instance: "1e3",
        Job: "007",
        "Lost work": "0 ops/s",
        Refused: "0%",
        "Queue full": "0%",
        "Queue wait p99": "99 ms",
        "Busy of maximum": "25%",
        "Longest running task": "0 s",
        Failures: "0 ops/s",
        Config: "as the others",
        "Overridden fields": "0",
      },
    ]);
  });
});
