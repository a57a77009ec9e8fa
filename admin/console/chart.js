// A small line chart of a timeline, whose legend gives the values now or under the pointer.

import { element, setText } from "./dom.js";
import { duration } from "./format.js";

/** @import {Sample} from "./timeline.js" */

/**
 * @typedef {object} Line
 * @property {keyof Sample} key
 * @property {string} tone
 * @property {string} [label] the key, unless given
 * @property {boolean} [limit] drawn dashed, and only while the other lines are near it
 */

/** The plot's own coordinates run from 0 to this, both ways. */
const size = 1000;
const shortestSpanSeconds = 30;
/** A limit this many times the highest value would flatten the lines that matter. */
const farthestLimit = 8;

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** The nearest round number at or above `value` whose half is round too. @param {number} value */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

export class Chart {
  #lines;
  #format;
  #lowestTop;
  #values;
  #svg = shape("svg", {
    viewBox: `0 0 ${size} ${size}`,
    preserveAspectRatio: "none",
    "aria-hidden": "true",
  });
  #yLabels = [element("span"), element("span"), element("span")];
  #spanLabel = element("span");
  #timeLabel = element("span");
  /** @type {Sample[][]} */
  #runs = [];
  /** From 0 to 1 across the plot. @type {number | null} */
  #pointer = null;

  /**
   * @param {string} title
   * @param {(value: number) => string} format
   * @param {number} lowestTop the top of the axis while all values are small
   * @param {Line[]} lines the first is filled
   */
  constructor(title, format, lowestTop, lines) {
    this.#lines = lines;
    this.#format = format;
    this.#lowestTop = lowestTop;
    this.#values = lines.map(() => element("b"));
    const legend = lines.map(({ key, tone, label = key, limit }, i) =>
      element("li", { class: limit ? `${tone} limit` : tone }, `${label} `, this.#values[i]),
    );
    const plot = element(
      "div",
      { class: "plot", "aria-hidden": "true" },
      element("div", { class: "y-axis" }, ...this.#yLabels),
      this.#svg,
      element("div", { class: "x-axis" }, this.#spanLabel, this.#timeLabel),
    );
    const caption = [element("h2", {}, title), element("ul", { class: "legend" }, ...legend)];
    this.element = element(
      "figure",
      { class: "card chart", "aria-label": title },
      element("figcaption", {}, ...caption),
      plot,
    );
    this.#svg.addEventListener("pointermove", (event) => {
      const box = this.#svg.getBoundingClientRect();
      this.#point((event.clientX - box.left) / box.width);
    });
    this.#svg.addEventListener("pointerleave", () => this.#point(null));
  }

  /** @param {Sample[][]} runs not empty */
  show(runs) {
    this.#runs = runs;
    const samples = runs.flat();
    const latest = samples[samples.length - 1];
    const span = Math.max(shortestSpanSeconds, latest.time - samples[0].time);
    const top = this.#top(samples);
    /** @param {Sample} sample */
    const x = (sample) => size * (1 - (latest.time - sample.time) / span);
    /** @param {Sample[]} marked */
    const verticals = (marked) => marked.map((sample) => `M${x(sample)} 0V${size}`).join("");

    const pointer = this.#pointer;
    const pointed = pointer === null ? undefined : samples.find((s) => x(s) >= pointer * size);
    const changes = samples.filter((s, i) => i > 0 && s.revision !== samples[i - 1].revision);
    this.#svg.replaceChildren(
      shape("path", {
        class: "grid",
        d: [0, size / 2, size].map((y) => `M0 ${y}H${size}`).join(""),
      }),
      shape("path", { class: "changes", d: verticals(changes) }),
      ...this.#lines.flatMap((line) => this.#paths(line, x, top)).reverse(),
      shape("path", { class: "cursor", d: verticals(pointed ? [pointed] : []) }),
    );

    [this.#format(top), this.#format(top / 2), "0"].forEach((y, i) => setText(this.#yLabels[i], y));
    setText(this.#spanLabel, ago(span));
    setText(this.#timeLabel, ago(latest.time - (pointed ?? latest).time));
    this.#lines.forEach(({ key }, i) => {
      const value = (pointed ?? latest)[key];
      setText(this.#values[i], Number.isNaN(value) ? "–" : this.#format(value));
    });
  }

  /** @param {number | null} position */
  #point(position) {
    this.#pointer = position;
    if (this.#runs.length > 0) this.show(this.#runs);
  }

  /** @param {Sample[]} samples */
  #top(samples) {
    /** @param {boolean} limits */
    const valuesOf = (limits) =>
      this.#lines
        .filter(({ limit = false }) => limit === limits)
        .flatMap(({ key }) => samples.map((sample) => sample[key]).filter(Number.isFinite));
    const highest = Math.max(this.#lowestTop, ...valuesOf(false));
    const nearLimits = valuesOf(true).filter((limit) => limit <= highest * farthestLimit);
    return roundUp(Math.max(highest, ...nearLimits));
  }

  /**
   * @param {Line} line
   * @param {(sample: Sample) => number} x
   * @param {number} top
   */
  #paths(line, x, top) {
    const { key, tone, limit } = line;
    return this.#runs.flatMap((run) => {
      const drawn = run.filter((sample) => sample[key] <= top);
      if (drawn.length < 2) return [];
      const d = `M${drawn.map((sample) => `${x(sample)} ${size * (1 - sample[key] / top)}`).join("L")}`;
      const stroke = shape("path", { class: limit ? `${tone} limit` : tone, d });
      if (line !== this.#lines[0]) return [stroke];
      return [stroke, shape("path", { class: `${tone} area`, d: `${d}V${size}H${x(drawn[0])}` })];
    });
  }
}

/** @param {number} seconds */
const ago = (seconds) => (seconds < 0.5 ? "now" : `${duration(Math.round(seconds))} ago`);
