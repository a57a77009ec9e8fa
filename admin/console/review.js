// Every change, whether edited, suggested or rolled back, is previewed here before it applies.
// The server says what it will do, and does exactly that or nothing.

import * as api from "./api.js";
import { confirmChange, focusConfirmation, hideConfirmation } from "./confirmation.js";
import { byId, setText, showText } from "./dom.js";
import { effectSections } from "./effects.js";
import { chosenTime, howLong, liftTimeLimit, limitTimes, resetTimes } from "./how_long.js";

/**
 * @typedef {object} Presentation
 * @property {string} title
 * @property {api.Versioned} basis the config that the user had in front of them
 * @property {string} [reason]
 * @property {number} [outlasts] the time that is chosen at first is longer than these seconds
 * @property {boolean} [alwaysLasts] there is no time to choose
 * @property {(problem: api.Problem) => boolean} [onRefusal] true if it has shown the problem itself
 * @property {(current: api.Versioned) => void} [onApplied]
 */
/** @typedef {api.Change & Presentation} Proposal */

const dialog = byId("review", HTMLDialogElement);
const form = byId("review-form", HTMLFormElement);
const conflict = byId("conflict");
const conflictRead = byId("conflict-read", HTMLInputElement);
const notice = byId("review-notice");
const changes = byId("review-changes");
const reason = byId("reason", HTMLInputElement);
const applyButton = byId("apply", HTMLButtonElement);

/** Fires `applied` after each change. */
export const reviews = new EventTarget();

/**
 * What the dialog is for. Each step makes a new one, and an answer that finds another here is late.
 * `apply` is there while a preview waits to be applied.
 * @type {{proposal: Proposal, apply?: (reason: string) => Promise<api.Explanation>} | null}
 */
let step = null;

/** @param {typeof step} next */
function goTo(next) {
  step = next;
  applyButton.disabled = !step?.apply || (!conflict.hidden && !conflictRead.checked);
  return next;
}

function open() {
  if (!dialog.open) dialog.showModal();
}

/**
 * The config that a preview starts from.
 * @param {api.Explanation} explanation
 * @returns {api.Versioned}
 */
function basisOf({ config, changed, etag }) {
  const before = Object.entries(changed).map(([field, { from }]) => [field, from]);
  return { config: { ...config, ...Object.fromEntries(before) }, etag };
}

/**
 * Apply then waits for a tick in a box, so that no second Enter or click goes past the warning.
 * @param {api.Config} seen
 * @param {api.Config} current
 */
function warnOfConflict(seen, current) {
  const theirs = Object.entries(current)
    .filter(([field, value]) => seen[field] !== value)
    .map(([field, value]) => `${field} is now ${value}`)
    .join(", ");
  setText(
    byId("conflict-text"),
    `This pool was changed meanwhile${theirs && `: ${theirs}`}. Your change has not been applied.`,
  );
  conflictRead.checked = false;
  conflict.hidden = false;
  conflict.focus();
}

/** @param {Proposal} proposal */
async function preview(proposal) {
  const mine = goTo({ proposal });
  const parameters = { ...proposal.parameters, ...chosenTime() };
  const answer = await api.preview({ ...proposal, parameters }).catch(api.asProblem);
  if (step !== mine) return;
  if (answer instanceof api.Problem) return showRefusal(proposal, answer);

  const { explanation, apply } = answer;
  const isUnchanged = explanation.outcome === "unchanged";
  const sections = effectSections(explanation);
  if (sections.length > 0) changes.replaceChildren(...sections);
  else changes.replaceChildren(isUnchanged ? "This changes nothing." : "The values in force stay.");
  showText(notice, "");
  open();
  const basis = basisOf(explanation);
  if (basis.etag !== proposal.basis.etag) warnOfConflict(proposal.basis.config, basis.config);
  goTo({ proposal: { ...proposal, basis }, apply: isUnchanged ? undefined : apply });
}

/**
 * @param {Proposal} proposal
 * @param {api.Problem} problem
 */
function showRefusal(proposal, problem) {
  const { timeLimit } = problem;
  if (timeLimit && !proposal.alwaysLasts && limitTimes(timeLimit)) return void preview(proposal);
  if (!dialog.open && proposal.onRefusal?.(problem)) return;
  liftTimeLimit();
  changes.replaceChildren();
  showText(notice, problem.message);
  open();
}

async function applyPreview() {
  const previewed = step;
  if (!previewed?.apply) return;
  const { proposal } = previewed;
  // A control that is disabled loses the focus.
  reason.focus();
  const mine = goTo({ proposal });
  howLong.disabled = true;
  const answer = await previewed.apply(reason.value).catch(api.asProblem);
  if (!(answer instanceof api.Problem)) return finish(proposal, answer, step === mine);
  if (step !== mine) return;

  // Only the same request can find out whether one without an answer arrived, so the time stays.
  const isInDoubt = answer.status === 0;
  howLong.disabled = isInDoubt;
  if (answer.status === 412) {
    liftTimeLimit();
    return preview(proposal);
  }
  if (answer.timeLimit) return showRefusal(proposal, answer);
  const doubt = " The change may have arrived. Apply again to find out: it cannot apply twice.";
  showText(notice, answer.message + (isInDoubt ? doubt : ""));
  goTo(previewed);
}

/**
 * @param {Proposal} proposal
 * @param {api.Explanation} explanation
 * @param {boolean} isAwaited false if the user has closed the dialog and moved on
 */
function finish(proposal, explanation, isAwaited) {
  confirmChange(proposal.pool, explanation);
  if (isAwaited) {
    dialog.close();
    focusConfirmation();
  }
  proposal.onApplied?.(explanation);
  reviews.dispatchEvent(new Event("applied"));
}

/** @param {Proposal} proposal */
export function review(proposal) {
  hideConfirmation();
  setText(byId("review-title"), proposal.title);
  conflict.hidden = true;
  resetTimes(proposal.outlasts);
  howLong.disabled = false;
  byId("duration-field").hidden = proposal.alwaysLasts ?? false;
  reason.value = proposal.reason ?? "";
  void preview(proposal);
}

/** For when the user moves on before a preview has arrived, which then never opens. */
export function abandonUnopenedReview() {
  if (!dialog.open) goTo(null);
}

function cancel() {
  goTo(null);
  dialog.close();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  void applyPreview();
});
howLong.addEventListener("change", () => step && preview(step.proposal));
conflictRead.addEventListener("change", () => goTo(step));
byId("cancel").addEventListener("click", cancel);
dialog.addEventListener("cancel", cancel);
addEventListener("hashchange", abandonUnopenedReview);
