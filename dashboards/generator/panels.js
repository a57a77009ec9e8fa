// The four kinds of panel, each with one look.

import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import * as heatmap from "@grafana/grafana-foundation-sdk/heatmap";
import * as prometheus from "@grafana/grafana-foundation-sdk/prometheus";
import * as stat from "@grafana/grafana-foundation-sdk/stat";
import * as table from "@grafana/grafana-foundation-sdk/table";
import * as timeseries from "@grafana/grafana-foundation-sdk/timeseries";

import { pool, rate } from "./queries.js";

/** @typedef {{title: string, description: string, unit: string, width?: number}} Heading */

/**
 * One number for each pool, which turns orange at `warning` and red at `critical`.
 * @typedef {object} Figure
 * @property {string} title
 * @property {string} unit
 * @property {string} expr
 * @property {number} [warning]
 * @property {number} [critical]
 * @property {string[]} [words] shown in place of 0, 1 and so on
 */

export const datasource = { type: "prometheus", uid: "${datasource}" };

const grey = "#808080";

/**
 * @param {string} expr
 * @param {number} index
 */
const query = (expr, index = 0) =>
  new prometheus.DataqueryBuilder().datasource(datasource).expr(expr).refId(refId(index));

/** @param {number} index */
const refId = (index) => String.fromCharCode("A".charCodeAt(0) + index);

/**
 * @template {stat.PanelBuilder | table.PanelBuilder | timeseries.PanelBuilder | heatmap.PanelBuilder} Panel
 * @param {Panel} panel
 * @param {Heading} heading
 * @param {number} height
 */
function headed(panel, { title, description, unit, width = 12 }, height) {
  panel.title(title).description(description).unit(unit).datasource(datasource);
  panel.span(width).height(height);
  return panel;
}

/**
 * @param {Figure} figure
 * @param {string} calm the colour below both levels
 * @param {string} unknown the colour of no value, for which Grafana takes the first step
 */
function thresholds({ warning, critical }, calm, unknown = calm) {
  const levels = [
    { value: null, color: unknown },
    { value: 0, color: calm },
    { value: warning, color: "orange" },
    { value: critical, color: "red" },
  ];
  return new dashboard.ThresholdsConfigBuilder()
    .mode(dashboard.ThresholdsMode.Absolute)
    .steps(levels.flatMap(({ value, color }) => (value === undefined ? [] : [{ value, color }])));
}

/** @param {Heading & Figure} figure */
export const tile = (figure) =>
  headed(new stat.PanelBuilder(), { width: 4, ...figure }, 4)
    .withTarget(query(figure.expr).instant())
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["lastNotNull"]))
    .colorMode(common.BigValueColorMode.Background)
    .graphMode(common.BigValueGraphMode.None)
    .thresholds(thresholds(figure, "green", grey))
    .noValue("no data");

/**
 * @param {Figure} figure
 * @returns {dashboard.DynamicConfigValue[]}
 */
function columnStyle(figure) {
  const words = Object.fromEntries((figure.words ?? []).map((text, value) => [value, { text }]));
  const nan = { match: "nan", result: { text: "idle", color: "transparent" } };
  const mappings = [
    { type: dashboard.MappingType.ValueToText, options: words },
    { type: dashboard.MappingType.SpecialValue, options: nan },
  ];
  return [
    { id: "unit", value: figure.unit },
    { id: "thresholds", value: thresholds(figure, "transparent").build() },
    { id: "mappings", value: mappings },
    { id: "custom.cellOptions", value: { type: common.TableCellDisplayMode.ColorBackground } },
  ];
}

/**
 * A row for each pool of each instance, the worst in the first figure on top.
 * @param {Omit<Heading, "unit">} heading
 * @param {Figure[]} figures
 */
export function poolTable(heading, figures) {
  // Labels get the default unit too, and any other would show and link the pool 2024 as "2.02 K".
  const panel = headed(new table.PanelBuilder(), { ...heading, unit: "string", width: 24 }, 8);
  /** @type {Record<string, string>} */
  const renameByName = { name: "Pool", instance: "Instance", job: "Job" };
  figures.forEach((figure, index) => {
    renameByName[`Value #${refId(index)}`] = figure.title;
    const perPool = query(`max by (${pool}) (${figure.expr})`, index);
    panel.withTarget(perPool.instant().format(prometheus.PromQueryFormat.Table));
    panel.overrideByName(figure.title, columnStyle(figure));
  });
  const indexByName = Object.fromEntries(Object.keys(renameByName).map((name, i) => [name, i]));
  const onlyThisPool = new dashboard.DashboardLinkBuilder("Show only this pool").url(
    "/d/livepool?${__url_time_range}&${datasource:queryparam}&var-job=${__data.fields.Job}" +
      "&var-instance=${__data.fields.Instance}&var-name=${__data.fields.Pool}",
  );
  return panel
    .withTransformation({ id: "merge", options: {} })
    .withTransformation({
      id: "organize",
      options: { excludeByName: { Time: true }, indexByName, renameByName },
    })
    .overrideByName("Pool", [{ id: "links", value: [onlyThisPool.build()] }])
    .sortBy([new common.TableSortByFieldStateBuilder().displayName(figures[0].title).desc(true)]);
}

/** Every handler and reason has a series from the start, and most stay at zero. */
const unlistedWhileZero = {
  matcher: { id: "byValue", options: { reducer: "allIsZero", op: "gte", value: 0 } },
  properties: [{ id: "custom.hideFrom", value: { legend: true, tooltip: true, viz: false } }],
};

/**
 * @param {Heading & {stacked?: boolean, hideZeros?: boolean}} heading
 * @param {Record<string, string>} lines queries by legend; limits are drawn dashed
 */
export function graph(heading, lines) {
  const stacking = heading.stacked ? common.StackingMode.Normal : common.StackingMode.None;
  const legend = new common.VizLegendOptionsBuilder()
    .showLegend(true)
    .displayMode(common.LegendDisplayMode.List)
    .placement(common.LegendPlacement.Bottom);
  const tooltip = new common.VizTooltipOptionsBuilder()
    .mode(common.TooltipDisplayMode.Multi)
    .sort(common.SortOrder.Descending);
  const targets = Object.entries(lines).map(([label, expr], index) =>
    query(expr, index).range().legendFormat(`{{name}} ${label}`),
  );
  const panel = headed(new timeseries.PanelBuilder(), heading, 8);
  if (heading.hideZeros) panel.withOverride(unlistedWhileZero);
  return panel
    .targets(targets)
    .min(0)
    .fillOpacity(heading.stacked ? 50 : 0)
    .stacking(new common.StackingConfigBuilder().mode(stacking))
    .showPoints(common.VisibilityMode.Never)
    .legend(legend)
    .tooltip(tooltip)
    .overrideByRegexp("/ (core|maximum|capacity)$/", [
      { id: "custom.lineStyle", value: { fill: "dash", dash: [10, 10] } },
    ]);
}

/**
 * @param {Omit<Heading, "unit">} heading
 * @param {string} histogram
 */
export function distribution(heading, histogram) {
  const tasks = `sum by (le) ${rate(`${histogram}_bucket`)}`;
  const colours = new heatmap.HeatmapColorOptionsBuilder()
    .mode(heatmap.HeatmapColorMode.Scheme)
    .scheme("Oranges")
    .exponent(0.5)
    .steps(64);
  return headed(new heatmap.PanelBuilder(), { ...heading, unit: "ops" }, 8)
    .withTarget(
      query(tasks).range().format(prometheus.PromQueryFormat.Heatmap).legendFormat("{{le}}"),
    )
    .maxDataPoints(120)
    .calculate(false)
    .color(colours)
    .yAxis(new heatmap.YAxisConfigBuilder().unit("s").axisPlacement(common.AxisPlacement.Left))
    .tooltip(new heatmap.HeatmapTooltipBuilder().mode(common.TooltipDisplayMode.Single));
}
