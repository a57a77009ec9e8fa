// Prints the dashboard's JSON. `npm run dashboard` writes it to its place.

import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";

import { capacity, flow, latency } from "./details.js";
import { overview } from "./overview.js";
import { datasource } from "./panels.js";
import { selected } from "./queries.js";

// JVM services have the Micrometer series too, but only livepool has this one.
const revision = "executor_config_revision";

/**
 * @param {string} name
 * @param {string} label
 * @param {string} matchers
 */
const variable = (name, label, matchers) =>
  new dashboard.QueryVariableBuilder(name)
    .label(label)
    .datasource(datasource)
    .query(`label_values(${revision}${matchers}, ${name})`)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.AlphabeticalAsc)
    .current({ text: "All", value: "$__all" })
    .multi(true)
    .includeAll(true);

const configChanges = new dashboard.AnnotationQueryBuilder()
  .name("Config changes")
  .datasource(datasource)
  .iconColor("blue")
  .expr(`${selected(revision)} > ${selected(revision)} offset $__interval`)
  .step("15s")
  .titleFormat("{{name}} was reconfigured")
  .textFormat("on {{instance}}")
  .tagKeys("name,instance");

const builder = new dashboard.DashboardBuilder("livepool")
  .uid("livepool")
  .description("Thread pools: which is in trouble, and why.")
  .tags(["livepool"])
  .time({ from: "now-30m", to: "now" })
  .refresh("10s")
  .tooltip(dashboard.DashboardCursorSync.Crosshair)
  .variables([
    new dashboard.DatasourceVariableBuilder("datasource").label("Data source").type("prometheus"),
    variable("job", "Job", ""),
    variable("instance", "Instance", '{job=~"$job"}').allValue(".*"),
    variable("name", "Pool", '{job=~"$job", instance=~"$instance"}').allValue(".*"),
  ])
  .annotation(configChanges);

const rows = {
  "Is any pool in trouble?": overview,
  "Threads and queue": capacity,
  Tasks: flow,
  Latency: latency,
};

// The SDK numbers no panels, and Grafana needs the numbers for links and repeats.
let id = 0;
for (const [title, panels] of Object.entries(rows)) {
  builder.withRow(new dashboard.RowBuilder(title).id(++id));
  for (const panel of panels) builder.withPanel(panel.id(++id));
}

console.log(JSON.stringify(builder.build(), null, 2));
