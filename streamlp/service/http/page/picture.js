// The picture of someone's neighbourhood. The server places the dots; this draws them.

import { personLink } from "./address.js";
import { card, element, shape, styled } from "./dom.js";
import { shortener } from "./names.js";

const SHORT_ID = 8; // characters; such labels leave room for a wider ring

export function pictureCard(person) {
  const { dots, links } = person.picture;
  const contacts = new Set(links.filter(({ a }) => a === 0).map(({ b }) => b));
  const kinds = dots.map(({ is_predicted }, position) =>
    is_predicted
      ? contacts.has(position)
        ? "next"
        : "new"
      : contacts.has(position)
        ? "contact"
        : "peer",
  );
  const heaviest = Math.max(...links.filter(({ a }) => a === 0).map(({ messages }) => messages), 2);
  const shorten = shortener(dots.map(({ id }) => id));
  const lines = [
    ...links.map(({ a, b, messages }) =>
      a ? line(dots, a, b, "among", 0) : line(dots, a, b, kinds[b], Math.sqrt(messages / heaviest)),
    ),
    ...kinds.flatMap((kind, position) =>
      kind === "new" ? [line(dots, 0, position, kind, 0.2)] : [],
    ),
  ];
  const drawing = shape(
    "svg",
    { viewBox: "-1 -1 2 2", preserveAspectRatio: "none", "aria-hidden": true },
    ...lines,
  );
  const labels = dots.map(
    (dot, position) =>
      position > 0 &&
      label(
        personLink(dot.id, dot.side, person, ...breakable(shorten(dot.id))),
        dot,
        position,
        kinds[position],
      ),
  );
  const centre = Object.assign(element("span.centre"), { title: person.id });
  const picture = element("div.picture.steady", drawing, centre, ...labels);
  picture.classList.toggle(
    "wide-ring",
    dots.slice(1).every(({ id }) => shorten(id).length <= SHORT_ID),
  );
  for (const type of ["pointerover", "focusin", "pointerleave", "focusout"])
    picture.addEventListener(type, highlight);
  return card(
    "Neighbourhood",
    "A thicker line from the middle means more messages.",
    picture,
    legend(new Set(kinds.slice(1)), person),
  );
}

function line(dots, a, b, kind, weight) {
  const [from, to] = [dots[a], dots[b]];
  const pull = (1 - Math.hypot(from.x - to.x, from.y - to.y) / 2) / 2; // far ends bend further inwards
  const bend = a ? `Q${pull * (from.x + to.x)} ${pull * (from.y + to.y)} ` : "L";
  return shape("path", {
    class: kind,
    d: `M${from.x} ${from.y}${bend}${to.x} ${to.y}`,
    "stroke-width": 1 + 3 * weight,
    "data-ends": `${a} ${b}`,
  });
}

function breakable(text) {
  return text.split(/(?<=[._@/])/).flatMap((part) => [part, element("wbr")]);
}

function label(made, { x, y }, position, kind) {
  styled(made, { "--x": x, "--y": y, "--across": Math.abs(x) });
  made.classList.add(kind, x < 0 ? "left" : "right");
  made.dataset.position = position;
  return made;
}

function highlight({ type, target, currentTarget: picture }) {
  const position =
    ["pointerover", "focusin"].includes(type) && target.closest("a")?.dataset.position;
  for (const path of picture.querySelectorAll("path")) {
    path.classList.toggle(
      "dimmed",
      Boolean(position) && !path.dataset.ends.split(" ").includes(position),
    );
  }
}

function legend(kinds, { side }) {
  const names =
    side === "dst"
      ? {
          contact: "Sender",
          next: "Likely next",
          new: "Likely new sender",
          peer: "Shares its senders",
        }
      : {
          contact: "Contact",
          next: "Likely next",
          new: "Likely new contact",
          peer: "Shares their destinations",
        };
  const used = Object.entries(names).filter(([kind]) => kinds.has(kind));
  return element("p.legend.note", ...used.map(([kind, name]) => element(`span.key.${kind}`, name)));
}
