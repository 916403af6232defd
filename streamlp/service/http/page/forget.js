// Forgetting an id: what that will do here, the confirmation, and what came of it.

import { replaceAddress } from "./address.js";
import { ask } from "./api.js";
import { $, fill } from "./dom.js";
import { announce } from "./state.js";
import { needsToken, sentence, sideName } from "./words.js";

const PATIENCE_SECONDS = 300;

let offered, asked; // each {person, status}: whose view is open, and whom the dialog is about

/** `person` is null while no answer is shown. */
export function offerToForget(person, status) {
  offered = person && { person, status };
  $("forget").hidden = !person;
}

function consequences({ kind, file }) {
  if (kind === "topic") {
    return {
      effect: "It also goes from the state folder, and its unread messages are dropped.",
      limits: "The topics and backups keep their records, and a new message brings the id back.",
      place: "and from the state folder",
    };
  }
  const limits = {
    snapshot: "The file’s notes stay as they are, and so do its copies and the original log.",
    replay: "The log keeps its messages, and one that is still to be played brings the id back.",
  }[kind];
  if (!file) return { effect: "No file is changed.", limits, place: "in memory" };
  return { effect: `It then rewrites ${file}.`, limits, place: `and from ${file}` };
}

const isBusy = () => $("forgetting-cancel").disabled;

function setBusy(busy) {
  $("forgetting-confirm").ariaDisabled = $("forgetting-cancel").disabled = busy;
  fill($("forgetting-confirm"), busy ? "Forgetting…" : "Forget for good");
}

$("forget").onclick = () => {
  const { person, status } = (asked = offered);
  const { effect, limits } = consequences(status);
  fill($("forgetting-side"), person.bipartite && sideName(person.side));
  fill($("forgetting-id"), person.id);
  fill($("forgetting-effect"), effect);
  fill($("forgetting-limits"), limits);
  fill($("forgetting-problem"), !status.writable && needsToken("forget an id"));
  $("forgetting-confirm").disabled = !status.writable;
  $("forgetting").showModal();
};

$("forgetting-confirm").onclick = async () => {
  if (isBusy()) return;
  const { graph, id, side } = asked.person;
  const options = { body: { id, side }, seconds: PATIENCE_SECONDS };
  const done = `Forgotten. The id is gone from the model ${consequences(asked.status).place}.`;
  setBusy(true);
  fill($("forgetting-problem"));
  try {
    const { known } = await ask("forget", { graph }, options);
    $("forgetting").close();
    fill($("forgetting-id"));
    announce(known ? done : "There was nothing to forget: the id is not in the model.");
    replaceAddress({ graph });
  } catch (error) {
    fill($("forgetting-problem"), `${sentence(error.message)} Do not count the id as forgotten.`);
    if (!$("forgetting").open) $("forgetting").showModal();
  }
  setBusy(false);
};

$("forgetting").oncancel = (event) => isBusy() && event.preventDefault();
addEventListener("hashchange", () => isBusy() || $("forgetting").close());
