// How much someone writes, when, and in what way.

import { barChart } from "./charts.js";
import { card, element, tile } from "./dom.js";
import {
  ago,
  count,
  DAY,
  duration,
  hoursAhead,
  isDated,
  isInYears,
  moment,
  sideName,
} from "./words.js";

const ENOUGH_MESSAGES = 10; // for a share to mean something
const ENOUGH_HOURS = 10;
const MOST_BARS = 60;
const HOUR_TICKS = ["0", "6", "12", "18", "24"];
const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

export function trafficTiles({ habits, time, side, bipartite, directed }) {
  function traffic(name, number, last) {
    return tile(name, count(number), number ? `latest ${ago(time - last)}` : "never");
  }
  const whose = bipartite ? `of this ${sideName(side)}` : "either way";
  const receives = bipartite ? side === "dst" : directed;
  return element(
    "dl.card.tiles",
    tile(side === "dst" ? "Senders" : "Contacts", count(habits.contacts), whose),
    side === "src" && traffic(directed ? "Sent" : "Messages", habits.sent, habits.last_sent),
    receives && traffic("Received", habits.received, habits.last_received),
    tile("First seen", ago(time - habits.first_seen), moment(habits.first_seen)),
  );
}

export function habitsCard(person) {
  const parts = [manner(person), ...rhythms(person), recentSteps(person.habits)];
  return card("Habits", "", element("div.habits", ...parts));
}

function manner({ habits, side, bipartite, directed }) {
  if ((side === "dst" ? habits.received : habits.sent) < ENOUGH_MESSAGES) {
    return element("p.note", "There are too few messages to tell their manner.");
  }
  const share = (name, value) =>
    element("p.share", name, element("span.number", `${Math.round(100 * value)}%`));
  return element(
    "div",
    element("h3", side === "dst" ? "Recent messages came" : "Recent messages went"),
    share(side === "dst" ? "from someone new" : "to someone new", habits.novelty),
    side === "src" && share("where the one before did", habits.repeats),
    directed && !bipartite && share("back to whoever wrote last", habits.replies),
  );
}

function rhythms({ habits: { by_hour, by_weekday }, time }) {
  const tallied = by_hour.reduce((sum, one) => sum + one);
  if (tallied < ENOUGH_HOURS || isInYears()) return [];
  const hours = by_hour.map((_, hour) => by_hour.at(hour - hoursAhead(time)));
  const hasHours = Math.max(by_hour[0], hours[0]) < tallied; // mere dates all fall at midnight
  const busiestHour = String(placeOfMost(hours)).padStart(2, "0");
  const busiestDays = `${WEEKDAYS[placeOfMost(by_weekday)]}s${hoursAhead(time) ? " (UTC)" : ""}`;
  const initials = WEEKDAYS.map((name) => name[0]);
  return [
    hasHours && titledBars(`Most active around ${busiestHour}:00`, hours, HOUR_TICKS),
    isDated() && titledBars(`Most active on ${busiestDays}`, by_weekday, initials),
  ];
}

function recentSteps({ contacts_by_step, step }) {
  if (isInYears() && step < 365 * DAY) return null;
  const values = contacts_by_step.slice(-MOST_BARS);
  const [most, span] = [Math.max(...values), duration(values.length * step)];
  if (!most) return element("p.note", `No message in the last ${span}.`);
  const title = `Contacts per ${duration(step).replace(/^1 /, "")}: up to ${most}`;
  return titledBars(title, values, [`${span} ago`, "now"]);
}

function titledBars(title, values, ticks) {
  return element("div", element("h3", title), barChart(values, ticks, title));
}

const placeOfMost = (values) => values.indexOf(Math.max(...values));
