// The view of one id: a person or, in a bipartite graph, either a sender or a destination.

import { addressOf, personLink } from "./address.js";
import { ask } from "./api.js";
import { meter } from "./charts.js";
import { $, card, element, fill, row, table } from "./dom.js";
import { Feed } from "./feed.js";
import { offerToForget } from "./forget.js";
import { habitsCard, trafficTiles } from "./habits.js";
import { abridged, shortId } from "./names.js";
import { pictureCard } from "./picture.js";
import { ago, chance, count, frequency } from "./words.js";

const CONTACTS = 10;
const REASONS = 2;

export const profile = new Feed($("profile"), load, draw);

let shownPlace;

export function showPerson(place, status) {
  const { graph, id, side } = place;
  if (addressOf(place) !== shownPlace) offerToForget(null);
  shownPlace = addressOf(place);
  fill(
    $("person-id"),
    shortId(id),
    shortId(id) !== id && element("span.domain", id.slice(shortId(id).length)),
  );
  fill($("back"), "← ", element("bdi", status.graph.key || status.source));
  $("back").href = addressOf({ graph });
  profile.follow({ graph, id, side }, status);
}

async function load({ graph, id, side }, signal) {
  return { ...(await ask("person", { graph, id, side, k: CONTACTS }, { signal })), graph };
}

function draw(person, status) {
  offerToForget(person, status);
  if (!person.habits) return [unknownCard(person)];
  const isDestination = person.side === "dst";
  const [next, fresh] = isDestination
    ? [
        ["Likely next senders", "The messages to expect from each, and why."],
        ["Likely new senders", "Those who have not written here yet."],
      ]
    : [
        ["Likely next", "The chance that their next message goes to each, and why."],
        ["Likely new contacts", "The same, among those they have never been in touch with."],
      ];
  return [
    trafficTiles(person),
    element("div.columns", pictureCard(person), contactsCard(person)),
    element(
      "div.columns",
      card(...next, prospectList(person.likely_next, person)),
      card(...fresh, prospectList(person.likely_new, person)),
    ),
    habitsCard(person),
  ];
}

function unknownCard({ known }) {
  if (known) return card("No messages", "The model holds this id, but none of its messages.");
  return card(
    "This id is not in the model",
    "It has had no message yet, or was forgotten or dropped as idle. The search above finds a part of an id.",
  );
}

const otherSide = ({ side }) => (side === "dst" ? "src" : "dst");

function prospectList(prospects, person) {
  if (!prospects.length) return element("p.note", "There is nobody to suggest.");
  return element(
    "ol.items.steady",
    ...prospects.map(({ id, score, rate, reasons }) => {
      const inFavour = reasons.filter(({ effect }) => effect > 0).slice(0, REASONS);
      return element(
        "li",
        personLink(id, otherSide(person), person),
        score === null
          ? element("span.number", frequency(rate))
          : element("span.number", meter(score), chance(score)),
        element(
          "ul.reasons.note.wide",
          ...inFavour.map(({ text }) => element("li", abridged(text, [person.id, id]))),
        ),
      );
    }),
  );
}

function contactsCard(person) {
  const { contacts, habits, time } = person,
    isTwoWay = person.directed && !person.bipartite;
  const rows = contacts.map(({ id, sent, received, last }) => {
    const counts = isTwoWay ? [sent, received] : [Math.max(sent, received)];
    return row(personLink(id, otherSide(person), person), ...counts.map(count), ago(time - last));
  });
  const headings = ["Id", ...(isTwoWay ? ["Sent", "Received"] : ["Messages"]), "Latest"];
  const part = `The ${contacts.length} of ${count(habits.contacts)} with the most messages.`;
  return card(
    person.side === "dst" ? "Senders" : "Contacts",
    contacts.length < habits.contacts && part,
    rows.length ? element("div.steady", table(headings, rows)) : element("p.note", "None."),
  );
}
