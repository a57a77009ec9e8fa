// The verdict, the figures behind it, and the change that it suggests.

import { byId, element, redraw, setText } from "./dom.js";
import { duration, percent, perSecond } from "./format.js";
import { review } from "./review.js";

/** @import {Diagnosis, Versioned} from "./api.js" */

/** @type {Record<string, [string, string]>} */
const headlines = {
  healthy: ["Healthy", "good"],
  oversized: ["Larger than it needs to be", "accent"],
  needsThreads: ["Needs more threads", "bad"],
  maximumUnreachable: ["Cannot reach its maximum", "bad"],
  cpuBound: ["Short of CPU", "warn"],
  downstreamSlow: ["Its downstream has slowed", "warn"],
  stuck: ["Tasks are stuck", "bad"],
  hotKey: ["Tasks wait behind a hot key", "warn"],
};

/**
 * @param {string} pool
 * @param {Versioned} basis
 * @param {Diagnosis} diagnosis
 */
export function showDiagnosis(pool, basis, { verdict, explanation, evidence, suggestedPatch }) {
  const [headline, tone] = headlines[verdict] ?? [verdict, "plain"];
  byId("diagnosis").className = `card diagnosis ${tone}`;
  setText(byId("verdict"), headline);
  setText(byId("explanation"), explanation);

  const figures = {
    Arriving: perSecond(evidence.arrivalsPerSecond),
    Completing: perSecond(evidence.completionsPerSecond),
    "Mean wait": duration(evidence.meanWaitSeconds),
    "Mean run": duration(evidence.meanRunSeconds),
    Blocked: percent(evidence.blockedShare),
    "On CPU": percent(evidence.cpuShare),
    "Awaiting CPU": percent(evidence.runqueueShare),
  };
  const terms = Object.entries(figures).map(([term, value]) =>
    element("div", {}, element("dt", {}, term), element("dd", {}, value)),
  );
  redraw(byId("evidence"), terms);

  byId("suggestion").hidden = suggestedPatch === null;
  if (suggestedPatch === null) return;
  const lines = Object.entries(suggestedPatch).map(([field, value]) => `${field}: ${value}`);
  setText(byId("suggested-patch"), lines.join("\n"));
  const reason = `suggested for ${verdict}`;
  byId("try-suggestion").onclick = () =>
    review({ title: `Change ${pool}`, pool, basis, patch: suggestedPatch, reason });
}
