// The picture of someone's neighbourhood. The server places the dots; this draws them.

import { personLink } from "./address.js";
import { card, element, shape, styled } from "./dom.js";
import { shortener } from "./names.js";

const SHORT_ID = 8; // characters; such labels leave room for a wider ring
const LEGEND = {
  contact: { src: "Contact", dst: "Sender" },
  next: { src: "Likely next", dst: "Likely next" },
  new: { src: "Likely new contact", dst: "Likely new sender" },
  peer: { src: "Shares their destinations", dst: "Shares its senders" },
};

export function pictureCard(person) {
  const dots = described(person.picture);
  const ring = dots.slice(1);
  const labels = ring.map((dot) => label(dot, person));
  const centre = Object.assign(element("span.centre"), { title: person.id });
  const picture = element("div.picture.steady", lines(dots, person.picture), centre, ...labels);
  if (ring.every(({ name }) => name.length <= SHORT_ID)) picture.classList.add("wide-ring");
  for (const type of ["pointerover", "pointerleave", "focusin", "focusout"]) {
    picture.addEventListener(type, highlight);
  }
  const note = "A thicker line from the middle means more messages.";
  return card("Neighbourhood", note, picture, legend(ring, person.side));
}

/** Each dot with its short name, its messages with the one in the middle, and its kind. */
function described({ dots, links }) {
  const shorten = shortener(dots.map(({ id }) => id));
  return dots.map((dot, position) => {
    const messages = links.find(({ a, b }) => a === 0 && b === position)?.messages ?? 0;
    const [linked, unlinked] = dot.is_predicted ? ["next", "new"] : ["contact", "peer"];
    const kind = messages ? linked : unlinked;
    return { ...dot, position, messages, kind, name: shorten(dot.id) };
  });
}

function lines(dots, { links }) {
  const most = Math.max(...dots.map(({ messages }) => messages), 2);
  const arcs = links.filter(({ a }) => a !== 0).map(({ a, b }) => arc(dots[a], dots[b]));
  const spokes = dots.filter(({ kind }) => kind !== "peer").map((dot) => spoke(dot, most));
  const frame = { viewBox: "-1 -1 2 2", preserveAspectRatio: "none", "aria-hidden": true };
  return shape("svg", frame, ...arcs, ...spokes);
}

function spoke({ x, y, kind, messages, position }, most) {
  const width = 1.2 + 3 * Math.sqrt(messages / most);
  const d = `M0 0L${x} ${y}`;
  return shape("path", { class: kind, d, "stroke-width": width, "data-ends": position });
}

function arc(from, to) {
  // The further apart its ends, the nearer it passes to the middle.
  const reach = (1 - Math.hypot(from.x - to.x, from.y - to.y) / 2) / 2;
  const bend = `${reach * (from.x + to.x)} ${reach * (from.y + to.y)}`;
  const d = `M${from.x} ${from.y}Q${bend} ${to.x} ${to.y}`;
  return shape("path", { class: "among", d, "data-ends": `${from.position} ${to.position}` });
}

function label({ id, side, name, x, y, kind, position }, person) {
  const breakable = name.split(/(?<=[._@/])/).flatMap((part) => [part, element("wbr")]);
  const made = personLink(id, side, person, breakable);
  made.classList.add(kind, x < 0 ? "left" : "right");
  made.dataset.position = position;
  return styled(made, { "--across": Math.abs(x), "--down": y });
}

function highlight({ type, target, currentTarget: picture }) {
  const chosen = ["pointerover", "focusin"].includes(type) && target.closest("a");
  for (const path of picture.querySelectorAll("path")) {
    const isLit = !chosen || path.dataset.ends.split(" ").includes(chosen.dataset.position);
    path.classList.toggle("dimmed", !isLit);
  }
}

function legend(ring, side) {
  const kinds = Object.keys(LEGEND).filter((kind) => ring.some((dot) => dot.kind === kind));
  const keys = kinds.map((kind) => element(`span.key.${kind}`, LEGEND[kind][side]));
  return element("p.legend.note", ...keys);
}
