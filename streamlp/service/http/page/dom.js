// Making and changing elements. Ids are users' text, so nothing is ever parsed as HTML.

export const $ = (id) => document.getElementById(id);

/** `element("p.note", "Text")`. Children that are null or false are left out. */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...present(children));
  return made;
}

export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function link(href, ...children) {
  return Object.assign(element("a", ...children), { href });
}

export function styled(made, properties) {
  for (const [name, value] of Object.entries(properties)) made.style.setProperty(name, value);
  return made;
}

export function card(title, note, ...children) {
  return element(
    "section.card",
    element("h2", title),
    note && element("p.note", note),
    ...children,
  );
}

export function tile(name, value, detail) {
  return element(
    "div",
    element("dt", name),
    element("dd.value", value),
    element("dd.note", detail),
  );
}

/** The first column is a name, and the others are numbers. */
export function row(name, ...numbers) {
  return element(
    "tr",
    element("td", name),
    ...numbers.map((number) => element("td.number", number)),
  );
}

export function table([name, ...numbers], rows) {
  const headings = [element("th", name), ...numbers.map((text) => element("th.number", text))];
  return element(
    "table.steady",
    element("thead", element("tr", ...headings)),
    element("tbody", ...rows),
  );
}

/** Leaves what has not changed alone, so that a selection lasts and nothing is announced twice. */
export function fill(target, ...children) {
  const wanted = target.cloneNode();
  wanted.append(...present(children));
  if (!wanted.isEqualNode(target)) target.replaceChildren(...wanted.childNodes);
}

export function fillOrHide(target, text) {
  target.hidden = !text;
  fill(target, text);
}

function present(children) {
  return children.filter((child) => child || child === 0);
}
