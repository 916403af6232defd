// A part of the page that shows the answer to one question, and keeps it fresh and dated.
// It holds still while the reader is on a `.steady` element of its view, so that links stay put.

import { element, fill } from "./dom.js";
import { sentence, wallTime } from "./words.js";

const PAUSE_MS = 2000; // between two answers to one question

export class Feed {
  #load;
  #draw;
  #version;
  #content;
  #stamp;
  #question;
  #status;
  #request;
  #shown; // when the answer came, and the status that it was asked under
  #problem = "";
  #settled = 0;

  /**
   * `load(question, signal, status)` gives an answer, and `draw(answer, status)` its elements.
   * It asks again only when `version(status)` changes, so that an idle graph can rest.
   */
  constructor(root, load, draw, version = ({ graph }) => graph.messages) {
    this.#version = version;
    this.#load = load;
    this.#draw = draw;
    this.#content = element("div.stack");
    this.#stamp = element("span");
    const again = element("button.link", "Refresh");
    again.onclick = () => this.refresh();
    root.append(element("p.note.stamp", this.#stamp, again), this.#content);
  }

  /** Call it with each new status. */
  follow(question, status) {
    const isNew = JSON.stringify(question) !== JSON.stringify(this.#question);
    const isVoid = status.edition !== this.#status?.edition;
    this.#question = question;
    this.#status = status;
    if (isNew) this.clear();
    if (isNew || isVoid) this.#ask(true);
    else if (this.#isDue() && !this.#isHeld()) this.#ask(false);
    this.#date();
  }

  refresh() {
    this.#ask(true);
  }

  clear() {
    this.#request?.abort();
    this.#request = this.#shown = undefined;
    this.#problem = "";
    this.#content.replaceChildren();
  }

  /** An answer from another edition may name someone who is forgotten, so it must not come back. */
  dropIfOutOfSight(edition) {
    if (edition !== this.#status?.edition && !this.#content.offsetParent) this.clear();
  }

  #isStale() {
    if (!this.#shown || this.#problem) return true;
    return this.#version(this.#shown.status) !== this.#version(this.#status);
  }

  #isDue() {
    const hasPaused = !this.#shown || Date.now() - this.#settled > PAUSE_MS;
    return hasPaused && !this.#request && this.#isStale();
  }

  #isHeld() {
    if (this.#shown?.status.edition !== this.#status.edition) return false;
    const selection = getSelection();
    if (!selection.isCollapsed && this.#content.contains(selection.anchorNode)) return true;
    const steady = this.#content.closest(".view").querySelectorAll(".steady");
    return this.#content.querySelector(".steady") && [...steady].some(isInUse);
  }

  async #ask(isUrgent) {
    this.#request?.abort();
    const request = (this.#request = new AbortController());
    const status = this.#status;
    try {
      const answer = await this.#load(this.#question, request.signal, status);
      if (request.signal.aborted) return;
      if (isUrgent || !this.#isHeld()) this.#show(answer, status);
      this.#problem = "";
    } catch (error) {
      if (request.signal.aborted) return;
      if (this.#shown?.status.edition !== status.edition) this.clear();
      this.#problem = sentence(error.message);
    }
    this.#request = undefined;
    this.#settled = Date.now();
    this.#date();
  }

  #show(answer, status) {
    const focused = this.#content.contains(document.activeElement) && document.activeElement;
    const place = focused && this.#linksTo(focused.href).indexOf(focused);
    const wasUnfolded = this.#content.querySelector("details")?.open;
    fill(this.#content, ...this.#draw(answer, status));
    this.#content.querySelector("details")?.toggleAttribute("open", Boolean(wasUnfolded));
    this.#shown = { at: new Date(), status };
    if (!focused || focused.isConnected) return;
    const links = this.#linksTo(focused.href);
    (links[place] ?? links[0] ?? this.#stamp.nextSibling).focus({ preventScroll: true });
  }

  #linksTo(href) {
    return [...this.#content.querySelectorAll("a, summary")].filter((one) => one.href === href);
  }

  #date() {
    const asOf = this.#shown && `Updated at ${wallTime(this.#shown.at)}.`;
    const held = this.#shown && this.#isStale() && this.#isHeld() && "Holding still for you.";
    const texts = [asOf, this.#problem || held].filter(Boolean);
    fill(this.#stamp, texts.join(" ") || "Loading…");
    this.#stamp.classList.toggle("problem", Boolean(this.#problem));
  }
}

// A finger gives no warning, so on a touch screen whatever is in sight is in use.
function isInUse(steady) {
  if (matchMedia("(hover: none)").matches) {
    const { top, bottom } = steady.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  }
  return steady.matches(":hover, :focus-visible, :has(:focus-visible)");
}
