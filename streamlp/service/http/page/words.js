// Numbers and times as people read them.

export const DAY = 86400;
const UNITS = { year: 365.25 * DAY, day: DAY, hour: 3600, minute: 60, second: 1 };
const PERIODS = { day: 1, week: 7, month: 30.44, year: 365.25 }; // in days
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const ROUGH = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

let calendar = { kind: "dates", zone: "UTC" };

export const whole = (number) => Math.round(number).toLocaleString("en");
export const compact = COMPACT.format;
export const count = (number) => (number < 1e7 ? whole(number) : compact(number));
export const counted = (number, noun) =>
  `${count(number)} ${noun}${Math.round(number) === 1 ? "" : "s"}`;
export const figure = (number) => number?.toFixed(3) ?? "–";
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => capitalised(text).replace(/\.?$/, ".");
export const sideName = (side) => (side === "dst" ? "destination" : "sender");
export const needsToken = (act) =>
  `To ${act}, start streamlp with STREAMLP_TOKEN set to a secret of 16 characters or more.`;

/** A time of the reader's own, and not of the stream. */
export function wallTime(date) {
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? "" : ` on ${date.toLocaleDateString("en-GB", { dateStyle: "medium" })}`;
  return date.toLocaleTimeString("en-GB") + day;
}

export function chance(probability) {
  return probability < 0.001 && probability >= 1e-6
    ? `1 in ${ROUGH.format(1 / probability)}`
    : percent(probability);
}

export function percent(share) {
  if (share === null) return "–";
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
}

function unitOf(seconds) {
  return Object.entries(UNITS).find(([, length]) => seconds >= length) ?? ["second", 1];
}

export function duration(seconds) {
  const [unit, length] = unitOf(seconds);
  const number = Number((seconds / length).toFixed(seconds < 10 * length ? 1 : 0));
  return `${number} ${unit}${number === 1 ? "" : "s"}`;
}

export function ago(seconds) {
  const [unit, length] = unitOf(seconds);
  if (isInYears() && unit !== "year") return "within a year";
  return seconds < 1 ? "just now" : `${counted(Math.floor(seconds / length), unit)} ago`;
}

export function frequency(perDay) {
  const unit = Object.keys(PERIODS).find((name) => perDay * PERIODS[name] >= 1);
  return unit ? `${ROUGH.format(perDay * PERIODS[unit])} a ${unit}` : "under 1 a year";
}

/** Says whether the stream's times are dates, or count from an origin of its own. */
export function useCalendar(chosen) {
  calendar = chosen;
}

export const isInYears = () => calendar.kind === "years";
export const isDated = () => calendar.kind === "dates";

/** Of the stream's time zone, over UTC, in whole hours from 0 to 23. */
export function hoursAhead(time) {
  const [date, timeZone] = [new Date(1000 * (time - (time % 3600))), calendar.zone];
  const hour = Number(date.toLocaleTimeString("en-GB", { hour: "numeric", timeZone }));
  return (hour - date.getUTCHours() + 24) % 24 || 0;
}

export function moment(time) {
  const date = new Date(1000 * time);
  if (isInYears()) return String(Number((time / UNITS.year).toFixed(2)));
  if (calendar.kind === "seconds" || isNaN(date)) return `${time.toLocaleString("en")} s`;
  const timeZone = calendar.kind === "dates" ? calendar.zone : "UTC";
  const clock = date.toLocaleTimeString("en-GB", { timeStyle: "short", timeZone });
  if (calendar.kind === "days") return `day ${whole(Math.floor(time / DAY))}, ${clock}`;
  return `${date.toLocaleDateString("en-GB", { dateStyle: "medium", timeZone })}, ${clock}`;
}

export function zonedMoment(time) {
  return calendar.kind === "dates" ? `${moment(time)} ${calendar.zone}` : moment(time);
}
