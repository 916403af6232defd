// Whom someone is likely to write to, or a bipartite graph's destination to hear from, and why.

import { partnerLink } from "./address.js";
import { meter } from "./charts.js";
import { card, element } from "./dom.js";
import { abridged } from "./names.js";
import { chance, counted, frequency, moment } from "./words.js";

const REASONS = 2;
const HEADINGS = {
  src: {
    likely_next: ["Likely next", "The chance that their next message goes to each, and why."],
    likely_new: ["Likely new contacts", "The same, among those they have not been in touch with."],
  },
  dst: {
    likely_next: ["Likely next senders", "The messages to expect from each, and why."],
    likely_new: ["Likely new senders", "The same, among those who have not written here yet."],
  },
};

export function prospectCards(person) {
  const { side, time, predicted_for } = person;
  const asOf = predicted_for > time ? ` As of ${moment(predicted_for)}.` : "";
  return Object.entries(HEADINGS[side]).map(([list, [title, note]]) => {
    const heading = [title, note + asOf];
    const items = person[list].map((prospect) => item(prospect, person));
    if (!items.length) return card(...heading, element("p.note", "There is nobody to suggest."));
    return card(...heading, element("ol.items.steady", ...items));
  });
}

function item({ id, score, rate, sent, reasons }, person) {
  // One with no effect says how the two have been in touch, where nothing else does.
  const texts = reasons.filter(({ effect }) => effect >= 0).map(({ text }) => text);
  if (sent) texts.push(`${id} has sent ${counted(sent, "message")} in all`);
  const why = texts.slice(0, REASONS).map((text) => element("li", abridged(text, [person.id, id])));
  const figure = score === null ? [frequency(rate)] : [meter(score), chance(score)];
  return element(
    "li",
    partnerLink(id, person),
    element("span.number", ...figure),
    element("ul.reasons.note.wide", ...why),
  );
}
