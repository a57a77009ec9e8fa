// The admin API, as docs/http-api.md describes it. URLs are relative, so any path prefix works.

/** @typedef {Record<string, string | number | boolean>} Config */
/** @typedef {{config: Config, etag: string}} Versioned */
/** @typedef {Record<string, {from: unknown, to: unknown}>} Differences */

/**
 * @typedef {Record<
 *   "poolSize" | "activeThreads" | "queueSize" | "heldCount" | "blockedSubmitters" |
 *   "acceptedTaskCount" | "completedTaskCount" | "failedTaskCount" | "droppedTaskCount" |
 *   "rejectedTaskCount" | "runCount" | "runSeconds" | "waitCount" | "waitSeconds" |
 *   "oldestQueuedSeconds" | "longestRunningSeconds" | "cpuSeconds" | "runqueueSeconds" |
 *   "blockedSeconds", number>} Stats
 */

/**
 * @typedef {object} Pool
 * @property {string} name
 * @property {"threadPool" | "scheduled"} kind
 * @property {string} state
 * @property {number} revision
 * @property {Config} config
 * @property {string[]} overridden
 * @property {string[]} temporary
 * @property {number | null} revertInSeconds
 * @property {string[]} rejectHandlers
 * @property {Stats} stats
 */

/**
 * @typedef {object} Revision
 * @property {number} revision
 * @property {string} time
 * @property {string} source
 * @property {string} client
 * @property {string} reason
 * @property {Differences} changed
 * @property {string | null} revertAt
 * @property {Config} config
 */

/**
 * @typedef {object} Tasks
 * @property {{threadId: number, site: string, name: string, ageSeconds: number}[]} running
 * @property {{site: string, count: number, oldestAgeSeconds: number}[]} queued
 */

/**
 * @typedef {object} Diagnosis
 * @property {string} verdict
 * @property {string} explanation
 * @property {Record<
 *   "arrivalsPerSecond" | "completionsPerSecond" | "meanRunSeconds" | "meanWaitSeconds" |
 *   "cpuShare" | "runqueueShare" | "blockedShare", number>} evidence
 * @property {Config | null} suggestedPatch
 */

const answerLimitMilliseconds = 5000;
/** Per path, because one host may mount the APIs of several programs. */
const tokenKey = `livepool token ${location.pathname}`;

export const hasToken = () => sessionStorage.getItem(tokenKey) !== null;
/** @param {string} token */
export const setToken = (token) => sessionStorage.setItem(tokenKey, token);

/** A refusal by the server or, with status 0, no answer that we can read. */
export class Problem extends Error {
  /** @param {{status: number, detail: string, field?: string}} document */
  constructor({ status, detail, field }) {
    super(detail);
    this.status = status;
    this.field = field;
  }
}

/**
 * For a `catch`: gives a `Problem` back, and throws anything else on, since that is a bug.
 * @param {unknown} error
 */
export function asProblem(error) {
  if (error instanceof Problem) return error;
  throw error;
}

/**
 * @param {string} path
 * @param {{method?: string, body?: string, headers?: Record<string, string>}} options
 */
async function request(path, { headers = {}, ...options } = {}) {
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem(tokenKey)}`;
  const signal = AbortSignal.timeout(answerLimitMilliseconds);
  let response, body;
  try {
    response = await fetch(path, { ...options, headers, signal, cache: "no-store" });
    body = await response.json();
  } catch {
    const cause = response ? `something answered ${response.status} in its place` : "no answer";
    throw new Problem({ status: 0, detail: `The server is unreachable: ${cause}.` });
  }
  if (response.ok) return { body, etag: response.headers.get("ETag") ?? "" };
  throw new Problem({
    detail: `The server answered ${response.status}.`,
    ...body,
    status: response.status,
  });
}

/**
 * @param {string} pool
 * @param {string} part
 */
const pathOf = (pool, part) => `pools/${encodeURIComponent(pool)}/${part}`;

/** @returns {Promise<Pool[]>} */
export const pools = async () => (await request("pools")).body.pools;

/** @type {(pool: string) => Promise<Revision[]>} */
export const history = async (pool) => (await request(pathOf(pool, "history"))).body.changes;

/** @type {(pool: string) => Promise<Tasks>} */
export const tasks = async (pool) => (await request(pathOf(pool, "tasks"))).body;

/** @type {(pool: string) => Promise<Diagnosis>} */
export const diagnosis = async (pool) => (await request(pathOf(pool, "diagnosis"))).body;

/** @type {(pool: string) => Promise<Versioned>} */
export async function config(pool) {
  const { body, etag } = await request(pathOf(pool, "config"));
  return { config: body, etag };
}

/**
 * Changes a pool, unless its config is no longer that of `etag`.
 * @param {string} pool
 * @param {Config | null} patch null undoes every override
 * @param {string} etag
 * @param {Record<string, string>} parameters those that are empty are left out
 * @returns {Promise<Config>}
 */
export async function change(pool, patch, etag, parameters) {
  const query = Object.entries(parameters)
    .filter(([, value]) => value)
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
    .join("&");
  const path = pathOf(pool, patch ? "config" : "overrides") + (query && `?${query}`);
  const how = patch ? { method: "PATCH", body: JSON.stringify(patch) } : { method: "DELETE" };
  return (await request(path, { ...how, headers: { "If-Match": etag } })).body;
}
