// How fast the server learns, and how far behind it is.

import { lineChart } from "./charts.js";
import { $, fill } from "./dom.js";
import { compact, count, counted } from "./words.js";

const AXES = { places: 180, ends: ["3 minutes ago", "now"], leastTop: 2, label: compact };

export function showThroughput({ history, lag, held }) {
  function chart(name, description) {
    const values = history.map((second) => second[name]);
    return lineChart([{ name, values }], AXES, `${description}, over the last 3 minutes`);
  }
  fill($("rate"), `${counted(history.at(-1)?.messages_per_second ?? 0, "message")} a second`);
  fill($("rate-chart"), chart("messages_per_second", "Messages a second"));
  fill($("lag"), `${counted(lag, "record")} unread, ${count(held)} waiting to be put in order`);
  fill($("lag-chart"), chart("lag", "Unread records"));
}
