// Switching between the views, with the focus and the scrolling that the reader expects.

import { $ } from "./dom.js";

let shown; // {view, key}
let leftOverview; // {key, top, focused}

history.scrollRestoration = "manual";

/** `view` is the id of a `.view`, or null for none. */
export function showView(view, place) {
  const key = JSON.stringify([view, place]);
  if (key === shown?.key) return;
  if (shown?.view === "overview") {
    leftOverview = { key: shown.key, top: scrollY, focused: document.activeElement };
  }
  for (const section of document.querySelectorAll(".view")) section.hidden = section.id !== view;
  if (view && shown) arrive(view, key === leftOverview?.key && leftOverview);
  if (view || shown) shown = { view, key };
}

function arrive(view, before) {
  const isStillThere = before && $(view).contains(before.focused);
  (isStillThere ? before.focused : $(view).querySelector("h1")).focus({ preventScroll: true });
  scrollTo(0, isStillThere ? before.top : 0);
}
