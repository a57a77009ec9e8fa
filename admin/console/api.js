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
 * @typedef {object} TemporaryChange
 * @property {number} revision
 * @property {string} client
 * @property {string} reason
 * @property {Config} fields
 * @property {string} revertAt
 * @property {number} revertInSeconds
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
 * @property {TemporaryChange[]} temporaryChanges
 * @property {{source: string, detail: string}[]} refusedDocuments
 * @property {string[]} rejectHandlers
 * @property {Stats} stats
 */

/**
 * The end of some fields of a temporary change.
 * @typedef {object} Ending
 * @property {number} revision
 * @property {"expired" | "kept" | "replaced" | "conflict" | "undone" | "restored"} how
 * @property {Config} fields
 */

/**
 * What a change does.
 * @typedef {object} Effects
 * @property {number} revision
 * @property {string} reason
 * @property {Differences} changed
 * @property {Differences} lasting
 * @property {Config} temporary
 * @property {string | null} revertAt
 * @property {Ending[]} ends
 */

/** @typedef {Effects & Versioned & {outcome: "changed" | "unchanged" | "repeated"}} Explanation */

/**
 * @typedef {Effects & {time: string, source: string, client: string,
 *   endings: (Ending & {time: string})[], endedAt: string | null}} Revision
 */

/** @typedef {{longestSeconds: number, revertWith: number}} TimeLimit */

/**
 * @typedef {object} Change
 * @property {string} pool
 * @property {Config | null} patch null undoes every override
 * @property {Record<string, string>} [parameters] those that are empty are left out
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
  /**
   * @param {{status: number, detail: string, field?: string,
   *   errors?: {field: string, detail: string}[],
   *   longestSeconds?: number, revertWith?: number}} document
   */
  constructor({ status, detail, field, errors, longestSeconds = 0, revertWith }) {
    super(detail);
    this.status = status;
    this.errors = errors ?? (field ? [{ field, detail }] : []);
    /** @type {TimeLimit | null} */
    this.timeLimit = revertWith ? { longestSeconds, revertWith } : null;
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
  // A proxy that compresses weakens the tag, and If-Match takes only the strong form.
  if (response.ok) return { body, etag: response.headers.get("ETag")?.replace(/^W\//, "") ?? "" };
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
 * @param {Change} change
 * @param {Record<string, string>} options more parameters
 * @param {Record<string, string>} [headers]
 * @returns {Promise<Explanation>}
 */
async function send({ pool, patch, parameters }, options, headers) {
  const query = Object.entries({ ...parameters, ...options, explain: "true" })
    .filter(([, value]) => value)
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
    .join("&");
  const path = `${pathOf(pool, patch ? "config" : "overrides")}?${query}`;
  const how = patch ? { method: "PATCH", body: JSON.stringify(patch) } : { method: "DELETE" };
  const { body, etag } = await request(path, { ...how, headers });
  return { ...body, etag };
}

/**
 * Asks what a change would do. The answer's `apply` does exactly that or fails with 412, and does
 * it once however often it is called.
 * @param {Change} change
 */
export async function preview(change) {
  const explanation = await send(change, { dryRun: "true" });
  // crypto.randomUUID is missing over plain HTTP.
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const headers = { "If-Match": explanation.etag, "Idempotency-Key": key };
  /** @param {string} reason */
  const apply = (reason) => send(change, { reason }, headers);
  return { explanation, apply };
}
