// Figures as people read them: three digits at most.

const threeDigits = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumSignificantDigits: 3,
});

/** @param {number} value */
export const count = (value) =>
  threeDigits.format(value < 10 ? Math.round(value * 100) / 100 : Math.round(value));

/** @param {number} value */
export const perSecond = (value) => `${count(value)}/s`;

/** @param {number} share */
export const percent = (share) => `${Math.round(share * 100)}%`;

/** @type {[string, number][]} */
const units = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
  ["ms", 1e-3],
  ["µs", 1e-6],
];

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds <= 0) return "0";
  const [unit, size] = units.find(([, each]) => seconds >= each) ?? units[units.length - 1];
  return `${count(seconds / size)} ${unit}`;
}

/** A wait in two whole units, as in "9 min 58 s". @param {number} seconds */
export function timeLeft(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  if (whole < 60) return `${whole} s`;
  const index = units.findIndex(([, size]) => whole >= size);
  const [[large, largeSize], [small, smallSize]] = units.slice(index);
  const rest = Math.floor((whole % largeSize) / smallSize);
  return `${Math.floor(whole / largeSize)} ${large} ${rest} ${small}`;
}

/** @param {import("./api.js").Config} fields */
export const fieldValues = (fields) =>
  Object.entries(fields)
    .map(([field, value]) => `${field}: ${value}`)
    .join(", ");

/** @param {string} time RFC 3339 */
export const moment = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** A call site without its folders. @param {string} site */
export const shortSite = (site) => site.slice(site.lastIndexOf("/") + 1);
