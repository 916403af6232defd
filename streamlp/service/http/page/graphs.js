// A service with a graph key: the list of its graphs, and what to say when one is not here.

import { addressOf, graphLink } from "./address.js";
import { ask } from "./api.js";
import { $, element, fill, link, row, table } from "./dom.js";
import { Feed } from "./feed.js";
import { count, sentence, whole } from "./words.js";

const LISTED = 100;

export const graphList = new Feed($("graph-list"), load, draw, (status) => status);

let latest, soughtOwner;

export function showGraphs(_, status) {
  latest = status;
  graphList.follow({ q: $("graph-filter").value }, status);
}

export async function showNoGraph(place, status, refusal) {
  const absence = status.ready ? "this replica has no graph yet" : "the service is not ready";
  fill($("no-graph-cause"), sentence(refusal?.message ?? absence));
  const sought = [addressOf(place), refusal?.kind, status.n_graphs].join();
  if (sought === soughtOwner) return;
  soughtOwner = sought;
  const others =
    status.n_graphs > 0 &&
    (status.graphs[0] ? link("#graphs", "The graphs here") : link(".", "Overview"));
  fill($("no-graph-links"), others);
  if (refusal?.kind !== "elsewhere") return;
  const { owner } = await load({ q: place.graph }).catch(() => ({}));
  if (owner && sought === soughtOwner) fill($("no-graph-links"), ownerLink(owner, place), others);
}

async function load({ q }, signal) {
  return { ...(await ask("graphs", { q, k: LISTED }, { signal })), q };
}

function draw({ graphs, total, owner, q }) {
  const rows = graphs.map(({ key, messages, nodes, alerts }) =>
    row(graphLink(key), ...[messages, nodes, alerts].map(count)),
  );
  const part = `The ${graphs.length} busiest of ${whole(total)}. Type a part of a key for others.`;
  const content = [
    total ? table(["Graph", "Messages", "Ids", "Alerts"], rows) : "This replica has no such graph.",
    total > graphs.length && element("p.note", part),
    owner && ownerLink(owner, { graph: q }),
  ];
  return [element("section.card", ...content)];
}

function ownerLink(owner, place) {
  return link(`${owner}/${addressOf(place)}`, `Open it at ${owner}`);
}

$("graph-filter").oninput = () => showGraphs(null, latest);
