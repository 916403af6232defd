// A replay's progress, and the controls that pause it and set its speed.

import { ask } from "./api.js";
import { $, fill, fillOrHide } from "./dom.js";
import { count, DAY, duration, moment, needsToken, sentence } from "./words.js";

const SPEEDS = [1, 60, 600, 3600, 6 * 3600, DAY, 7 * DAY, 30 * DAY, 365.25 * DAY];

let replay,
  problem = "";

export function setUpPlayback(onChange) {
  async function steer(body) {
    problem = await ask("replay", {}, { body }).then(
      () => "",
      (error) => sentence(error.message),
    );
    onChange();
  }
  $("pause").onclick = () => steer({ paused: !replay.paused });
  $("speed").onchange = () => steer({ speed: Number($("speed").value) || null });
}

/** `status` is null while the server gives none. */
export function showPlayback(status) {
  if (status) $("playback").hidden = !status.replay;
  const isOver = !status?.replay || status.replay.played >= status.replay.size;
  $("pause").disabled = $("speed").disabled = isOver || !status.writable;
  if (!status?.replay) return;
  if (status.replay.speed !== replay?.speed || problem) showSpeed(status.replay.speed);
  replay = status.replay;
  fill($("pause"), replay.paused ? "Play" : "Pause");
  $("played").value = replay.size ? replay.played / replay.size : 1;
  fill($("played-share"), `${count(replay.played)} of ${count(replay.size)} messages`);
  fill($("played-time"), replay.time !== null && moment(replay.time));
  const locked = !isOver && needsToken("pause it or change its speed");
  fillOrHide($("playback-note"), status.writable ? problem : locked);
}

function showSpeed(speed) {
  const speeds = [...new Set([...SPEEDS, speed ?? 1])].sort((a, b) => a - b);
  const options = speeds.map(
    (one) => new Option(one === 1 ? "Real time" : `${duration(one)} a second`, one),
  );
  fill($("speed"), ...options, new Option("Full speed", ""));
  $("speed").value = speed ?? "";
}
