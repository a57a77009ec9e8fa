// Every change, whether edited, suggested or rolled back, is previewed here before it applies.
// It applies only to the config that the preview showed.

import * as api from "./api.js";
import { differenceList, differences, isEmpty } from "./differences.js";
import { byId, setText, showText } from "./dom.js";

/**
 * @typedef {object} Proposal
 * @property {string} title
 * @property {string} pool
 * @property {api.Versioned} basis the config that the user had in front of them
 * @property {api.Config | null} patch null undoes every override
 * @property {string} [reason]
 * @property {(problem: api.Problem) => boolean} [onRefusal] true if it has shown the problem itself
 * @property {() => void} [onApplied]
 */

const dialog = byId("review", HTMLDialogElement);
const form = byId("review-form", HTMLFormElement);
const notice = byId("review-notice");
const changes = byId("review-changes");
const howLong = byId("duration", HTMLSelectElement);
const reason = byId("reason", HTMLInputElement);
const applyButton = byId("apply", HTMLButtonElement);

/** Fires `applied` after each change. */
export const reviews = new EventTarget();

/**
 * @param {api.Versioned} basis
 * @param {api.Versioned} current
 */
function conflictBetween(basis, current) {
  if (basis.etag === current.etag) return "";
  const theirs = Object.entries(differences(basis.config, current.config))
    .map(([field, { to }]) => `${field} is now ${to}`)
    .join(", ");
  return (
    `This pool was changed meanwhile${theirs && `: ${theirs}`}. ` +
    "Your change has not been applied. Check it again."
  );
}

/** @param {Proposal} proposal */
async function preview(proposal) {
  const { pool, basis, patch } = proposal;
  try {
    const current = await api.config(pool);
    const outcome = await api.change(pool, patch, current.etag, { dryRun: "true" });
    const changed = differences(current.config, outcome);
    changes.replaceChildren(
      isEmpty(changed) ? "The values in force stay." : differenceList(changed),
    );
    showText(notice, conflictBetween(basis, current));
    applyButton.disabled = false;
    form.onsubmit = (event) => {
      event.preventDefault();
      void apply({ ...proposal, basis: current });
    };
  } catch (error) {
    const problem = api.asProblem(error);
    if (!dialog.open && proposal.onRefusal?.(problem)) return;
    changes.replaceChildren();
    showText(notice, problem.message);
    applyButton.disabled = true;
  }
  if (!dialog.open) dialog.showModal();
  reason.focus();
}

/** @param {Proposal} proposal */
async function apply(proposal) {
  const { pool, basis, patch } = proposal;
  applyButton.disabled = true;
  try {
    await api.change(pool, patch, basis.etag, { reason: reason.value, revertAfter: howLong.value });
  } catch (error) {
    const problem = api.asProblem(error);
    if (problem.status === 412) return preview(proposal);
    const doubt = problem.status === 0 ? " The history will show whether the change arrived." : "";
    showText(notice, problem.message + doubt);
    applyButton.disabled = false;
    return;
  }
  dialog.close();
  setText(byId("announcement"), `Changed ${pool} at ${new Date().toLocaleTimeString()}.`);
  proposal.onApplied?.();
  reviews.dispatchEvent(new Event("applied"));
}

/** @param {Proposal} proposal */
export function review(proposal) {
  form.reset();
  reason.value = proposal.reason ?? "";
  setText(byId("review-title"), proposal.title);
  byId("duration-field").hidden = proposal.patch === null;
  void preview(proposal);
}

byId("cancel").addEventListener("click", () => dialog.close());
