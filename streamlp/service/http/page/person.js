// The view of one id: a person or, in a bipartite graph, either a sender or a destination.

import { addressOf, partnerLink } from "./address.js";
import { ask } from "./api.js";
import { $, card, element, fill, row, table } from "./dom.js";
import { Feed } from "./feed.js";
import { offerToForget } from "./forget.js";
import { habitsCard, trafficTiles } from "./habits.js";
import { incidentsCard, MOST_INCIDENTS } from "./incidents.js";
import { shortId } from "./names.js";
import { pictureCard } from "./picture.js";
import { prospectCards } from "./prospects.js";
import { ago, count } from "./words.js";

const UNKNOWN = "It has had no message yet, or it was forgotten, or dropped as idle.";

export const profile = new Feed($("profile"), load, draw);

let shownAddress;

export function showPerson(place, status) {
  const { graph, id, side } = place;
  if (addressOf(place) !== shownAddress) offerToForget(null);
  shownAddress = addressOf(place);
  const domain = id.slice(shortId(id).length);
  fill($("person-id"), shortId(id), domain && element("span.domain", domain));
  fill($("back"), "← ", element("bdi", status.graph.key || status.source));
  $("back").href = addressOf({ graph });
  profile.follow({ graph, id, side }, status);
}

/** Once another view is shown, so that an id that is then forgotten is nowhere in the page. */
export function leavePerson() {
  fill($("person-id"));
  offerToForget(null);
  profile.clear();
}

async function load({ graph, id, side }, signal) {
  const person = await ask("person", { graph, id, side }, { signal });
  const whose = { account: id, side: person.bipartite ? person.side : null };
  const found = await ask("incidents", { graph, ...whose, k: MOST_INCIDENTS }, { signal });
  return { ...person, graph, incidents: found.incidents };
}

function draw(person, status) {
  offerToForget(person, status);
  if (!person.known) return [card("This id is not in the model", UNKNOWN)];
  if (!person.habits) return [card("The model holds this id, but none of its messages")];
  return [
    trafficTiles(person),
    incidentsCard(person),
    element("div.columns", pictureCard(person), contactsCard(person)),
    element("div.columns", ...prospectCards(person)),
    habitsCard(person),
  ];
}

function contactsCard(person) {
  const { contacts, habits, time } = person;
  const title = person.side === "dst" ? "Senders" : "Contacts";
  if (!contacts.length) return card(title, "None.");
  const isTwoWay = person.directed && !person.bipartite;
  const headings = ["Id", ...(isTwoWay ? ["Sent", "Received"] : ["Messages"]), "Latest"];
  const rows = contacts.map(({ id, sent, received, last }) => {
    const counts = isTwoWay ? [sent, received] : [Math.max(sent, received)];
    return row(partnerLink(id, person), ...counts.map(count), ago(time - last));
  });
  const part = `The ${contacts.length} of ${count(habits.contacts)} with the most messages.`;
  return card(title, contacts.length < habits.contacts && part, table(headings, rows));
}
