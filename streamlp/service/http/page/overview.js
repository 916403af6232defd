// The view of a whole graph: its figures, its lists, and how well and how fast it learns.

import { personLink } from "./address.js";
import { ask } from "./api.js";
import { lineChart, roundTop } from "./charts.js";
import { $, card, element, fill, fillOrHide, row, table, tile } from "./dom.js";
import { Feed } from "./feed.js";
import { alertList } from "./incidents.js";
import { bestRival, ENOUGH_RANKED, showQuality } from "./quality.js";
import { compact, count, counted, percent, sideName, whole, zonedMoment } from "./words.js";

const BUSIEST = 8;
const ALERTS = 5;
const CHART_SECONDS = 180;

export const lists = new Feed($("lists"), loadLists, drawLists);

export function showOverview(place, status) {
  const { graph, kind, n_graphs } = status;
  const newest =
    graph.clock === null ? "No message yet." : `Newest message: ${zonedMoment(graph.clock)}`;
  fill($("source"), element("bdi", graph.key || status.source));
  fill($("clock"), graph.key && `${status.source} · `, newest);
  fillOrHide($("all-graphs"), graph.key && `All graphs (${whole(n_graphs)})`);
  fill($("tiles"), ...tiles(status));
  lists.follow({ graph: place.graph }, status);
  $("overview").dataset.kind = kind;
  showQuality(graph);
  showPace(status);
}

function tiles({ graph, kind, rejected }) {
  const isJudged = graph.ranked >= ENOUGH_RANKED;
  return [
    tile(
      "Messages",
      count(graph.messages),
      `${count(graph.late)} late, ${count(graph.early)} early`,
    ),
    tile("Ids", count(graph.nodes), counted(graph.links, "link")),
    tile(
      "Alerts",
      count(graph.alerts),
      `${percent(graph.alerts / (graph.messages || 1))} of messages`,
    ),
    kind !== "snapshot" &&
      tile(
        "First guess right",
        isJudged ? percent(graph.quality[0].hits_at_1) : "–",
        isJudged
          ? `simple rule: ${percent(bestRival(graph, "hits_at_1").hits_at_1)}`
          : "too early to say",
      ),
    kind === "replay" && tile("Bad rows", count(rejected), "skipped in the log"),
    kind === "topic" &&
      tile("Bad records", count(rejected), graph.key ? "over all graphs" : "dead letters"),
  ];
}

function showPace({ history, lag, held }) {
  const chart = (name, description) => {
    const values = history.map((second) => second[name]),
      top = roundTop(values, 2);
    const ends = ["3 minutes ago", "now"];
    return lineChart({
      lines: [{ name, values }],
      top,
      label: compact,
      ends,
      description,
      places: CHART_SECONDS,
    });
  };
  fill($("rate"), `${counted(history.at(-1)?.messages_per_second ?? 0, "message")} a second`);
  fill($("rate-chart"), chart("messages_per_second", "Messages a second, over the last 3 minutes"));
  fill($("lag"), `${counted(lag, "record")} unread, ${count(held)} waiting to be put in order`);
  fill($("lag-chart"), chart("lag", "Unread records, over the last 3 minutes"));
}

async function loadLists({ graph }, signal) {
  return { busiest: await ask("ids", { graph, k: BUSIEST }, { signal }) };
}

function drawLists({ busiest }, { graph }) {
  const alerts = graph.recent_alerts.slice(0, ALERTS);
  return [
    busiest.ids.length > 0 && card("Busiest lately", "", busiestTable(busiest)),
    alerts.length > 0 &&
      card("Latest alerts", "Single messages that stood out.", alertList(alerts, busiest)),
  ];
}

function busiestTable(found) {
  const name = ({ id, side }) =>
    element(
      "span.pair",
      personLink(id, side, found),
      found.bipartite && element("span.note", sideName(side)),
    );
  const rows = found.ids.map((one) => row(name(one), count(one.messages), count(one.contacts)));
  return element("div.steady", table(["Id", "Messages", "Contacts"], rows));
}
