// The server's true state, in the corner of every view, and a notice when it needs one.

import { $, fill, fillOrHide } from "./dom.js";
import { counted, duration, sentence, timeOfDay } from "./words.js";

const NEWS_MS = 12000;

let lastHeard, newsTimer;

export function showState(status) {
  lastHeard = new Date();
  document.body.classList.remove("stale");
  say(...stateOf(status));
}

export function showFailure({ kind, message }) {
  if (kind === 401) return say("Signed out", "idle");
  const since = lastHeard ? ` What you see is from ${timeOfDay(lastHeard)}.` : "";
  document.body.classList.add("stale");
  if (kind === "silent") {
    say(
      "Not answering",
      "warning",
      `The server is suspended or very busy, or the network is down.${since}`,
    );
  } else if (kind === "unreachable") {
    say(
      "Server gone",
      "bad",
      `The server has stopped, or cannot be reached.${since} This page keeps trying.`,
    );
  } else {
    say("Refused", "bad", sentence(message) + since);
  }
}

export function announce(news) {
  fillOrHide($("news"), news);
  clearTimeout(newsTimer);
  newsTimer = setTimeout(() => fillOrHide($("news"), ""), NEWS_MS);
}

function stateOf({ kind, ready, replay, skew, held }) {
  if (!ready)
    return [
      "Not ready",
      "warning",
      "The service is starting, recovering, or waiting for the brokers.",
    ];
  if (kind === "snapshot") return ["Saved model", "idle"];
  if (replay?.played >= replay?.size) return ["Log ended", "idle"];
  if (replay) return replay.paused ? ["Paused", "idle"] : ["Playing", "good"];
  if (!skew) return ["Live", "good"];
  const waiting = `and holds back ${counted(held, "message")}`;
  return [
    "Held back",
    "warning",
    `Partition ${skew.partition} is ${duration(skew.seconds)} behind, ${waiting}.`,
  ];
}

function say(name, tone, trouble = "") {
  fill($("state"), name);
  $("state").className = `state ${tone}`;
  fillOrHide($("trouble"), trouble);
  $("trouble").className = `notice ${tone}`;
}
