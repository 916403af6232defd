// The server's true state, in the corner of every view, and a notice when it needs one.

import { $, fill, fillOrHide } from "./dom.js";
import { counted, duration, sentence, wallTime } from "./words.js";

const NEWS_MS = 12000;
const NOT_READY = "The service is starting, recovering, or waiting for the brokers.";
const FAILURES = {
  silent: ["Not answering", "warning", "The server is suspended or very busy, or out of reach."],
  unreachable: ["Server gone", "bad", "The server has stopped, or cannot be reached."],
};

let lastHeard, newsTimer;

export function showState(status) {
  lastHeard = new Date();
  document.body.classList.remove("stale");
  say(...stateOf(status));
}

export function showFailure({ kind, message }) {
  if (kind === 401) return say("Signed out", "idle");
  const [name, tone, cause] = FAILURES[kind] ?? ["Refused", "bad", sentence(message)];
  const age = lastHeard ? ` What you see is from ${wallTime(lastHeard)}.` : "";
  document.body.classList.add("stale");
  say(name, tone, `${cause}${age} This page keeps trying.`);
}

export function announce(news) {
  fillOrHide($("news"), news);
  clearTimeout(newsTimer);
  newsTimer = setTimeout(() => fillOrHide($("news"), ""), NEWS_MS);
}

function stateOf({ kind, ready, replay, skew, held }) {
  if (!ready) return ["Not ready", "warning", NOT_READY];
  if (kind === "snapshot") return ["Saved model", "idle"];
  if (replay && replay.played === replay.size) return ["Log ended", "idle"];
  if (replay) return replay.paused ? ["Paused", "idle"] : ["Playing", "good"];
  if (!skew) return ["Live", "good"];
  const behind = `Partition ${skew.partition} is ${duration(skew.seconds)} behind`;
  return ["Held back", "warning", `${behind}, and holds back ${counted(held, "message")}.`];
}

function say(name, tone, trouble = "") {
  fill($("state"), name);
  $("state").className = `state ${tone}`;
  fillOrHide($("trouble"), trouble);
  $("trouble").className = `notice ${tone}`;
}
