// How much someone writes, when, and in what way.

import { barChart } from "./charts.js";
import { card, element, tile } from "./dom.js";
import { ago, count, DAY, duration, isInYears, moment, percent, sideName } from "./words.js";

const ENOUGH_MESSAGES = 10; // for a share to mean something
const MOST_BARS = 60;

export function trafficTiles({ habits, time, side, bipartite, directed }) {
  const traffic = (name, number, last) =>
    tile(name, count(number), number ? `latest ${ago(time - last)}` : "never");
  return element(
    "dl.card.tiles",
    tile(
      side === "dst" ? "Senders" : "Contacts",
      count(habits.contacts),
      bipartite ? `of this ${sideName(side)}` : "either way",
    ),
    side === "src" && traffic(directed ? "Sent" : "Messages", habits.sent, habits.last_sent),
    directed &&
      (side === "dst" || !bipartite) &&
      traffic("Received", habits.received, habits.last_received),
    tile("First seen", ago(time - habits.first_seen), moment(habits.first_seen)),
  );
}

export function habitsCard(person) {
  const facts = manner(person).filter(Boolean);
  const terms = facts.flatMap(([name, value]) => [element("dt", name), element("dd", value)]);
  return card(
    "Habits",
    "",
    element(
      "div.columns",
      facts.length
        ? element("dl.facts", ...terms)
        : element("p.note", "There are too few messages to tell."),
      element("div.charts", ...recentSteps(person.habits)),
    ),
  );
}

function manner({ habits, side, bipartite, directed }) {
  if ((side === "dst" ? habits.received : habits.sent) < ENOUGH_MESSAGES) return [];
  if (side === "dst")
    return [["From someone new", `${percent(habits.novelty)} of recent messages`]];
  return [
    ["To someone new", `${percent(habits.novelty)} of recent messages`],
    ["To the same as before", percent(habits.repeats)],
    directed && !bipartite && ["To whoever wrote last", percent(habits.replies)],
  ];
}

function recentSteps({ contacts_by_step, step }) {
  if (isInYears() && step < 365 * DAY) return [];
  const values = contacts_by_step.slice(-MOST_BARS),
    span = duration(values.length * step);
  const title = `Contacts in touch, per ${duration(step).replace(/^1 /, "")}`;
  const most = Math.max(...values);
  if (!most) return [element("p.note", `No message in the last ${span}.`)];
  const description = `${title}: up to ${most}`;
  return [element("h3", description), barChart(values, [`${span} ago`, "now"], description)];
}
