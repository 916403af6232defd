// What the page shows is in its address, after the #, which a browser sends to no server or proxy.

import { element, link } from "./dom.js";

/** `graph` is null until one is chosen, and `id` is null in the overview. */
export function currentPlace() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const id = fields.get("id") || null;
  return {
    view: fields.has("graphs") ? "graphs" : id ? "person" : "overview",
    graph: fields.get("graph") || new URLSearchParams(location.search).get("graph") || null,
    id,
    side: fields.get("side"),
  };
}

export function addressOf({ graph, id, side }) {
  const fields = Object.entries({ graph, id, side }).filter(([, value]) => value);
  return `#${new URLSearchParams(fields)}`;
}

/** Without a step in the history. */
export function replaceAddress(place) {
  location.replace(addressOf(place));
}

/** For an id at this end of a message. Only a bipartite graph tells the two ends apart. */
export function personAddress(id, side, { bipartite }) {
  return addressOf({ graph: currentPlace().graph, id, side: bipartite && side });
}

export function personLink(id, side, about, ...label) {
  const made = link(
    personAddress(id, side, about),
    element("bdi", ...(label.length ? label : [id])),
  );
  return Object.assign(made, { className: "id", title: id });
}
