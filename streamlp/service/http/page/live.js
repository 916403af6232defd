// Ids are users' text, so nothing here is ever parsed as HTML.

const SHOWN_ALERTS = 12;
const CHART_SECONDS = 180;
const $ = (id) => document.getElementById(id);
const write = (id, text) => ($(id).textContent = text);
const whole = (number) => Math.round(number).toLocaleString("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
const count = (number) => (number < 1e7 ? whole(number) : compact(number));
const figure = (number) => number?.toFixed(3) ?? "–";
const percent = (share) => (share && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);

let graph = new URLSearchParams(location.search).get("graph") ?? "";
let token = "";

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Times near zero count from some other origin than 1970.
function moment(seconds, zone = "") {
  if (seconds < 1e8 || seconds > 1e11) return `${whole(seconds)} s`;
  return new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ") + zone;
}

async function ask(path, query = {}) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const url = `${path}?${new URLSearchParams({ graph, ...query })}`;
  const response = await fetch(url, { headers, redirect: "manual" });
  if (response.type === "opaqueredirect") {
    graph = "";
    throw new Error("That graph has moved to another replica.");
  }
  $("sign-in").hidden = response.status !== 401;
  const body = await response.json();
  if (response.ok) return body;
  if (response.status === 401) throw new Error(token ? "That is not the token." : "Not signed in.");
  throw new Error(body.detail[0].msg ?? body.detail);
}

function drawChart(id, values, colour) {
  const highest = Math.max(...values, 2);
  const power = 10 ** Math.floor(Math.log10(highest));
  const top = power * [1, 2, 4, 6, 10].find((step) => step * power >= highest);
  const start = CHART_SECONDS - values.length + 1;
  const points = values.map((value, i) => `${start + i},${100 - (100 * value) / top}`).join(" ");
  const levels = [0, 0.5, 1].flatMap((level) => {
    const y = `${100 - 100 * level}%`;
    return [
      shape("line", { class: "gridline", x2: "100%", y1: y, y2: y }),
      shape("text", { x: -6, y, dy: 4, "text-anchor": "end" }, compact(level * top)),
    ];
  });
  $(id).replaceChildren(shape("svg", { class: "plot", height: 90, role: "img" }, ...levels,
    shape("text", { y: "100%", dy: 18 }, "3 minutes ago"),
    shape("text", { x: "100%", y: "100%", dy: 18, "text-anchor": "end" }, "now"),
    shape("svg", { viewBox: `0 0 ${CHART_SECONDS} 100`, preserveAspectRatio: "none" },
      shape("polygon", { class: `band ${colour}`, points: `${start},100 ${points} ${CHART_SECONDS},100` }),
      shape("polyline", { class: `line ${colour}`, points }))));
}

function idButton(id) {
  const button = element("button", "id", String(id));
  button.onclick = () => {
    $("sender").value = id;
    lookUp();
  };
  return button;
}

function qualityRow(ranker, position) {
  const bar = element("div", position ? "c1" : "c0");
  bar.style.width = `${100 * (ranker.mrr ?? 0)}%`;
  const figures = [ranker.mrr, ranker.hits_at_10, ranker.new_link_mrr];
  return element("tr", "", element("td", "", ranker.ranker),
    element("td", "meter", element("div", "", bar)),
    ...figures.map((number) => element("td", "number", figure(number))));
}

function alertRow(alert) {
  return element("tr", "", element("td", "", idButton(alert.src)), element("td", "", idButton(alert.dst)),
    element("td", "", element("small", "", moment(alert.time))),
    element("td", "number", `${alert.surprise.toFixed(1)} bits`));
}

// Redrawing what has not changed would take the focus, or a click, away from the reader.
function showList(id, items, draw) {
  const content = JSON.stringify(items);
  if ($(id).shown !== content) $(id).replaceChildren(...items.map(draw));
  $(id).shown = content;
}

function showGraph(shown, rejected) {
  graph = shown.key;
  write("clock", shown.clock === null ? "" : `The newest message is from ${moment(shown.clock, " UTC")}.`);
  write("messages", count(shown.messages));
  write("exceptions", `${count(shown.late)} late, ${count(shown.early)} early, ${count(rejected)} dead-lettered`);
  write("nodes", count(shown.nodes));
  write("links", `${count(shown.links)} links`);
  write("alerts", count(shown.alerts));
  write("alert-share", `${percent(shown.alerts / (shown.messages || 1))} of messages`);

  const [model, ...rivals] = shown.quality;
  const best = rivals.reduce((a, b) => (b.mrr > a.mrr ? b : a));
  write("mrr", figure(model.mrr));
  write("best-rival", shown.ranked ? `best simple rival: ${figure(best.mrr)}` : "nothing ranked yet");
  write("ranked", `How high the real destination ranked among all ids, for ${whole(shown.ranked)} ` +
    "sampled recent messages. 1 is perfect.");
  showList("quality", shown.quality, qualityRow);
  showList("recent-alerts", shown.recent_alerts.slice(0, SHOWN_ALERTS), alertRow);
  $("no-alerts").hidden = shown.recent_alerts.length > 0;
  $("alert-table").hidden = !$("no-alerts").hidden;
}

function show(status) {
  write("source", status.source);
  showState(status.ready ? "Running." : "Recovering, or waiting for the brokers.", status.ready);
  $("skew").hidden = !status.skew;
  if (status.skew) {
    write("skew", `Partition ${status.skew.partition} is ${whole(status.skew.seconds)} s behind, ` +
      `and ${whole(status.held)} messages wait for it.`);
  }
  document.querySelector("main").hidden = !status.graph;
  if (!status.graph) return write("clock", "No graph is here yet.");
  showGraph(status.graph, status.rejected);

  showList("graphs", [...new Set([graph, ...status.graphs])].sort(), (key) => new Option(key, key));
  $("graphs").value = graph;
  $("graph-choice").hidden = !graph;
  const rates = status.history.map((second) => second.messages_per_second);
  write("rate", `${whole(rates.at(-1) ?? 0)} messages a second`);
  write("lag", `${whole(status.lag)} records unread, ${whole(status.held)} waiting for the watermark`);
  drawChart("rate-chart", rates, "c0");
  drawChart("lag-chart", status.history.map((second) => second.lag), "c2");
}

function showState(text, isGood) {
  write("state", text);
  $("state").className = isGood ? "good" : "bad";
}

async function refresh() {
  const asked = graph;
  try {
    const status = await ask("status");
    if (asked === graph) show(status);
  } catch (error) {
    showState(error instanceof TypeError ? "The service does not answer." : error.message, false);
  }
}

function recommendationItem({ dst, score, reasons }) {
  const inFavour = reasons.filter((reason) => reason.effect > 0).slice(0, 3);
  return element("li", "", idButton(dst), element("span", "number", percent(score)),
    element("span", "note", inFavour.map((reason) => reason.text).join(" · ")));
}

async function lookUp() {
  const query = { src: $("sender").value, k: 6, new_only: $("new-only").checked, reasons: true };
  try {
    const { known, recommendations } = await ask("recommend", query);
    $("recommendations").replaceChildren(...recommendations.map(recommendationItem));
    write("look-up-note", known ? "The chance that the next message goes to each, and why."
      : "This id is unknown, so these are the destinations that are popular now.");
  } catch (error) {
    $("recommendations").replaceChildren();
    write("look-up-note", error.message);
  }
}

$("look-up").onsubmit = (event) => {
  event.preventDefault();
  lookUp();
};
$("new-only").onchange = () => $("sender").value && lookUp();
$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  token = $("token").value;
  refresh();
};
$("graphs").onchange = () => {
  graph = $("graphs").value;
  $("recommendations").replaceChildren();
  refresh();
};

while (true) {
  if ($("sign-in").hidden) await refresh();
  await new Promise((resume) => setTimeout(resume, 1000));
}
