// The edit form. A field follows the pool until the user edits it, and only edits are sent.

import { byId, element, showText } from "./dom.js";
import { review } from "./review.js";

/** @import {Pool, Problem, Versioned} from "./api.js" */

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

  /**
   * @param {Pool} pool
   * @param {unknown} value
   */
  follow(pool, value) {
    const keepEdit = this.isEdited;
    this.#shown = String(value);
    if (!keepEdit) this.discardEdit();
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

const form = byId("settings");
/** @type {Field[]} */
let fields = [];
/** The pool shown, and its config when the edits began. @type {{pool: string, basis: Versioned} | null} */
let editing = null;

const editedFields = () => fields.filter((field) => field.isEdited);

function markEdits() {
  for (const field of fields) field.control.classList.toggle("edited", field.isEdited);
  byId("discard").hidden = editedFields().length === 0;
}

function clearErrors() {
  for (const field of fields) field.showError("");
}

function discardEdits() {
  for (const field of fields) field.discardEdit();
  clearErrors();
  markEdits();
}

/** @param {Problem} problem */
function showBesideField(problem) {
  const field = fields.find(({ name }) => name === problem.field);
  field?.showError(problem.message.replace(`${field.name}: `, ""));
  field?.control.focus();
  return field !== undefined;
}

form.addEventListener("input", () => {
  clearErrors();
  markEdits();
});
byId("discard").addEventListener("click", () => {
  discardEdits();
  byId("preview").focus();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!editing) return;
  review({
    ...editing,
    title: `Change ${editing.pool}`,
    patch: Object.fromEntries(editedFields().map(({ name, control }) => [name, control.value])),
    onRefusal: showBesideField,
    onApplied: discardEdits,
  });
});

/**
 * @param {Pool} pool
 * @param {Versioned} current
 */
export function showSettings(pool, current) {
  const names = Object.keys(current.config);
  if (editing?.pool !== pool.name || String(names) !== String(fields.map(({ name }) => name))) {
    fields = names.map((name) => new Field(name, pool));
    byId("fields").replaceChildren(...fields.map((field) => field.element));
  }
  if (editedFields().length === 0) editing = { pool: pool.name, basis: current };
  for (const field of fields) field.follow(pool, current.config[field.name]);
  markEdits();
}
