// Lists of incidents and of single alerts.

import { personLink } from "./address.js";
import { element } from "./dom.js";
import { capitalised, counted, duration, moment } from "./words.js";

export function alertList(alerts, about) {
  return element(
    "ol.items.steady",
    ...alerts.map(({ src, dst, time, reason }) =>
      element(
        "li",
        element(
          "p.pair",
          personLink(src, "src", about),
          element("span.note", "to"),
          personLink(dst, "dst", about),
        ),
        element("p.note.wide", moment(time), reason && ` · ${reason}`),
      ),
    ),
  );
}
