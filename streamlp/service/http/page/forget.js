// Forgetting an id: what that will do here, the confirmation, and what came of it.

import { replaceAddress } from "./address.js";
import { ask } from "./api.js";
import { $, fill } from "./dom.js";
import { announce } from "./state.js";
import { sentence } from "./words.js";

const PATIENCE_SECONDS = 300;
const LOCKED =
  "Forgetting is off, because the server has no token. Start it with STREAMLP_TOKEN set.";
const REMOVES = "This removes the id, its links and its incidents from the model";

let offered, asked; // each {person, status}: whose view is open, and whom the dialog is about

/** `person` is null while no answer is shown. */
export function offerToForget(person, status) {
  offered = person && { person, status };
  $("forget").hidden = !person;
}

function effect({ kind, file }) {
  if (kind === "topic") {
    return [
      `${REMOVES} and the state folder, and drops its unread messages.`,
      "The topics and your backups keep their records, and a new message brings the id back.",
    ];
  }
  if (kind === "snapshot") {
    return [
      `${REMOVES}, and rewrites ${file} without them.`,
      "The file keeps its notes as they are. Copies of it, and the log that it came from, are not touched.",
    ];
  }
  return [
    file ? `${REMOVES}, and saves it to ${file}.` : `${REMOVES} in memory. No file is changed.`,
    "The log keeps its messages, and one that is still to be played brings the id back.",
  ];
}

function outcome(known, { kind, file }) {
  if (!known) return "There was nothing to forget: the id is not in the model.";
  const where = file
    ? ` and from ${file}`
    : kind === "topic"
      ? " and from the state folder"
      : " in memory";
  return `Forgotten. The id is gone from the model${where}.`;
}

function setBusy(isBusy) {
  $("forgetting-confirm").ariaDisabled = $("forgetting-cancel").disabled = isBusy;
  fill($("forgetting-confirm"), isBusy ? "Forgetting…" : "Forget for good");
}

const isBusy = () => $("forgetting-cancel").disabled;

$("forget").onclick = () => {
  const { person, status } = (asked = offered),
    [does, leaves] = effect(status);
  fill($("forgetting-id"), person.id);
  fill($("forgetting-effect"), `${does} It cannot be undone.`);
  fill(
    $("forgetting-limits"),
    `${leaves} What the classifier has learned from it stays, without its name.`,
  );
  fill($("forgetting-problem"), !status.writable && LOCKED);
  $("forgetting-confirm").disabled = !status.writable;
  $("forgetting").showModal();
};

$("forgetting-confirm").onclick = async () => {
  if (isBusy()) return;
  const {
    person: { graph, id, side },
    status,
  } = asked;
  setBusy(true);
  fill($("forgetting-problem"));
  try {
    const { known } = await ask(
      "forget",
      { graph },
      { body: { id, side }, seconds: PATIENCE_SECONDS },
    );
    $("forgetting").close();
    announce(outcome(known, status));
    replaceAddress({ graph });
  } catch (error) {
    fill($("forgetting-problem"), `${sentence(error.message)} Do not count the id as forgotten.`);
    if (!$("forgetting").open) $("forgetting").showModal();
  }
  setBusy(false);
};

$("forgetting").oncancel = (event) => isBusy() && event.preventDefault();
addEventListener("hashchange", () => isBusy() || $("forgetting").close());
