// What Grafana's own library makes of a panel and Prometheus's answers. Grafana's application
// registers the options and transformations, and turns answers into frames, so that is done here.

import { createRequire } from "node:module";

// Only its CommonJS build loads in Node. It then expects a browser's global object.
const grafana = createRequire(import.meta.url)("@grafana/data");
globalThis.window = globalThis;

grafana.standardFieldConfigEditorRegistry.setInit(() =>
  ["unit", "noValue", "thresholds", "mappings", "links"].map((id) => ({
    id,
    path: id,
    name: id,
    process: grafana.identityOverrideProcessor,
    shouldApply: () => true,
  })),
);
grafana.standardTransformersRegistry.setInit(() =>
  [
    grafana.standardTransformers.mergeTransformer,
    grafana.standardTransformers.organizeFieldsTransformer,
  ].map((transformation) => ({
    id: transformation.id,
    name: transformation.name,
    transformation: async () => transformation,
  })),
);

const theme = grafana.createTheme();
const replaceVariables = (text) => text;

function frameOf(samples, refId) {
  const column = (name, type, valueOf) => ({ name, type, values: samples.map(valueOf) });
  const labels = Object.keys(samples[0].metric);
  return grafana.createDataFrame({
    refId,
    fields: [
      column("Time", "time", ({ value }) => value[0] * 1000),
      ...labels.map((label) => column(label, "string", ({ metric }) => metric[label])),
      column(`Value #${refId}`, "number", ({ value }) => Number(value[1])),
    ],
  });
}

async function framesOf({ targets, transformations = [], fieldConfig }, ask) {
  const frames = [];
  for (const { expr, refId } of targets) {
    const samples = await ask(expr);
    if (samples.length > 0) frames.push(frameOf(samples, refId));
  }
  let data;
  await grafana.transformDataFrame(transformations, frames).forEach((result) => (data = result));
  return grafana.applyFieldOverrides({ data, fieldConfig, theme, replaceVariables });
}

/** "TEXT", and " in COLOUR" if it has one. */
function described(display) {
  const text = grafana.formattedValueToString(display);
  const [red, green, blue, opacity] = grafana.colorManipulator.decomposeColor(display.color).values;
  if (opacity === 0) return text;
  if (red === green && green === blue) return `${text} in grey`;
  const named = (name) => theme.visualization.getColorByName(name) === display.color;
  return `${text} in ${["green", "orange", "red"].find(named) ?? display.color}`;
}

/** What a stat panel shows. `ask` gives the samples for a query. */
export async function tileOf(panel, ask) {
  const [{ display }] = grafana.getFieldDisplayValues({
    data: await framesOf(panel, ask),
    reduceOptions: panel.options.reduceOptions,
    fieldConfig: panel.fieldConfig,
    theme,
    replaceVariables,
  });
  return described(display);
}

/** The rows of a table, each with its cells by heading. A link takes a label's text as shown. */
export async function rowsOf(panel, ask) {
  const [frame] = await framesOf(panel, ask);
  const cell = (field, row) => {
    const display = field.display(field.values[row]);
    const shown = field.type === "string" ? grafana.formattedValueToString : described;
    return [grafana.getFieldDisplayName(field, frame), shown(display)];
  };
  return Array.from({ length: frame.length }, (_, row) =>
    Object.fromEntries(frame.fields.map((field) => cell(field, row))),
  );
}
