// The edit form. A field follows the pool until the user edits it, and only edits are sent. An
// edit stays until it is applied or discarded, whichever pool is shown meanwhile.

import { byId, element, showText } from "./dom.js";
import { abandonUnopenedReview, review } from "./review.js";

/** @import {Config, Pool, Problem, Versioned} from "./api.js" */

/** @type {Record<string, string>} */
const hints = {
  corePoolSize: "Threads kept while idle",
  maximumPoolSize: "Threads at most",
  keepAlive: "Before a spare thread leaves",
  queueCapacity: "0 hands off; or unbounded",
  rejectHandler: "When the pool is full",
  allowCoreThreadTimeOut: "Core threads may leave too",
  growth: "When to grow above core",
  blockTimeout: "How long block waits, or off",
  queueTimeout: "Drop a task that waits longer",
  runTimeout: "Ask a longer task to stop",
  drainTimeout: "Time to drain at destruction",
  threadNamePrefix: "As top and gdb show it",
};

/**
 * @param {string} name
 * @param {Pool} pool
 */
function choicesFor(name, pool) {
  if (name === "rejectHandler") return pool.rejectHandlers;
  if (name === "growth") return ["queueFirst", "threadsFirst", "adaptive"];
  return typeof pool.config[name] === "boolean" ? ["false", "true"] : null;
}

class Field {
  /** What the control was last given; anything else in it is an edit. */
  #shown = "";
  #badge = element("span");

  /**
   * @param {string} name
   * @param {Pool} pool
   */
  constructor(name, pool) {
    const id = `field-${name}`;
    const attributes = { id, "aria-describedby": `${id}-error ${id}-hint` };
    const options = choicesFor(name, pool)?.map((choice) => element("option", {}, choice));
    this.name = name;
    this.control = options
      ? element("select", attributes, ...options)
      : element("input", { ...attributes, autocomplete: "off", spellcheck: "false" });
    this.control.addEventListener("input", () => this.showError(""));
    this.#shown = this.control.value;
    this.error = element("p", { id: `${id}-error`, class: "error", role: "alert", hidden: "" });
    this.element = element(
      "div",
      { class: "field" },
      element("div", { class: "caption" }, element("label", { for: id }, name), this.#badge),
      this.control,
      this.error,
      element("small", { id: `${id}-hint` }, hints[name] ?? ""),
    );
  }

  get isEdited() {
    return this.control.value !== this.#shown;
  }

  /** @param {unknown} value */
  follow(value) {
    const keepEdit = this.isEdited;
    this.#shown = String(value);
    if (!keepEdit) this.discardEdit();
  }

  /** @param {Pool} pool */
  showBadge(pool) {
    const isTemporary = pool.temporary.includes(this.name);
    const isOverridden = pool.overridden.includes(this.name);
    showText(this.#badge, isTemporary ? "temporary" : isOverridden ? "override" : "");
    this.#badge.className = isTemporary ? "pill warn" : "pill violet";
  }

  discardEdit() {
    if (this.isEdited) this.control.value = this.#shown;
  }

  /** @param {string} message */
  showError(message) {
    showText(this.error, message);
    this.control.ariaInvalid = String(message !== "");
  }
}

/** One pool's fields. */
class Draft {
  /**
   * @param {Pool} pool
   * @param {Versioned} current
   */
  constructor(pool, current) {
    this.pool = pool.name;
    this.fields = Object.keys(current.config).map((name) => new Field(name, pool));
    /** The config when the edits began. */
    this.basis = current;
  }

  get edits() {
    const edited = this.fields.filter((field) => field.isEdited);
    return Object.fromEntries(edited.map(({ name, control }) => [name, control.value]));
  }

  get isEdited() {
    return this.fields.some((field) => field.isEdited);
  }

  /** False once a restart has made the pool one of another kind. @param {Config} config */
  fits(config) {
    return String(Object.keys(config)) === String(this.fields.map(({ name }) => name));
  }

  /** @param {Versioned} current */
  follow(current) {
    for (const field of this.fields) field.follow(current.config[field.name]);
    if (!this.isEdited) this.basis = current;
  }

  /** Drops these edits, but none that has been typed over since. @param {Config} edits */
  discard(edits) {
    for (const field of this.fields) {
      if (field.control.value === edits[field.name]) field.discardEdit();
    }
  }

  /**
   * Marks the fields that are wrong and no others, and says whether there were any.
   * @param {Problem["errors"]} errors
   */
  showErrors(errors) {
    for (const field of this.fields) {
      const detail = errors.find((error) => error.field === field.name)?.detail ?? "";
      field.showError(detail.replace(`${field.name}: `, ""));
    }
    const first = this.fields.find(({ error }) => !error.hidden);
    first?.control.focus();
    return first !== undefined;
  }
}

const form = byId("settings");
/** By pool. @type {Map<string, Draft>} */
const drafts = new Map();
/** @type {Draft | undefined} */
let shown;

function markEdits() {
  for (const field of shown?.fields ?? []) field.control.classList.toggle("edited", field.isEdited);
  byId("discard").hidden = !shown?.isEdited;
}

/** @param {Draft} draft */
function reviewEdits(draft) {
  const { pool, basis, edits } = draft;
  draft.showErrors([]);
  review({
    title: `Change ${pool}`,
    pool,
    basis,
    patch: edits,
    onRefusal: ({ errors }) => draft.showErrors(errors),
    onApplied(current) {
      draft.discard(edits);
      draft.follow(current);
      draft.basis = current;
      markEdits();
    },
  });
}

form.addEventListener("input", () => {
  abandonUnopenedReview();
  markEdits();
});
byId("discard").addEventListener("click", () => {
  abandonUnopenedReview();
  shown?.discard(shown.edits);
  shown?.showErrors([]);
  markEdits();
  byId("preview").focus();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (shown) reviewEdits(shown);
});

/**
 * @param {Pool} pool
 * @param {Versioned} current
 */
export function showSettings(pool, current) {
  let draft = drafts.get(pool.name);
  if (!draft?.fits(current.config)) drafts.set(pool.name, (draft = new Draft(pool, current)));
  if (draft !== shown) {
    if (shown && shown.pool !== pool.name && !shown.isEdited) drafts.delete(shown.pool);
    shown = draft;
    byId("fields").replaceChildren(...draft.fields.map((field) => field.element));
  }
  draft.follow(current);
  for (const field of draft.fields) field.showBadge(pool);
  markEdits();
}
