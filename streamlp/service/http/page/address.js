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

export function personLink(id, side, about, label = [id]) {
  return idLink(personAddress(id, side, about), id, label);
}

/** For the id at the other end of a message from, or to, this `side`. */
export function partnerLink(id, { side, bipartite }) {
  return personLink(id, side === "dst" ? "src" : "dst", { bipartite });
}

export function graphLink(key) {
  return idLink(addressOf({ graph: key }), key || "The only graph");
}

function idLink(address, title, label = [title]) {
  return Object.assign(link(address, element("bdi", ...label)), { className: "id", title });
}
