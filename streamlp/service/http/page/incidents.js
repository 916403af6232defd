// The ranked incidents of a graph or of one id, and single alerts.

import { personLink } from "./address.js";
import { ask } from "./api.js";
import { $, card, element } from "./dom.js";
import { Feed } from "./feed.js";
import { capitalised, counted, duration, moment } from "./words.js";

export const MOST_INCIDENTS = 100;
const SHOWN = 8; // before the reader asks for more
const SHOWN_OF_ONE = 3;
const ABOUT_A_PARTNER = ["unlikely destination", "flood"];
const MEANING = "An incident is one id’s alerts in one episode. Odd does not mean wrong.";
const NONE_SAVED =
  "None were saved, which does not mean that none happened. " +
  "A replay looks for them only with --alerts 0.01 or --report: add one, and save again.";

export const incidents = new Feed($("incidents"), load, draw);

function load({ graph }, signal, status) {
  const period = Number($("period").querySelector(":checked").value);
  const since = period ? status.graph.clock - period : null;
  return ask("incidents", { graph, since, k: MOST_INCIDENTS }, { signal });
}

function draw(found, { kind, graph }) {
  const item = (one) => incidentItem(one, found, personLink(one.account, one.side, found));
  if (found.incidents.length) return [...folded(found.incidents.map(item), SHOWN), note(MEANING)];
  if (graph.alerts) return [element("p.empty", "None in this period.")];
  return [element("p.empty", kind === "snapshot" ? NONE_SAVED : "None so far.")];
}

/** The card of one id's own incidents, if it has any. */
export function incidentsCard(found) {
  const items = found.incidents.map((one) => incidentItem(one, found));
  return items.length > 0 && card("Incidents", "", ...folded(items, SHOWN_OF_ONE));
}

export function alertsCard(alerts, about) {
  const items = alerts.map(({ src, dst, time, reason }) => {
    const ends = [personLink(src, "src", about), note("to"), personLink(dst, "dst", about)];
    const when = element("p.note.wide", `${moment(time)} · ${reason}`);
    return element("li", element("p.pair.wide", ...ends), when);
  });
  return card("Latest alerts", "Single messages that stood out.", list(items));
}

function incidentItem({ side, cause, reason, anomaly, alerts, start, end, partner }, about, who) {
  const lasting = end > start ? ` over ${duration(end - start)}` : "";
  const facts = note(`${moment(start)} · ${counted(alerts, "alert")}${lasting}`);
  const isAboutPartner = partner !== null && side === "src" && ABOUT_A_PARTNER.includes(cause);
  const other = isAboutPartner ? [note("· to"), personLink(partner, "dst", about)] : [];
  const oddness = element("span.number.note", "anomaly ", element("strong", anomaly.toFixed(1)));
  const why = element("p", element("span.cause", capitalised(cause)), " ", capitalised(reason));
  if (who) why.classList.add("wide");
  const head = who ? [who, oddness, why] : [why, oddness];
  return element("li", ...head, element("p.pair.wide.details", facts, ...other));
}

function folded(items, shown) {
  const rest = items.slice(shown);
  const summary = element("summary", `${rest.length} more`);
  return [
    list(items.slice(0, shown)),
    rest.length > 0 && element("details.steady", summary, list(rest)),
  ];
}

const list = (items) => element("ol.items.steady", ...items);
const note = (text) => element("span.note", text);

$("period").onchange = () => incidents.refresh();
