// The view of a whole graph: its figures, its lists, and how well and how fast it learns.

import { personLink } from "./address.js";
import { ask } from "./api.js";
import { $, card, element, fill, fillOrHide, row, table, tile } from "./dom.js";
import { Feed } from "./feed.js";
import { alertsCard, incidents } from "./incidents.js";
import { qualityTile, showQuality } from "./quality.js";
import { showThroughput } from "./throughput.js";
import { count, counted, isInYears, percent, sideName, whole, zonedMoment } from "./words.js";

const BUSIEST = 10;
const ALERTS = 5;
const BUSIEST_NOTE = "In order of their recent messages. The counts are of all time.";

export const lists = new Feed($("lists"), loadLists, drawLists);

export function showOverview(place, status) {
  const { graph, kind, n_graphs } = status;
  const newest =
    graph.clock === null ? "No message yet." : `Newest message: ${zonedMoment(graph.clock)}`;
  fill($("source"), element("bdi", graph.key || status.source));
  fill($("clock"), graph.key && `${status.source} · `, newest);
  fillOrHide($("all-graphs"), graph.key && `All graphs (${whole(n_graphs)})`);
  fill($("tiles"), ...tiles(status));
  $("period").hidden = isInYears() || !graph.alerts;
  for (const feed of [incidents, lists]) feed.follow({ graph: place.graph }, status);
  $("overview").dataset.kind = kind;
  showQuality(graph);
  showThroughput(status);
}

function tiles({ graph, kind, rejected }) {
  const { messages, late, early, alerts } = graph;
  const deadLetters = graph.key ? "over all graphs" : "dead letters";
  return [
    tile("Messages", count(messages), `${count(late)} late, ${count(early)} early`),
    tile("Ids", count(graph.nodes), counted(graph.links, "link")),
    kind === "snapshot" && !alerts
      ? tile("Alerts", "–", "none were saved")
      : tile("Alerts", count(alerts), `${percent(alerts / (messages || 1))} of messages`),
    kind !== "snapshot" && qualityTile(graph),
    kind === "replay" && tile("Bad rows", count(rejected), "skipped in the log"),
    kind === "topic" && tile("Bad records", count(rejected), deadLetters),
  ];
}

function loadLists({ graph }, signal) {
  return ask("ids", { graph, k: BUSIEST }, { signal });
}

function drawLists(busiest, { graph }) {
  const alerts = graph.recent_alerts.slice(0, ALERTS);
  const cards = [
    busiest.ids.length > 0 && card("Busiest lately", BUSIEST_NOTE, busiestTable(busiest)),
    alerts.length > 0 && alertsCard(alerts, busiest),
  ];
  return [element("div.fitted", ...cards)];
}

function busiestTable(found) {
  const name = ({ id, side }) =>
    element(
      "span.pair",
      personLink(id, side, found),
      found.bipartite && element("span.note", sideName(side)),
    );
  const rows = found.ids.map((one) => row(name(one), count(one.messages), count(one.contacts)));
  return table(["Id", "Messages", "Contacts"], rows);
}
