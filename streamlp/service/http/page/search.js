// The box that finds ids as you type.

import { currentPlace, personAddress } from "./address.js";
import { ask } from "./api.js";
import { $, element, fill } from "./dom.js";
import { counted, sentence, sideName, whole } from "./words.js";

const TYPING_MS = 150;
const MATCHES = 8;
const box = $("search-text");

let found; // the answer for the text in the box
let chosen = 0; // the match that Enter opens
let request, timer, scope;

/** Without a status there is no graph to search. */
export function showSearch(status) {
  $("search").hidden = !status;
  const now = status && [status.edition, status.graph.key].join();
  if (now !== scope) close();
  scope = now;
}

async function search() {
  cancel();
  const { signal } = (request = new AbortController());
  const query = { graph: currentPlace().graph, q: box.value, k: MATCHES };
  const answer = await ask("ids", query, { signal }).catch((failure) => ({ failure }));
  if (signal.aborted) return;
  found = answer.failure ? undefined : answer;
  fill($("matches"), ...(found?.ids.map(option) ?? []));
  fill($("match-count"), found ? summary(query.q) : sentence(answer.failure.message));
  $("search-results").hidden = false;
  box.ariaExpanded = true;
  choose(0);
}

function summary(text) {
  if (!text.trim()) return found.ids.length ? "The busiest lately." : "There are no ids yet.";
  if (!found.total) return "No id holds this text.";
  return found.total > found.ids.length
    ? `The best of ${whole(found.total)} ids that hold this text.`
    : "";
}

function option(match, position) {
  const address = personAddress(match.id, match.side, found);
  const facts = [found.bipartite && sideName(match.side), counted(match.messages, "message")];
  const made = element(
    "li",
    element("bdi", match.id),
    element("span.note", facts.filter(Boolean).join(", ")),
  );
  Object.assign(made, { id: `match-${position}`, role: "option" }).dataset.address = address;
  return made;
}

function choose(position) {
  const options = [...$("matches").children];
  chosen = (position + options.length) % (options.length || 1);
  for (const one of options) one.ariaSelected = one === options[chosen];
  box.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
}

function open(address) {
  box.value = "";
  close();
  location.assign(address);
}

function cancel() {
  clearTimeout(timer);
  request?.abort();
  found = undefined;
}

function close() {
  cancel();
  $("matches").replaceChildren();
  $("search-results").hidden = true;
  box.ariaExpanded = false;
}

box.oninput = () => {
  cancel();
  timer = setTimeout(search, TYPING_MS);
};
box.onclick = search;
box.onblur = close;
box.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") close();
  if (!step) return;
  event.preventDefault();
  if (found) choose(chosen + step);
  else search();
};
$("search-results").onmousedown = (event) => event.preventDefault(); // the box keeps the focus
$("matches").onclick = ({ target }) =>
  target.closest("li") && open(target.closest("li").dataset.address);
$("search").onsubmit = async (event) => {
  event.preventDefault();
  if (!found) await search();
  if (found?.ids.length) open($("matches").children[chosen].dataset.address);
};
