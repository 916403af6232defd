// Asks for the status each second, and shows the view that the address names.

import { addressOf, currentPlace, replaceAddress } from "./address.js";
import { ask } from "./api.js";
import { $, fill } from "./dom.js";
import { graphList, showGraphs, showNoGraph } from "./graphs.js";
import { incidents } from "./incidents.js";
import { lists, showOverview } from "./overview.js";
import { leavePerson, profile, showPerson } from "./person.js";
import { setUpPlayback, showPlayback } from "./playback.js";
import { showSearch } from "./search.js";
import { setUpSignIn, showSignIn } from "./sign-in.js";
import { showFailure, showState } from "./state.js";
import { showView } from "./views.js";
import { useCalendar } from "./words.js";

const POLL_MS = 1000;
const SILENCE_SECONDS = 3;
const VIEWS = {
  overview: showOverview,
  person: showPerson,
  graphs: showGraphs,
  "no-graph": showNoGraph,
};
const FEEDS = [incidents, lists, profile, graphList];

let latest; // {graph, status, refusal}: the graph that was asked for, and what came of it
let request, timer;

async function statusOf(graph, signal) {
  const options = { signal, seconds: SILENCE_SECONDS };
  try {
    return { graph, status: await ask("status", { graph }, options) };
  } catch (refusal) {
    if (graph === null || ![404, 422, 503, "elsewhere"].includes(refusal.kind)) throw refusal;
    return { graph, status: { ...(await ask("status", {}, options)), graph: null }, refusal };
  }
}

async function poll() {
  clearTimeout(timer);
  request?.abort();
  const { signal } = (request = new AbortController());
  const outcome = await statusOf(currentPlace().graph, signal).catch((failure) => ({ failure }));
  if (signal.aborted) return;
  timer = setTimeout(() => document.hidden || poll(), POLL_MS);
  if (outcome.failure) return fail(outcome.failure);
  latest = outcome;
  showSignIn(false);
  showState(latest.status);
  showPlayback(latest.status);
  for (const feed of FEEDS) feed.dropIfOutOfSight(latest.status.edition);
  show();
}

function fail(failure) {
  showFailure(failure);
  showPlayback(null);
  if (failure.kind !== 401) return;
  clearTimeout(timer);
  latest = undefined;
  for (const feed of FEEDS) feed.clear();
  showSignIn(true);
}

function show() {
  const place = currentPlace();
  $("home").href = addressOf({ graph: place.graph });
  if (place.view !== "graphs" && place.graph !== latest?.graph) return showView(null);
  if (!latest) return;
  const { status, refusal } = latest;
  // Without a key, the server picks its busiest graph, which may be another one next time.
  if (place.view !== "graphs" && !place.graph && status.graph?.key) {
    return replaceAddress({ ...place, graph: status.graph.key });
  }
  const view = status.graph || place.view === "graphs" ? place.view : "no-graph";
  useCalendar(status.calendar);
  fill(document.querySelector("title"), `${status.source} · streamlp`);
  showSearch(view !== "graphs" && status.graph && status);
  if (view === "no-graph") for (const feed of FEEDS) feed.clear();
  if (view !== "person") leavePerson();
  VIEWS[view](place, status, refusal);
  showView(view, place);
}

addEventListener("hashchange", () => {
  show();
  poll();
});
document.addEventListener("visibilitychange", () => document.hidden || poll());
setUpSignIn(poll);
setUpPlayback(poll);
poll();
